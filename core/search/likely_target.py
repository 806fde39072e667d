"""Which column a table is about, and which of its classes."""

import numpy as np

from ..data.column import Column
from ..design.split import is_timely
from ..design.target import holds_class_codes, is_categorical, summarise_target
from ..words import words_in

# The first may also end a compound, such as Kaufpreis.
PRICE_WORDS = ("price", "preis", "prix", "precio", "prezzo", "prijs")
OUTCOME_WORDS = {
    "target",
    "outcome",
    "churn",
    "churned",
    "survived",
    "fraud",
    "default",
    "defaulted",
    "diagnosis",
}
LABEL_WORDS = {"label", "class", "species", "result", "output"}
SALES_WORDS = {
    "sales",
    "revenue",
    "revenues",
    "turnover",
    "takings",
    "profit",
    "demand",
    "sold",
    "umsatz",
    "ventas",
    "ventes",
}
# They may stand beside such a word and leave its meaning alone, as "tax" or "marital" would not.
QUALIFIERS = {
    "total",
    "net",
    "gross",
    "daily",
    "weekly",
    "monthly",
    "annual",
    "units",
    "quantity",
    "qty",
    "amount",
}
QUALIFIERS |= {"usd", "eur", "gbp", "final", "loan", "credit", "payment", "order", "account", "customer"}
HOME_WORDS = {"bedroom", "bedrooms", "beds", "rooms", "sqft"}
VALUED_WORDS = HOME_WORDS | {"bed", "bath", "baths", "area", "mileage", "odometer"}
SWITCHES = ({"yes", "no"}, {"y", "n"}, {"true", "false"}, {"0", "1"}, {"-1", "1"})
MOST_STATUSES = 4


def target_appeal(column: Column, columns: list[Column]) -> tuple[float, bool, bool, bool]:
    """Rank by a telling name, then by a last column that reads as a verdict on the others, then numbers."""
    is_last = column is columns[-1]
    after_numbers = all(other.kind == "numeric" for other in columns[:-1]) and len(columns) > 3
    return (
        _name_appeal(column, columns),
        is_last and is_yes_or_no(column),
        is_last and after_numbers and (column.levels is not None or holds_class_codes(column)),
        column.kind == "numeric",
    )


def _name_appeal(column: Column, columns: list[Column]) -> float:
    """A shorter name is better: price, not price per m².

    A price is an input to sales or an outcome, unless the table describes the things that have that price.
    """
    words = words_in(column.name)
    meaning = set(words) - QUALIFIERS
    is_sales = bool(meaning) and meaning <= SALES_WORDS and column.kind == "numeric" and not is_timely(column)
    is_status = meaning == {"status"} and summarise_target(column).distinct <= MOST_STATUSES
    is_outcome = words == ["y"] or bool(meaning & OUTCOME_WORDS)
    is_price = any(word.endswith(PRICE_WORDS) for word in words)
    if not (is_sales or is_status or is_outcome or is_price or meaning & LABEL_WORDS):
        return 0
    if any(VALUED_WORDS.intersection(words_in(other.name)) for other in columns) and not is_outcome:
        return max(100 - len(words), 1) + 50 * is_price
    return max(100 - len(words), 1) + 50 * (is_sales or is_status) + 60 * is_outcome


def _two_answers(column: Column) -> set[str]:
    levels = column.as_levels().levels or () if is_categorical(column) else ()
    return {level.casefold() for level in levels} - {"na"}


def is_yes_or_no(column: Column) -> bool:
    return _two_answers(column) in (*SWITCHES, {"pass", "fail"})


def rarer_class(column: Column) -> str | None:
    """Return it if it would not be positive anyway. Yes, true and 1 name the event themselves."""
    if len(column.levels or ()) != 2 or len(answers := _two_answers(column)) != 2 or answers in SWITCHES:
        return None
    first, second = np.bincount(column.values[~column.missing], minlength=2)
    return column.text(0) if 0 < first < second else None
