"""The checks on the Diagnose page. Each is a number and a plain verdict.

A check raises a fault only if the effect is large enough to matter and too large to be chance.
A p-value alone would raise everything on a long table and nothing on a short one.
"""

from collections.abc import Iterator

from ...analysis import Analysis
from ..influence import has_influence
from .check import Check
from .classes import calibration, imbalance
from .residuals import capped, curvature, heavy_tails, unequal_variance
from .stability import collinearity, influential, overfitting


def diagnose(analysis: Analysis) -> list[Check]:
    return sorted(_checks(analysis), key=lambda check: not check.fault)


def _checks(analysis: Analysis) -> Iterator[Check]:
    if has_influence(analysis):
        yield curvature(analysis)
    if analysis.spec.classifies:
        yield imbalance(analysis)
    else:
        yield from (unequal_variance(analysis), heavy_tails(analysis), capped(analysis))
    if analysis.model.has_probabilities:
        yield calibration(analysis)
    yield collinearity(analysis)
    if has_influence(analysis):
        yield influential(analysis)
    yield overfitting(analysis)
