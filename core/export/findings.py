"""One target's analysis with all that is said of it, as the command and the report give it."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from ..notes import Note
from ..results.analysis import Analysis
from ..results.checks.cross_check import CrossCheck, cross_check
from ..results.checks.group_metrics import members, metrics_by_group
from ..results.checks.held_out import HeldOut
from ..search.cross_validation import out_of_fold
from ..search.leaks import find_leaks
from ..search.suspects import leak_notes, suspicions


@dataclass(frozen=True, eq=False)
class Findings:
    analysis: Analysis
    check: CrossCheck
    notes: tuple[Note, ...]
    groups: pd.DataFrame | None


@dataclass(frozen=True)
class Grouping:
    """How the scores of groups are asked for. `cross_validated` uses every row that is not sealed."""

    by: str | None = None
    with_ratios: bool = False
    trim: float | None = None
    cross_validated: bool = False

    def held_out(self, analysis: Analysis) -> HeldOut:
        return out_of_fold(analysis) if self.cross_validated else HeldOut.of(analysis, analysis.judged_on)

    def metrics(self, analysis: Analysis, held: HeldOut | None = None) -> pd.DataFrame:
        held = held or self.held_out(analysis)
        groups = members(held.problem.table[self.by], held.rows) if self.by else {}
        return metrics_by_group(held, groups, self.with_ratios, self.trim)


def findings(
    analysis: Analysis, said: Iterable[Note] = (), grouping: Grouping | None = None
) -> list[Findings]:
    """Gather the findings of each target. What was `said` beforehand goes with the first."""
    found: list[Findings] = []
    for each in analysis.every_target:
        suspects = [
            *leak_notes(find_leaks(each.problem, each.spec), each.spec),
            *suspicions(each.problem, each.spec),
        ]
        groups = grouping.metrics(each) if grouping else None
        found.append(
            Findings(each, cross_check(each), (*(() if found else said), *each.notes, *suspects), groups)
        )
    return found
