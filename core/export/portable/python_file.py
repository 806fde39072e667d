"""A model as one Python file that needs only the standard library.

Users' text goes in only through `repr`.
"""

from pathlib import Path
from pprint import pformat
from string import Template

from ...results.predict.new_rows import Input
from ...results.predict.predictor import Predictor
from ..spreadsheet import FORMULA
from .cells import Cell, Level, Lookup
from .recipe import Recipe, recipe_of
from .writer import Writer

TEMPLATE = Path(__file__).with_name("model.py.txt")


def python_file(predictor: Predictor) -> str:
    writer = _Python(recipe := recipe_of(predictor))
    steps = [f"    {step.name} = {writer.definition(node)}" for node, step in recipe.steps.items()]
    results = [f"        {result.name!r}: {writer.result(result)}," for result in recipe.results]
    return Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        remarks="\n".join(recipe.remarks),
        inputs=pformat(
            {known.name: _described(known) for known in recipe.inputs},
            sort_dicts=False,
        ),
        formula=repr(FORMULA.pattern),
        tables="\n".join(f"TABLE_{at} = {table}" for at, table in enumerate(writer.tables)),
        steps="\n".join(steps),
        results="\n".join(results),
    )


def _described(known: Input) -> dict[str, object]:
    if known.levels is not None:
        return {"kind": "level"}
    if known.kind == "date":
        return {"kind": "date", "zone": known.zone or "UTC"}
    fractions = (
        {"largest_fraction": known.largest_fraction, "small": known.small} if known.unit == "%" else {}
    )
    return {"kind": "number", "unit": known.unit, "words": Cell(known).words, **fractions}


class _Python(Writer):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.tables: list[str] = []
        self.forms = {
            "^": "math.pow({all})",
            "above": "({2} if {0} > {1} else {3})",
            "equal": "({2} if {0} == {1} else {3})",
            **{name: f"{name}({{all}})" for name in ("min", "max", "abs")},
            **{name: f"math.{name}({{0}})" for name in ("log", "exp", "floor")},
        }

    def cell(self, cell: Cell) -> str:
        return f"given.get({cell.column!r}, 0.0)"

    def gap(self, cell: Cell) -> str:
        return f"({cell.column!r} not in given)"

    def level(self, level: Level) -> str:
        table = {text.lower() if level.ignores_case else text: at for text, at in level.spellings.items()}
        return f"position(given[{level.column!r}]{'.lower()' * level.ignores_case}, {self._table(table)})"

    def lookup(self, lookup: Lookup) -> str:
        return f"{self._table(lookup.table)}.get({self.text(lookup.key)}, {lookup.otherwise!r})"

    def label(self, position: str, labels: tuple[str, ...]) -> str:
        return f"{labels!r}[int({position})]"

    def _table(self, table: object) -> str:
        self.tables.append(repr(table))
        return f"TABLE_{len(self.tables) - 1}"
