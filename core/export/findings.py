"""One target's analysis with all that is said of it, as the command and the report give it."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from ..notes import Note
from ..results.analysis import Analysis
from ..results.checks.cross_check import CrossCheck, cross_check
from ..results.checks.group_metrics import metrics_by_group
from ..search.leaks import find_leaks
from ..search.suspects import leak_notes, suspicions


@dataclass(frozen=True, eq=False)
class Findings:
    analysis: Analysis
    check: CrossCheck
    notes: tuple[Note, ...]
    groups: pd.DataFrame | None


def findings(
    analysis: Analysis, said: Iterable[Note] = (), by: str | None = None, with_ratios: bool = False
) -> list[Findings]:
    """Gather the findings of each target. What was `said` beforehand goes with the first."""
    found: list[Findings] = []
    for each in analysis.every_target:
        suspects = [
            *leak_notes(find_leaks(each.problem, each.spec), each.spec),
            *suspicions(each.problem, each.spec),
        ]
        groups = metrics_by_group(each, by, with_ratios) if by or with_ratios else None
        found.append(
            Findings(each, cross_check(each), (*(() if found else said), *each.notes, *suspects), groups)
        )
    return found
