"""Checks on what time has left in the residuals."""

from collections.abc import Iterator

import numpy as np

from ....arrays import Floats
from ....design.problem import usable_features
from ....design.seasons import CYCLE_NAMES, seasons_in
from ....notes import Fix
from ....words import listed, percent, quoted
from ...analysis import Analysis
from ...inference.serial import in_time_order
from .check import Check, unknown

NOTICEABLE = 0.2


def _residuals(analysis: Analysis) -> Floats:
    train, chances = analysis.train, analysis.model.link.probabilities(analysis.train.eta)
    return train.weighted_residuals if chances is None else train.actual - chances[:, 1]


def season_checks(analysis: Analysis) -> Iterator[Check]:
    """Yield one, for the date with the strongest season, if the table has dates."""
    table, spec, residuals = analysis.table, analysis.spec, _residuals(analysis)
    dates = [name for name in usable_features(table, spec) if table[name].kind == "date"]
    found = {name: seasons_in(table[name].values[analysis.rows("train")], residuals) for name in dates}
    if not any(found.values()):
        yield from [Check("Season", "none", "The residuals show no clear season.", False)] * bool(dates)
        return
    name = max(found, key=lambda name: sum(found[name].values()))
    share, old = percent(sum(found[name].values())), spec.shape(name).seasons
    said = (
        f"In {quoted(name)}, {listed(map(CYCLE_NAMES.get, found[name]))} "
        f"would explain {share} of the remaining error."
    )
    new = tuple(cycle for cycle in found[name] if cycle not in old) or ("month",) * ("month" not in old)
    yield Check("Season", share, said, True, Fix("seasons", (name, *old, *new)) if new else None)


def autocorrelation(analysis: Analysis) -> Check:
    order, gaps = in_time_order(analysis)
    residuals = _residuals(analysis)[order]
    residuals, follows = residuals - residuals.mean(), np.flatnonzero(gaps == 1)
    if len(follows) < 10 or not residuals.any():
        return unknown("Autocorrelation")
    rho = float(np.mean(residuals[follows] * residuals[follows + 1]) / residuals.var())
    said = f"Each period's miss has a correlation of {rho:.2f} with the last one's."
    if rho < max(NOTICEABLE, 2.6 / np.sqrt(len(follows))):
        return Check("Autocorrelation", f"{rho:.2f}", f"{said} That is small, or within chance.", False)
    advice = (
        "Scores from a random split are then too good. To predict later periods, ask for a forecast on Fit."
    )
    return Check("Autocorrelation", f"{rho:.2f}", f"{said} {advice}", True)
