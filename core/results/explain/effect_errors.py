"""How sure an effect is, for any model: by its covariance if it has one, and otherwise by refitting."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Floats, random_groups
from ...models.families.errors import reports_errors
from ...models.families.registry import family_of
from ...models.solvers.fit import Fit
from ...progress import report
from ..analysis import Analysis
from ..inference.contrasts import Contrast
from ..inference.effects import Averager

HALVES, FEWEST_ROWS = 16, 20
MOST_ROWS, MOST_CELLS = 5000, 1_000_000

# It gives a change's effect on each outcome, the standard errors, and their degrees of freedom.
Measure = Callable[[Contrast], tuple[Floats, Floats, float]]


def effect_measure(analysis: Analysis, averager: Averager) -> Measure:
    if reports_errors(analysis.spec) or analysis.model.fit.smoothed:
        return lambda contrast: (*averager.effect(contrast), averager.fit.residual_df)
    fits, share = _fits_to_halves(analysis)
    others = [averager.with_fit(fit) for fit in fits]

    def by_halves(contrast: Contrast) -> tuple[Floats, Floats, float]:
        values = averager.effect(contrast)[0]
        if len(others) < HALVES / 2:
            return values, values * np.nan, np.nan
        replicates = np.array([other.effect(contrast)[0] for other in others])
        return values, np.sqrt(share * replicates.var(axis=0, ddof=1)), len(others) - 1

    return by_halves


def _fits_to_halves(analysis: Analysis) -> tuple[list[Fit], float]:
    """Refit on random halves of a sample, and return that sample's share of the training rows.

    Estimates from halves of a table vary as much as those from whole new tables would.
    """
    spec, task = analysis.spec.but(alpha=analysis.alpha), analysis.task()
    rows = task.rows.sample(int(np.clip(MOST_CELLS / task.rows.width, 2 * task.rows.width, MOST_ROWS)))
    if len(rows) < FEWEST_ROWS:
        return [], 1.0
    fits = []
    for seed in range(HALVES):
        report("Seeing how much each effect varies", seed / HALVES)
        kept = rows.take(np.flatnonzero(random_groups(len(rows), 2, rows.groups, seed)))
        if len(np.unique(kept.y)) >= max(task.classes, 2):
            fit = family_of(spec).fit(replace(task, rows=kept, spec=spec))
            fits.append(replace(fit, link=analysis.model.link))
    return fits, len(rows) / len(task.rows) * analysis.share_at_hand
