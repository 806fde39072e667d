"""Numbers and lists as people read them."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from functools import partial

UNDEFINED = "undefined"
_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_SIGNS_IN_FRONT = ("$", "£", "€", "¥", "₹")


def number(value: float | None, digits: int = 4) -> str:
    """About `digits` significant digits, but whole numbers are never cut short."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    size = abs(value)
    if size == 0:
        return "0"
    if size >= 1e15 or size < 1e-4:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(size)))}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "−")


def ratio(value: float) -> str:
    """Write a ratio with digits enough to show how far it is from 1, or nothing if there is none."""
    if not math.isfinite(value):
        return ""
    return number(value, min(max(4, 2 - math.floor(math.log10(abs(value - 1) or 1))), 15))


def p_value(p: float) -> str:
    return "<0.0001" if p < 1e-4 else number(round(p, 4))


def exact(value: float) -> str:
    """A value as it would be typed: 3 and 1970, not 3.0 and 1,970."""
    return f"{value + 0.0:.0f}" if value % 1 == 0 and abs(value) < 1e21 else f"{value:.15g}"


def amount(value: float | None, unit: str = "") -> str:
    """A number with its unit, short enough for a card."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    size = abs(value)
    scale, suffix = next(((scale, mark) for scale, mark in _LARGE if size >= scale), (1, ""))
    return _with_unit(number(size) if size >= 1e15 else number(size / scale) + suffix, value < 0, unit)


def _with_unit(text: str, is_negative: bool, unit: str) -> str:
    sign = "−" * bool(is_negative)
    if unit in _SIGNS_IN_FRONT:
        return sign + unit + text
    return f"{sign}{text}{'' if unit in ('', '%') else ' '}{unit}"


def percent(share: float | None, decimals: int = 0) -> str:
    if share is None or not math.isfinite(share):
        return UNDEFINED
    return f"{share:z.{decimals}%}".replace("-", "−")


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def quoted(text: object) -> str:
    text = str(text)
    return f"“{text if len(text) <= 80 else text[:79] + '…'}”"


def listed(items: Iterable[object], most: int = 6) -> str:
    """“a, b and c”, or “a, b and 7 more”."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts = [*texts[:most], f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def names(items: Iterable[object], most: int = 6) -> str:
    return listed(map(quoted, items), most)


def words_in(name: str) -> list[str]:
    """The lower-case words of a column name, whether in snake_case, CamelCase or spaced."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def in_rows(flags: Collection[object]) -> str:
    """How many rows are flagged. Of a single case, nothing need be said."""
    return f" in {count(sum(map(bool, flags)), 'row')}" if len(flags) > 1 else ""


def round_step(size: float) -> float:
    """Return a power of ten that moves a value of this size by a few per cent, for a number box."""
    if not size or not math.isfinite(size):
        return 1.0
    step = 10.0 ** math.floor(math.log10(abs(size) / 20))
    is_year = size % 1 == 0 and 1800 <= size <= 2100
    return 1.0 if is_year or (size % 1 == 0 and step < 1) else step


def one_format(values: Iterable[float], unit: str = "", precision: float = 0.0) -> Callable[[float], str]:
    """Return a writer for these amounts that rounds them all to one place, and scales them alike.

    That place is the first digit of `precision`, or else the fourth of the largest value.
    """
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    if not sizes or not 1e-6 < max(sizes) < 1e15:
        return partial(amount, unit=unit)
    scale, suffix = next(((size, mark) for size, mark in _LARGE if min(sizes) >= size), (1, ""))
    finest = precision if precision > max(sizes) * 1e-7 else min(max(sizes) / 1000, scale)
    place = math.floor(math.log10(finest))
    decimals = max(round(math.log10(scale)) - place, 0)

    def write(value: float) -> str:
        if not math.isfinite(value):
            return UNDEFINED
        rounded = round(value, -place)
        return _with_unit(f"{abs(rounded) / scale:,.{decimals}f}{suffix}", rounded < 0, unit)

    return write


def from_to(lower: float, upper: float, unit: str = "", precision: float = 0.0) -> str:
    """Write a range. A unit that follows its number is given once."""
    first, second = (
        one_format([lower, upper], name, precision) for name in (unit * (unit in _SIGNS_IN_FRONT), unit)
    )
    return f"{first(lower)} to {second(upper)}"
