"""Training and validation error as one thing changes: the rows, a degree or the penalty."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..models.families.registry import family_of, outcome_of, takes, with_penalty, without_idle
from ..models.solvers.fit import PenaltyPath
from ..notes import InputError
from ..progress import report
from ..results.analysis import Analysis
from ..results.training import train_on_fold
from ..spec import Spec


def learning_curve(analysis: Analysis) -> pd.DataFrame:
    rows, spec = analysis.rows("train"), analysis.spec.but(alpha=analysis.alpha)
    order = np.random.RandomState(spec.split.seed).permutation(rows)
    sizes = np.unique(
        np.geomspace(min(max(10, len(rows) // 50), len(rows)), len(rows), 9).round().astype(int)
    )
    return _curve(analysis, ((size, spec, np.sort(order[:size])) for size in sizes))


def degree_curve(analysis: Analysis, feature: str) -> pd.DataFrame:
    spec, rows = analysis.spec.but(alpha=analysis.alpha), analysis.rows("train")
    return _curve(
        analysis, ((d, spec.with_shape(feature, curve="polynomial", degree=d), rows) for d in range(1, 9))
    )


def has_penalty_curve(spec: Spec) -> bool:
    """Tell whether the model takes a penalty, or is the unpenalised form of one that tunes its own."""
    penalised = family_of(with_penalty(spec))
    return takes(spec, "alpha") or bool(
        penalised.tune and penalised.outcome is outcome_of(spec) and not (spec.group or spec.design_columns)
    )


def penalty_curve(analysis: Analysis) -> pd.DataFrame:
    """A model that takes no penalty is shown as the nearest one that does."""
    spec = analysis.spec if takes(analysis.spec, "alpha") else with_penalty(analysis.spec)
    penalty = analysis.model.fit.penalty
    alphas = path_of(analysis).alphas[::4] if penalty and penalty.l1_ratio else np.geomspace(1e-5, 10, 10)
    return _curve(
        analysis,
        ((alpha, without_idle(spec.but(alpha=float(alpha))), analysis.rows("train")) for alpha in alphas),
    )


def path_of(analysis: Analysis) -> PenaltyPath:
    tune = family_of(analysis.spec).tune
    if path := analysis.model.fit.path or (tune and tune(analysis.task()).path):
        return path
    raise InputError("This model does not choose a penalty.")


def _curve(analysis: Analysis, refits: Iterable[tuple[float, Spec, Ints]]) -> pd.DataFrame:
    held = analysis.rows("validation")
    if not len(held):
        raise InputError("This chart needs validation rows. Give them a share in the sidebar.")
    points = []
    for done, (x, spec, rows) in enumerate(refits := list(refits)):
        report("Refitting", done / len(refits))
        try:
            model = train_on_fold(analysis.problem, spec, rows)
        except InputError:
            continue  # too few rows for this many terms: the curve starts later
        parts = ((at, model.decision_function(analysis.table, at)) for at in (rows, held))
        errors = (
            outcome_of(analysis.spec).error(
                analysis.problem.truth(at), outcome_of(spec).scored(metrics, model.link, spec), analysis.spec
            )
            for at, metrics in parts
        )
        points.append((x, *errors))
    return pd.DataFrame(points, columns=["x", "train", "validation"])
