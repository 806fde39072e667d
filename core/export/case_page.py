"""One case, explained to its owner on a page that prints."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..models.families.registry import family_of
from ..notes import Note
from ..results.analysis import Analysis
from ..results.explain.case import Case, own_row, row_name, valuation_column
from ..results.explain.comparables import comparables, comparables_in_words, comparables_table
from ..results.explain.neighbours import strangeness
from ..results.explain.one_case import Breakdown, breakdown
from ..results.explain.places import Map
from ..results.predict.form import case_notes
from ..results.summary.answer import answers
from ..results.summary.headline import headline
from .pages import rendered


@dataclass(frozen=True, eq=False)
class Explained:
    """All that is said of a case, on screen and on paper alike."""

    notes: list[Note]
    why: Breakdown
    comparables: pd.DataFrame
    about_comparables: str


def explained(analysis: Analysis, case: Case, known: Map | None) -> Explained:
    notes = case_notes(analysis.output, analysis.inputs, case.table)
    notes += (known and known.mismatches(case.table)) or strangeness(analysis, case.table)
    found = comparables(analysis, case, known)
    return Explained(
        notes,
        breakdown(analysis, case.table, known),
        comparables_table(analysis, case, found),
        comparables_in_words(analysis, found),
    )


def case_page(analysis: Analysis, case: Case, found: Explained) -> str:
    why, interval = found.why, analysis.output.interval
    ends = why.start + np.cumsum([0, *why.steps])
    places = 100 * (ends - ends.min()) / (np.ptp(ends) or 1)
    return rendered(
        "case_page.html",
        title=case.name or f"Predicted {analysis.spec.target}",
        origin=_origin(analysis, case),
        answers=answers(analysis.output, case.table),
        interval=interval.explanation if interval else "",
        found=found,
        bars=list(
            zip(why.steps.items(), np.minimum(places[:-1], places[1:]), np.abs(np.diff(places)), strict=True)
        ),
        values=[(field.title, field.text(case.values[field.name])) for field in case.fields],
        model=f"{family_of(analysis.spec).title}, fitted to {analysis.table.name}. "
        + headline(analysis).sentence,
        credit=analysis.table.credit,
    )


def _origin(analysis: Analysis, case: Case) -> str:
    """Name the row only if the case is that row. One that was changed is a case of its own."""
    row, when = own_row(analysis, case), valuation_column(analysis)
    said = [f"This is {row_name(analysis.table, row)} of {analysis.table.name}."] if row is not None else []
    times = (
        field.text(value)
        for field in case.fields
        if field.name == when and (value := case.values[when]) is not None
    )
    return " ".join([*said, *(f"Valued as of {time}." for time in times)])
