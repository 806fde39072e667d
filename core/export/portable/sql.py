"""A model as one SELECT over a table called `data`. Users' text goes in only through sqlglot's quoting."""

import re
from collections.abc import Mapping
from itertools import groupby

from sqlglot import exp

from ...data.files.cells import distinct_names
from ...results.predict.new_rows import BY_CHANCE
from ...results.predict.predictor import Predictor
from .cells import SPACES, UNSEEN, Cell, Level, Lookup
from .dialects import DIALECTS, Dialect
from .recipe import Recipe, recipe_of
from .writer import Writer

_EXAMPLES = {"%": ": 80 for 80%"}
_ABOUT_NAMES = {
    "lower": "A column's name may be as it was in training, or folded to lower case.",
    "upper": "A name of letters, digits and underscores is taken to be folded to upper case.",
    "plain": "In a name, whatever is not a letter, a digit or an underscore is taken to be an underscore.",
}
_PLAIN_NAME = r"[A-Za-z_][A-Za-z0-9_$]*"


def sql(predictor: Predictor, dialect: str) -> str:
    writer = _Sql(recipe_of(predictor), DIALECTS[dialect])
    remarks = [
        f"A Fitboard model for {writer.dialect.title}. "
        "It adds its predictions to each row of the table data.",
        "Numbers and dates must be stored as such, and what is missing as NULL.",
        *(
            f"{known.name!a} is in {known.unit!a}{_EXAMPLES.get(known.unit, '')}."
            for known in writer.recipe.inputs
            if known.unit
        ),
        *filter(None, [_ABOUT_NAMES.get(writer.dialect.names)]),
        *writer.recipe.remarks,
    ]
    return "".join(f"-- {remark}\n" for remark in remarks) + writer.query() + "\n"


def _select(*columns: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns)


