"""One target's analysis with all that is said of it, as the command and the report give it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..analysis import Analysis
from ..checks.cross_check import CrossCheck, cross_check
from ..notes import Note
from ..search.suspects import suspicions


@dataclass(frozen=True, eq=False)
class Findings:
    analysis: Analysis
    check: CrossCheck
    notes: tuple[Note, ...]


def findings(analysis: Analysis, said: Iterable[Note] = ()) -> list[Findings]:
    """For each target. What was `said` beforehand goes with the first."""
    found: list[Findings] = []
    for own in analysis.every_target:
        suspects = suspicions(own.problem, own.spec, list(own.spec.chosen))
        found.append(Findings(own, cross_check(own), (*(() if found else said), *own.notes, *suspects)))
    return found
