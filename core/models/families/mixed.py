"""Least squares with a random intercept for each group."""

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...notes import InputError, use
from ...progress import checkpoint
from ...spec import Spec
from ...words import quoted
from ..outcomes.quantities import QUANTITY
from ..solvers.fit import Fit
from ..solvers.mixed import mixed
from .family import AS_RIDGE, FOR_QUANTITIES, PLAIN_ERRORS, Family, TargetSummary, Task, for_any_quantity
from .reference import Answer, Inputs, Reference

MOST_CHECKED_GROUPS = 5000


def _require(_summary: TargetSummary, spec: Spec, _classes: int) -> None:
    if spec.group is None:
        raise InputError(
            "A mixed model needs a group: choose the column that names each row's person, school or site."
        )


def _fit(task: Task) -> Fit:
    task.require_more_rows_than_terms()
    groups = len(np.unique(np.asarray(task.rows.groups)))
    if not 1 < groups < task.rows.count:
        has = "one group" if groups == 1 else "a group of its own for every row"
        raise InputError(
            f"{quoted(task.spec.group)} has {has} in training, and a mixed model needs several groups of "
            "several rows. Choose another column, or use least squares.",
            use("least-squares"),
        )
    return mixed(task.rows, task.spec.intercept)


def _decorrelated(given: Inputs, ratio: float) -> tuple[Floats, Floats, Floats]:
    """Z and y, less the share of their group's mean that makes the rows independent; and each row's
    shrinkage.
    """
    frame = pd.DataFrame(np.column_stack([given.Z, given.y]))
    sizes = pd.Series(given.weights).groupby(given.groups).transform("sum").to_numpy()[:, None]
    means = frame.mul(given.weights, axis=0).groupby(given.groups).transform("sum").to_numpy() / sizes
    rows = (frame.to_numpy() - (1 - 1 / np.sqrt(1 + ratio * sizes)) * means) * np.sqrt(given.weights)[:, None]
    return rows[:, :-1], rows[:, -1], means * ratio * sizes / (1 + ratio * sizes)


def _gradient(given: Inputs) -> Floats:
    from statsmodels.regression.linear_model import OLS

    found = given.fit.statistics
    Z, y, _ = _decorrelated(given, (found["group_sd"] / found["residual_sd"]) ** 2)
    return np.asarray(OLS(y, Z, hasconst=False).score(given.ours[:, 0], scale=1.0))[:, None]


def _by_statsmodels(given: Inputs) -> Answer:
    """MixedLM's optimiser stops at about four digits, so the root of its REML score is sought directly."""
    from scipy.optimize import brentq
    from statsmodels.regression.linear_model import OLS
    from statsmodels.regression.mixed_linear_model import MixedLM

    given.require_no_precisions("MixedLM")
    if len(np.unique(np.asarray(given.groups))) > MOST_CHECKED_GROUPS:
        raise InputError("statsmodels' MixedLM would take too long on this many groups.")
    model = MixedLM(given.y, given.Z, given.groups, use_sqrt=False)
    model.reml, model.cov_pen, model.fe_pen, model._freepat, model._cov_sing = True, None, None, None, 0

    def slope(log_ratio: float) -> float:
        checkpoint()
        return float(model.score(np.exp([log_ratio]))[0] * np.exp(log_ratio))

    ratio, low = 0.0, next((end for end in -np.arange(0.0, 18, 3) if slope(end) > 1e-9), None)
    if low is not None:
        if (high := next((end for end in low + np.arange(3.0, 24, 3) if slope(end) < 0), None)) is None:
            raise InputError("the rows barely vary within their groups.")
        ratio = float(np.exp(brentq(slope, high - 3, high, xtol=1e-10)))
    Z, y, shrunken = _decorrelated(given, ratio)
    result = OLS(y, Z).fit()
    params, sd = result.params, float(np.sqrt(result.scale))
    predictions = given.Z @ params + shrunken @ np.r_[-params, 1]
    found = {"group_sd": sd * ratio**0.5, "residual_sd": sd}
    return Answer("MixedLM's REML score, then GLS", params[:, None], predictions, result.cov_params(), found)


MIXED = Family(
    name="mixed",
    title="Mixed",
    use_when="For rows that come in groups, such as repeated measures.",
    suits=for_any_quantity,
    require=_require,
    outcome=QUANTITY,
    assumes=PLAIN_ERRORS | {"many groups"},
    options=lambda _spec: FOR_QUANTITIES | {"joint", "group"},
    penalised_form=AS_RIDGE,
    fit=_fit,
    reference=Reference(
        fit=_by_statsmodels,
        gradient=_gradient,
        centres_target=True,
        call=lambda _fit, spec: "" if spec.weights else "sm.MixedLM(y, X, groups)",
        by_blocks=False,
    ),
)
