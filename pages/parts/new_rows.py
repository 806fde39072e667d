"""A file of new rows: its predictions, and any one of them on a page."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import streamlit as st

from core.data.files import unpack
from core.export.case_page import case_page, explained
from core.export.predictions import file_name
from core.export.roll import Rolled, rolled
from core.results.explain.case import case_in_file, find_row, identifiers
from core.results.explain.places import map_of
from core.results.predict.form import Field, Typed
from core.results.summary.answer import answers
from core.words import count, listed
from core.workspace.contents import File

from . import case_form, case_view, checkup, display, reading, state

REASONS = 3


def views() -> dict[str, Callable[[], None]]:
    return {"A file of rows": draw} | (
        {"Does it still hold?": checkup.draw} if state.work().data.new_rows else {}
    )


def draw() -> None:
    work = state.work()
    state.uploader(
        "New rows", work.take_new_rows, "new rows", "Columns match by name, in any order or letter case."
    )
    fields = work.calculator().fields
    if (file := work.data.new_rows) is None:
        st.caption(display.literal(f"The file needs {listed((field.name for field in fields), 15)}."))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(file.name)
        state.button("Remove", work.take_new_rows, None, type="tertiary", icon=":material/close:")
        told = work.data.new_rows_reading
        view = partial(reading.controls, told, None, lambda new: work.amend(new_rows_reading=new), "new rows")
        display.drawer(st.popover, "How to read the file", "new rows reading", view, type="tertiary")
    _constants(fields)
    if not work.data.file.is_model:
        case_view.offer_a_date(work.analysis())
    _predictions(file)


def _constants(fields: Sequence[Field]) -> None:
    work, by_name = state.work(), {field.name: field for field in fields}
    values = dict(work.roll().constants)

    def first_value(name: str) -> Typed:
        """A date starts at the latest that the model knows."""
        span = next(known.span for known in work.calculator().predictor.inputs if known.name == name)
        return span[1] if span and by_name[name].kind == "date" else by_name[name].start

    def choose(chosen: list[str]) -> None:
        work.amend(constants=tuple((name, values.get(name, first_value(name))) for name in chosen))

    def change(name: str, value: Typed) -> None:
        work.amend(constants=tuple((values | {name: value}).items()))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "Such as the valuation date. It takes the place of the file's own column, if there is one."
        state.mirror(
            st.multiselect,
            "One value for every row",
            list(values),
            choose,
            "constants",
            options=list(by_name),
            placeholder="none",
            help=about,
            width=300,
        )
        for name, value in values.items():
            case_form.control(by_name[name], value, partial(change, name), "constant", width=200)


def _predictions(file: File) -> None:
    work, told = state.work(), state.work().data.new_rows_reading
    roll, source = work.roll(REASONS), partial(work.workspace.source, file)
    is_workbook = work.remember(("is workbook", file.digest), lambda: unpack.is_workbook(source().content))

    def predicted() -> tuple[Rolled, bytes]:
        return rolled(roll, source(), told, is_workbook, True, out := io.BytesIO()), out.getvalue()

    found, content = work.remember(("predictions", file.digest, told, work.spec, roll.constants), predicted)
    rows, frame = found.cautions.total(), found.top.frame
    st.markdown(f"**{count(rows, 'row')}** predicted, {rows - found.cautions['']:,} with a caution.")
    checkup.in_a_line()
    display.notes(found.top.notes)
    state.download("Download with predictions", lambda: content, file_name(is_workbook), type="primary")
    ours = list(frame.columns).index("prediction")
    display.table(
        frame.iloc[:, np.roll(np.arange(frame.shape[1]), -ours)], height=display.table_height(len(frame), 300)
    )
    _one_row()


def _one_row() -> None:
    work, given = state.work(), state.work().roll().completed(checkup.given_rows())
    hint = listed(identifiers(given)[:1]) or "its number"
    typed = st.text_input(
        "Look up a row of this file",
        key="look up new",
        placeholder=f"by {hint}",
        width=280,
        icon=":material/search:",
    )
    if not typed.strip():
        return
    calculator, row = work.calculator(), find_row(given, typed)
    case = case_in_file(calculator, given, row)
    case_form.cards(answers(calculator.predictor.outputs[0], case.table))
    if work.data.file.is_model:
        return  # the printed page has comparable rows, which a model alone lacks
    analysis = work.analysis()
    page = partial(case_page, analysis, case, explained(analysis, case, state.derived(map_of)))
    state.download("Printable page", page, "case.html", icon=":material/print:")
