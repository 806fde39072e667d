"""A model as a workbook with live formulas. Users' text is only ever in cells of text, never in a formula."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name as letters

from ...predict.new_rows import Input
from ...predict.predictor import Predictor
from ...progress import checkpoint
from ...reading.kinds import SERIAL_OF_1970
from ...words import listed
from .arithmetic import BLANK, UNSEEN, Cell, Level, Lookup, Node
from .recipe import Recipe, recipe_of
from .writer import Writer

FEWEST_ROWS, MOST_ROWS, MOST_CHARACTERS = 50, 1000, 15_000_000
ROW = "~"  # stands for the number of a formula's own row


def workbook(predictor: Predictor, example: Mapping[str, float | str | None]) -> bytes:
    """`example` fills the first row."""
    writer = _Formulas(recipe := recipe_of(predictor))
    steps = [(step.label, writer.definition(node)) for node, step in recipe.steps.items()]
    results = [(own.name, f'IF({writer.is_empty}, "", {writer.result(own)})') for own in recipe.results]
    size = sum(len(formula) for _, formula in steps + results)
    rows = min(max(MOST_CHARACTERS // size // 50 * 50, FEWEST_ROWS), MOST_ROWS)
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        cases, about, working, tables = map(book.add_worksheet, ("Predict", "About", "Working", "Tables"))
        heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True})
        answer = book.add_format({"bg_color": "#EAF1FE", "num_format": "#,##0.0###"})
        _fill(cases, results, rows, heading, answer)
        _fill(working, steps, rows, heading)
        for at, known in enumerate(recipe.inputs, start=len(results)):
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
        f"It has formulas for {rows:,} rows. For more, fill the last row down, on both Predict and Working.",
        "Numbers and dates must be real ones: text in their place counts as missing. Type 40 for 40%.",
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
    style = book.add_format({"num_format": "yyyy-mm-dd" if is_date else "@" if known.levels else "General"})
    sheet.set_column(at, at, 16, style)
    if isinstance(example, str):
        sheet.write_string(1, at, example)
    elif example is not None:
        sheet.write_number(1, at, example + SERIAL_OF_1970 * is_date)
    if known.levels:
        offer = {"validate": "list", "source": f"={writer.table(known.levels)}", "show_error": False}
        sheet.data_validation(1, at, rows, at, offer)


class _Formulas(Writer):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.tables: list[Sequence[float | str]] = []
        self._steps = {node: f"Working!{letters(at)}{ROW}" for at, node in enumerate(recipe.steps)}
        places = [f"{letters(len(recipe.results) + at)}{ROW}" for at in range(len(recipe.inputs))]
        self._inputs = {known.name: f"Predict!{at}" for known, at in zip(recipe.inputs, places, strict=True)}
        self.is_empty = f"COUNTA({places[0]}:{places[-1]}) = 0"
        self.forms = {
            "log": "LN({0})",
            "floor": "INT({0})",
            "above": "IF({0} > {1}, {2}, {3})",
            "equal": "IF({0} = {1}, {2}, {3})",
        } | {name: f"{name.upper()}({{all}})" for name in ("power", "min", "max", "exp", "abs")}

    def step(self, node: Node) -> str:
        return self._steps[node]

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0").upper()

    def cell(self, cell: Cell) -> str:
        at = self._inputs[cell.column]
        return f"IF(ISNUMBER({at}), {at}{f' - {SERIAL_OF_1970}' * cell.is_date}, {self.number(cell.fill)})"

    def gap(self, cell: Cell) -> str:
        return f"IF(ISNUMBER({self._inputs[cell.column]}), 0, 1)"

    def level(self, level: Level) -> str:
        """EXACT, because MATCH would take * and ? in a level for wildcards."""
        known = {text: at - UNSEEN for text, at in level.spellings.items() if text}
        texts, typed = self.table(list(known)), f"TRIM({self._inputs[level.column]})"
        same = f"EXACT(LOWER({texts}), LOWER({typed}))" if level.ignores_case else f"EXACT({texts}, {typed})"
        position = f"SUMPRODUCT({same} * {self.table(list(known.values()))}) + {UNSEEN:g}"
        return f'IF({typed} = "", {BLANK:g}, {position})'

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