class _Sql(Writer):
    def __init__(self, recipe: Recipe, dialect: Dialect) -> None:
        super().__init__(recipe)
        self.dialect = dialect
        self.forms = {
            "min": f"{dialect.least[0]}({{all}})",
            "max": f"{dialect.least[1]}({{all}})",
            "^": "POWER({all})",
            "log": f"{dialect.log}({{0}})",
            "above": self._double("CASE WHEN {0} > {1} THEN {2} ELSE {3} END"),
            "equal": self._double("CASE WHEN {0} = {1} THEN {2} ELSE {3} END"),
        } | {name: f"{name.upper()}({{all}})" for name in ("exp", "abs", "floor")}

    def query(self) -> str:
        steps, dialect = self.recipe.steps, self.dialect
        stages = [
            [f"{self.definition(node)} AS {step.name}" for node, step in stage]
            for _, stage in groupby(steps.items(), key=lambda pair: pair[1].stage)
        ]
        names = distinct_names([self._folded(result.name) for result in self.recipe.results])
        results = [
            f"{self.result(result)} AS {self._quoted(name)}"
            for result, name in zip(self.recipe.results, names, strict=True)
        ]
        if dialect.join:
            joins = (
                f"{dialect.join.format(_select(*stage))} AS stage{at}" for at, stage in enumerate(stages)
            )
            return "\n".join([_select("data.*", *results), "FROM data", *joins])
        if dialect.without:
            own_columns = f"* {dialect.without} ({', '.join(step.name for step in steps.values())})"
            return (
                f"{_chained(stages, '')}\n{_select(own_columns, *results)}\nFROM stage{len(stages)} AS data"
            )
        chain = _chained([["_rowid_ AS fb_row", *stages[0]], *stages[1:]], "MATERIALIZED ")
        joined = f"FROM stage{len(stages)} CROSS JOIN data ON data._rowid_ = fb_row"
        return f"{chain}\n{_select('data.*', *results)}\n{joined}"

    def number(self, value: float) -> str:
        """With an exponent, it is a double and not a decimal of fixed length."""
        text = repr(value).removesuffix(".0")
        return text if "e" in text else f"{text}e0"

    def cell(self, cell: Cell) -> str:
        return f"COALESCE({self._read(cell)}, 0e0)"

    def gap(self, cell: Cell) -> str:
        return f"CASE WHEN {self._read(cell)} IS NULL THEN 1e0 ELSE 0e0 END"

    def level(self, level: Level) -> str:
        otherwise = self.number(UNSEEN)
        if self.dialect.sqlglot == "tsql":  # it writes a FLOAT as text with six digits
            codes = {
                self.number(float(spelling)): self.number(at)
                for spelling, at in level.spellings.items()
                if spelling.isascii() and spelling.isdigit()
            }
            otherwise = _case(f"TRY_CAST({self._column(level.column)} AS FLOAT)", codes, otherwise)
        return self._double(self._matched(level.column, level.spellings, level.ignores_case, otherwise))

    def _matched(self, column: str, values: Mapping[str, float], ignores_case: bool, otherwise: str) -> str:
        fold = "LOWER({})" if ignores_case else "{}"
        # Some databases fold only ASCII letters, so the others are also written in each case.
        cased = (str.lower, str.upper, str.title, str) if ignores_case else (str,)
        written = {
            (text if text.isascii() else case(text)): value
            for text, value in values.items()
            for case in cased
        }
        cases = {fold.format(self._string(text)): self.number(value) for text, value in written.items()}
        return _case(fold.format(self._tidied(column)), cases, otherwise)

    def _tidied(self, column: str) -> str:
        """Collapse runs of spaces. Each is marked at both ends, and marks that meet are taken out."""
        text, sign = f"COALESCE({self.dialect.text.format(self._column(column))}, '')", self.dialect.character
        for odd, plain in SPACES.items():
            text = (
                f"REPLACE({text}, {f'{sign}({ord(odd)})' if odd.isascii() else self._string(odd)}, '{plain}')"
            )
        opens, closes = self._string("⟦⟧"), self._string("⟧⟦")
        return f"TRIM(REPLACE(REPLACE(REPLACE({text}, ' ', {opens}), {closes}, ''), {opens}, ' '))"

    def lookup(self, lookup: Lookup) -> str:
        cases = {self.number(key): self.number(value) for key, value in lookup.table.items()}
        return self._double(_case(self.text(lookup.key), cases, self.number(lookup.otherwise)))

    def label(self, position: str, labels: tuple[str, ...]) -> str:
        return _case(position, {str(at): self._string(label) for at, label in enumerate(labels)}, "NULL")

    def _read(self, cell: Cell) -> str:
        known, dialect, column = cell.known, self.dialect, self._column(cell.column)
        if known.kind == "date":
            return dialect.days.format(column, **self._zone(known.zone or "UTC"))
        if cell.words:  # the column may be one of booleans, which some databases cast only to text
            number = dialect.number.format(f"NULLIF({dialect.text.format(column)}, '')")
            return self._matched(cell.column, cell.words, True, number)
        number = dialect.number.format(column)
        if known.unit != "%" or known.small >= BY_CHANCE:
            return number
        largest = f"(SELECT MAX(ABS({number})) FROM data)"  # if it holds fractions of 1, all are small
        are_fractions = f"{largest} <= {self.number(known.largest_fraction)}"
        return f"({number} * CASE WHEN {are_fractions} THEN 100e0 ELSE 1e0 END)"

    def _zone(self, zone: str) -> dict[str, str]:
        """An offset is added to UTC, since the databases disagree on its sign within a name."""
        if zone[0] not in "+-":
            return {"zone": self._string(zone), "shift": ""}
        return {"zone": "'UTC'", "shift": f" {zone[0]} CAST({self._string(zone[1:] + ':00')} AS INTERVAL)"}

    def _column(self, name: str) -> str:
        if self.dialect.names == "lower" and re.fullmatch(_PLAIN_NAME, name) and name != name.lower():
            # Only the table knows if its names were quoted. With neither, the cast fails and says so.
            as_typed, folded = (
                f"TO_JSONB(data.*) -> {self._string(spelling)}" for spelling in (name, name.lower())
            )
            neither = f"CAST(CONCAT({self._string(name)}, '_is_no_column') AS JSONB)"
            return f"(COALESCE({as_typed}, {folded}, {neither}) #>> '{{}}')"
        # Alone, SQLite would take an unknown name for a string.
        return f"data.{self._quoted(self._folded(name))}"

    def _folded(self, name: str) -> str:
        if self.dialect.names == "plain":
            return re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
        return name.upper() if self.dialect.names == "upper" and re.fullmatch(_PLAIN_NAME, name) else name

    def _quoted(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.dialect.sqlglot)

    def _string(self, text: str) -> str:
        return "N" * (self.dialect.sqlglot == "tsql") + exp.Literal.string(text).sql(self.dialect.sqlglot)

    def _double(self, text: str) -> str:
        return f"CAST({text} AS {self.dialect.double})"


def _case(subject: str, cases: dict[str, str], otherwise: str) -> str:
    whens = " ".join(f"WHEN {key} THEN {value}" for key, value in cases.items())
    return f"CASE {subject} {whens} ELSE {otherwise} END" if cases else otherwise


def _chained(stages: list[list[str]], hint: str) -> str:
    sources = ["data", *(f"stage{at} AS data" for at in range(1, len(stages)))]
    return "WITH " + ",\n".join(
        f"stage{at} AS {hint}({_select('*', *stage)}\nFROM {source})"
        for at, (stage, source) in enumerate(zip(stages, sources, strict=True), start=1)
    )
