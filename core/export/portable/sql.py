"""A model as one SELECT over a table called `data`. Users' text goes in only through sqlglot's quoting."""

from itertools import groupby

from sqlglot import exp

from ...predict.predictor import Predictor
from .arithmetic import UNSEEN, Cell, Level, Lookup
from .dialects import DIALECTS, Dialect
from .recipe import Recipe, recipe_of
from .writer import Writer


def sql(predictor: Predictor, dialect: str) -> str:
    writer = _Sql(recipe_of(predictor), DIALECTS[dialect])
    remarks = [
        f"A Fitboard model for {writer.dialect.title}. "
        "It adds its predictions to each row of the table data.",
        "Numbers and dates must be stored as such, and what is missing as NULL.",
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
            "log": f"{dialect.log}({{0}})",
            "above": self._double("CASE WHEN {0} > {1} THEN {2} ELSE {3} END"),
            "equal": self._double("CASE WHEN {0} = {1} THEN {2} ELSE {3} END"),
        } | {name: f"{name.upper()}({{all}})" for name in ("power", "exp", "abs", "floor")}

    def query(self) -> str:
        steps, dialect = self.recipe.steps, self.dialect
        stages = [
            [f"{self.definition(node)} AS {step.name}" for node, step in own]
            for _, own in groupby(steps.items(), key=lambda pair: pair[1].stage)
        ]
        results = [f"{self.result(own)} AS {self._name(own.name)}" for own in self.recipe.results]
        if dialect.join:
            joins = (f"{dialect.join.format(_select(*own))} AS stage{at}" for at, own in enumerate(stages))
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
        return f"COALESCE({self._read(cell)}, {self.number(cell.fill)})"

    def gap(self, cell: Cell) -> str:
        return f"CASE WHEN {self._read(cell)} IS NULL THEN 1e0 ELSE 0e0 END"

    def level(self, level: Level) -> str:
        fold = "LOWER({})" if level.ignores_case else "{}"
        text = f"TRIM(COALESCE({self.dialect.text.format(self._column(level.column))}, ''))"
        cases = {fold.format(self._string(own)): self.number(at) for own, at in level.spellings.items()}
        return self._double(_case(fold.format(text), cases, self.number(UNSEEN)))

    def lookup(self, lookup: Lookup) -> str:
        cases = {self.number(key): self.number(value) for key, value in lookup.table.items()}
        return self._double(_case(self.text(lookup.key), cases, self.number(lookup.otherwise)))

    def label(self, position: str, labels: tuple[str, ...]) -> str:
        return _case(position, {str(at): self._string(label) for at, label in enumerate(labels)}, "NULL")

    def _read(self, cell: Cell) -> str:
        return (self.dialect.days if cell.is_date else self.dialect.number).format(self._column(cell.column))

    def _column(self, name: str) -> str:
        return f"data.{self._name(name)}"  # alone, SQLite would take an unknown name for a string

    def _name(self, name: str) -> str:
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
        f"stage{at} AS {hint}({_select('*', *own)}\nFROM {source})"
        for at, (own, source) in enumerate(zip(stages, sources, strict=True), start=1)
    )
