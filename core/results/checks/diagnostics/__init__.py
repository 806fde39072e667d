"""The checks on the Diagnose page. Each is a number and a plain verdict.

A check raises a fault only if the effect is large enough to matter and too large to be chance.
A p-value alone would raise everything on a long table and nothing on a short one.
"""

from collections.abc import Callable, Iterator

from ....design.timeline import is_series
from ....models.families.family import Assumption
from ....models.families.registry import family_of
from ...analysis import Analysis
from ..influence import has_influence, has_residuals
from .assumptions import excess_zeros, many_groups, overdispersion, parallel_lines, share_below
from .check import Check
from .classes import calibration, imbalance
from .hazards import proportional_hazards
from .residuals import capped, curvature, heavy_tails, unequal_variance
from .stability import collinearity, influential, overfitting
from .time import autocorrelation, season_checks

_BY_ASSUMPTION: dict[Assumption, Callable[[Analysis], Check]] = {
    "equal variance": unequal_variance,
    "normal errors": heavy_tails,
    "count variance": overdispersion,
    "zeros": excess_zeros,
    "share below": share_below,
    "parallel lines": parallel_lines,
    "many groups": many_groups,
}


def diagnose(analysis: Analysis) -> list[Check]:
    return sorted(_checks(analysis), key=lambda check: not check.fault)


def _checks(analysis: Analysis) -> Iterator[Check]:
    if analysis.spec.survival:
        yield from (proportional_hazards(analysis), calibration(analysis), collinearity(analysis))
        return
    assumes = family_of(analysis.spec).assumes
    if has_residuals(analysis) and "share below" not in assumes and not analysis.spec.instruments:
        yield curvature(analysis)
    yield from (check(analysis) for assumption, check in _BY_ASSUMPTION.items() if assumption in assumes)
    if analysis.classes:
        yield imbalance(analysis)
    elif "zeros" not in assumes:  # counts pile up at zero by nature
        yield capped(analysis)
    if analysis.model.has_probabilities:
        yield calibration(analysis)
    if has_residuals(analysis):
        yield from season_checks(analysis)
    if has_residuals(analysis) and is_series(analysis.spec):
        yield autocorrelation(analysis)
    yield collinearity(analysis)
    if has_influence(analysis):
        yield influential(analysis)
    yield overfitting(analysis)
