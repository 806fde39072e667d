"""What a model with no rows opens as: the Predict form, and a file of rows."""

import streamlit as st

from core.export.model_alone import holdings
from core.results.explain.case import Entry
from core.results.predict.form import case_notes, case_table
from core.results.summary.answer import answers
from core.words import listed

from . import case_form, display, new_rows, state


def draw() -> None:
    predictor = state.work().calculator().predictor
    st.title(
        display.literal(f"Predict {listed(output.target for output in predictor.outputs)}"), anchor=False
    )
    if own := _own_analysis():
        state.button("Back to my analysis", state.visit().open, own, icon=":material/arrow_back:")
    display.tabs("calculator tab", {"One case": _one_case} | new_rows.views())


def _one_case() -> None:
    work = state.work()
    calculator, entry = work.results.calculator(), work.data.entry
    predictor, values = calculator.predictor, calculator.start | dict(entry.typed)
    case = case_table(calculator.fields, predictor.inputs, values)
    for output in predictor.outputs:
        case_form.cards(answers(output, case))
    notes = [note for output in predictor.outputs for note in case_notes(output, predictor.inputs, case)]
    with st.container():
        display.notes({note.message: note for note in notes}.values())
    case_form.draw(calculator.fields, values, entry)
    state.button("Back to typical values", lambda: work.amend(entry=Entry()), disabled=not entry.typed)
    interval = predictor.outputs[0].interval
    st.caption(display.literal(f"{calculator.quality} {interval.explanation if interval else ''}"))
    st.caption(f"This is a model alone. {holdings(predictor)}")


def _own_analysis() -> str | None:
    """Find the data set that this calculator was shared from or else the latest one."""
    work = state.work()
    contents = work.workspace.contents
    shared = [own.file for own in contents.shares if own.share.id == work.data.share_id]
    worked_on = [data for data in contents.data_sets if not data.file.is_model]
    return (
        max(worked_on, key=lambda data: (data.file in shared, worked_on.index(data))).id
        if worked_on
        else None
    )
