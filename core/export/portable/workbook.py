"""A model as a workbook with live formulas. Users' text is only ever in cells of text, never in a formula."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name as letters

from ...data.kinds import SERIAL_OF_1970
from ...expressions.tree import Expression
from ...notes import InputError
from ...progress import checkpoint
from ...results.predict.new_rows import Input
from ...results.predict.predictor import Predictor
from ...words import listed
from .cells import BLANK, SPACES, UNSEEN, Cell, Level, Lookup
from .recipe import Recipe, recipe_of
from .writer import Writer

FEWEST_ROWS, MOST_ROWS, MOST_CHARACTERS = 50, 1000, 15_000_000
MOST_COLUMNS = 16_384
ROW = "~"  # stands for the number of a formula's own row


def workbook(predictor: Predictor, example: Mapping[str, float | str | None]) -> bytes:
    """`example` fills the first row. Each row has its working in hidden columns, so rows can be sorted."""
    writer = _Formulas(recipe := recipe_of(predictor))
    steps = [(f"working: {step.label}", writer.definition(node)) for node, step in recipe.steps.items()]
    results = [
        (result.name, f'IF({writer.is_empty}, "", {writer.result(result)})') for result in recipe.results
    ]
    size = sum(len(formula) for _, formula in steps + results)
    rows = min(max(MOST_CHARACTERS // size // 50 * 50, FEWEST_ROWS), MOST_ROWS)
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        cases, about, tables = map(book.add_worksheet, ("Predict", "About", "Tables"))
        heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True})
        answer = book.add_format({"bg_color": "#EAF1FE", "num_format": "#,##0.0###"})
        _fill(cases, results + steps, rows, heading, answer)
        cases.set_column(len(results), len(results) + len(steps) - 1, 16, None, {"hidden": True, "level": 1})
        for at, known in enumerate(recipe.inputs, start=len(results) + len(steps)):
            cases.write_string(0, at, known.name, heading)
            _input(book, cases, at, known, example.get(known.name), writer, rows)
        cases.freeze_panes(1, min(len(results), 4))
        for at, column in enumerate(writer.tables):
            for row, value in enumerate(column):
                (tables.write_string if isinstance(value, str) else tables.write_number)(row, at, value)
        about.set_column(0, 0, 130)
        for row, line in enumerate(_about(predictor, recipe, rows)):
            about.write_string(row, 0, line)
    return content.getvalue()


def _about(predictor: Predictor, recipe: Recipe, rows: int) -> list[str]:
    return [
        f"A Fitboard model of {listed(output.target for output in predictor.outputs)}.",
        "On the Predict sheet, type a case into the white columns, "
        "or paste rows there in the same order of columns.",
        f"It has formulas for {rows:,} rows. For more, fill the whole last row down.",
        "Numbers and dates must be real ones: text in their place counts as missing. Type 40% as 40%.",
        *(f"{known.name} is in {known.unit}." for known in recipe.inputs if known.unit),
        *recipe.remarks,
        "If the blue columns are empty, enable editing, so that the formulas are worked out.",
    ]


def _fill(sheet: Any, columns: list[tuple[str, str]], rows: int, heading: Any, style: Any = None) -> None:
    sheet.set_column(0, len(columns) - 1, 16)
    for at, (name, formula) in enumerate(columns):
        checkpoint()
        sheet.write_string(0, at, name, heading)
        for row in range(1, rows + 1):
            sheet.write_formula(row, at, formula.replace(ROW, str(row + 1)), style, "")


def _input(
    book: Any, sheet: Any, at: int, known: Input, example: float | str | None, writer: "_Formulas", rows: int
) -> None:
    is_date = known.kind == "date"
    plain = "0.0#%" if known.unit == "%" else "General"
    style = book.add_format({"num_format": "yyyy-mm-dd" if is_date else "@" if known.levels else plain})
    sheet.set_column(at, at, 16, style)
    if isinstance(example, str):
        sheet.write_string(1, at, example)
    elif example is not None:
        sheet.write_number(1, at, example / (100 if known.unit == "%" else 1) + SERIAL_OF_1970 * is_date)
    if known.levels:
        offer = {"validate": "list", "source": f"={writer.table(known.levels)}", "show_error": False}
        sheet.data_validation(1, at, rows, at, offer)


class _Formulas(Writer):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.tables: list[Sequence[float | str]] = []
        self._steps = {
            node: f"{letters(at)}{ROW}" for at, node in enumerate(recipe.steps, len(recipe.results))
        }
        first = len(recipe.results) + len(recipe.steps)
        if first + len(recipe.inputs) > MOST_COLUMNS:
            raise InputError(
                "This model has more steps than a sheet has columns. Use SQL or the Python file."
            )
        places = [f"{letters(first + at)}{ROW}" for at in range(len(recipe.inputs))]
        self._inputs = {known.name: at for known, at in zip(recipe.inputs, places, strict=True)}
        self.is_empty = f"COUNTA({places[0]}:{places[-1]}) = 0"
        self.forms = {
            "^": "POWER({all})",
            "log": "LN({0})",
            "floor": "INT({0})",
            "above": "IF({0} > {1}, {2}, {3})",
            "equal": "IF({0} = {1}, {2}, {3})",
        } | {name: f"{name.upper()}({{all}})" for name in ("min", "max", "exp", "abs")}

    def step(self, node: Expression) -> str:
        return self._steps[node]

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0").upper()

    def cell(self, cell: Cell) -> str:
        at, known = self._inputs[cell.column], cell.known
        # Rounded, because 7% is stored as a fraction that is not quite 7 when multiplied out.
        value = (
            f"ROUND({at} * 100, 12)"
            if known.unit == "%"
            else at + f" - {SERIAL_OF_1970}" * (known.kind == "date")
        )
        return f"IF(ISNUMBER({at}), {value}, {self._matched(cell.column, cell.words)})"

    def gap(self, cell: Cell) -> str:
        words = self._matched(cell.column, dict.fromkeys(cell.words, 1.0))
        return f"IF(ISNUMBER({self._inputs[cell.column]}), 0, 1 - {words})"

    def level(self, level: Level) -> str:
        known = {text: at - UNSEEN for text, at in level.spellings.items() if text}
        position = f"{self._matched(level.column, known, level.ignores_case)} + {UNSEEN:g}"
        return f'IF({self._typed(level.column)} = "", {BLANK:g}, {position})'

    def _typed(self, column: str) -> str:
        text = self._inputs[column]
        for odd, plain in SPACES.items():
            written = f"CHAR({ord(odd)})" if odd.isascii() else f'"{odd}"'
            text = f'SUBSTITUTE({text}, {written}, "{plain}")'
        return f"TRIM({text})"

    def _matched(self, column: str, values: Mapping[str, float], ignores_case: bool = True) -> str:
        """The value of the cell's text, or 0. EXACT, because MATCH would take * and ? for wildcards."""
        if not values:
            return "0"
        texts, typed = self.table(list(values)), self._typed(column)
        same = f"EXACT(LOWER({texts}), LOWER({typed}))" if ignores_case else f"EXACT({texts}, {typed})"
        return f"SUMPRODUCT({same} * {self.table(list(values.values()))})"

    def lookup(self, lookup: Lookup) -> str:
        keys, values = self.table(list(lookup.table)), self.table(list(lookup.table.values()))
        return (
            f"IFERROR(INDEX({values}, MATCH({self.text(lookup.key)}, {keys}, 0)), "
            f"{self.number(lookup.otherwise)})"
        )

    def label(self, position: str, labels: tuple[str, ...]) -> str:
        return f"INDEX({self.table(labels)}, {position} + 1)"

    def table(self, values: Sequence[float | str]) -> str:
        self.tables.append(values)
        column = letters(len(self.tables) - 1)
        return f"Tables!${column}$1:${column}${max(len(values), 1)}"
