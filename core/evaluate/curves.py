"""Training and validation error as one thing changes: the rows, a degree or the penalty."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..arrays import Ints
from ..models.penalised import PenaltyPath
from ..notes import InputError
from ..progress import report
from ..spec import Spec
from ..training import train, tune
from .comparison import error_of, predictions_of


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


def penalty_curve(analysis: Analysis) -> pd.DataFrame:
    """Least squares is shown as ridge, and the perceptron has no penalty."""
    spec = analysis.spec.with_model("ridge") if analysis.spec.model == "least-squares" else analysis.spec
    has_l1 = spec.model in ("lasso", "elastic-net")
    alphas = path_of(analysis).alphas[::4] if has_l1 else np.geomspace(1e-5, 10, 10)
    return _curve(
        analysis, ((alpha, spec.but(alpha=float(alpha)), analysis.rows("train")) for alpha in alphas)
    )


def path_of(analysis: Analysis) -> PenaltyPath:
    model, problem = analysis.model, analysis.problem
    return model.path or tune(
        *analysis.training_data(), analysis.spec, model.encoding, problem, problem.parts.train
    )


def _curve(analysis: Analysis, trials: Iterable[tuple[float, Spec, Ints]]) -> pd.DataFrame:
    held, y = analysis.rows("validation"), analysis.problem.target.values
    if not len(held):
        raise InputError("This chart needs validation rows. Give them a share in the sidebar.")
    points = []
    for done, (x, spec, rows) in enumerate(trials := list(trials)):
        report("Refitting", done / len(trials))
        try:
            model, scores = train(analysis.problem, spec, rows)
        except InputError:
            continue  # too few rows for this many terms: the curve starts later
        trained = error_of(y[rows], predictions_of(model, scores, spec), spec.classifies)
        checked = error_of(
            y[held], predictions_of(model, model.scores(analysis.table, held), spec), spec.classifies
        )
        points.append((x, trained, checked))
    return pd.DataFrame(points, columns=["x", "train", "validation"])
