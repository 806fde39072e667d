"""The Diagnose page's tab for validating a risk model."""

import streamlit as st

from core.charts.costs import calibration_curve
from core.export.tables import as_text
from core.models.families.registry import takes
from core.search.validation import validate

from . import display, state

_TITLES = {"value": "Value", "lower": "95% from", "upper": "95% to", "apparent": "Before correction"}


def draw() -> None:
    found, spec = state.derived(validate), state.analysis().spec
    is_corrected, cells = found.part == "train", display.side_by_side()
    table = found.measures if is_corrected else found.measures.drop(columns="apparent")
    table = table.rename(
        index={"Discrimination": "Concordance" if takes(spec, "survival") else "AUC"}, columns=_TITLES
    )
    with next(cells):
        display.table(as_text(table.round(3).rename_axis("Measure").reset_index(), 3))
        how = f"On the {found.part} rows, with intervals from {found.draws} bootstrap draws."
        if is_corrected:
            how = (
                "Every row was fitted, so these are corrected for optimism "
                f"by refitting {found.draws} bootstrap draws."
            )
            how += " Each draw repeats the search for features." * spec.searched
        st.caption(
            f"{how} A calibrated model has a slope of 1 and an intercept of 0. "
            "Under 1, its risks are too extreme."
        )
    with next(cells):
        display.chart(
            calibration_curve(found.curve), "Calibration curve", "On the dashed line, 30% means 30%."
        )
