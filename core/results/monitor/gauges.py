"""The few averages by which a model is watched, and the profile that keeps them."""

import numpy as np

from ...arrays import Bools, Floats, sample_of, weighted_quantile
from ...design.derived import lineage
from ...models.families.registry import outcome_of
from ...spec import Spec, View
from ..analysis import Analysis
from ..checks.held_out import HeldOut
from ..explain.one_case import contributions_of
from ..explain.places import map_of
from ..predict.new_rows import asked_for, describe_inputs
from ..predict.profile import Bins, Gauge, Profile

MOST_ROWS, MOSTLY = 50_000, 0.9


def gauges_of(held: HeldOut, covered: Bools | None = None) -> dict[str, Gauge]:
    """Measure the typical error and the bias and, where they exist, the median ratio and the coverage."""
    truth, predicted, outcome = held.truth, held.predicted, outcome_of(held.spec)
    chances = held.link.probabilities(held.eta)
    if chances is not None:
        values = {
            "error": -np.log(np.maximum(chances[np.arange(len(chances)), truth.actual.astype(int)], 1e-6))
        }
        values |= {"bias": chances[:, 1] - truth.actual} if chances.shape[1] == 2 else {}
    elif held.problem.target.classes:
        values = {"error": outcome.row_losses(truth.actual, predicted, held.spec)}
    else:
        values = {"error": np.abs(predicted - truth.actual), "bias": predicted - truth.actual}
    values |= {} if covered is None else {"coverage": covered * 1.0}
    found = {key: _mean(held, each) for key, each in values.items()}
    if not held.problem.target.classes and (truth.actual > 0).mean() >= MOSTLY:  # a gift has no price
        found["ratio"] = _median_ratio(held[np.flatnonzero(truth.actual > 0)])
    return found


def _median_ratio(held: HeldOut) -> Gauge:
    truth = held.truth
    median = weighted_quantile(ratios := held.predicted / truth.actual, 0.5, truth.weights)
    reach = min(2 * _mean(held, (ratios > median) * 1.0).error, 0.5)
    lower, upper = (weighted_quantile(ratios, 0.5 + side * reach, truth.weights) for side in (-1, 1))
    return Gauge(median, (upper - lower) / 4)


def _mean(held: HeldOut, values: Floats) -> Gauge:
    """Rows of one cluster are summed first, since they err together."""
    truth, clusters = held.truth, held.problem.roles[held.rows].groups
    mean, weights = truth.mean(values), 1.0 if truth.weights is None else truth.weights
    units = np.unique(held.rows if clusters is None else clusters, return_inverse=True)[1]
    sums = np.bincount(units, weights * (values - mean)) / truth.mass
    return Gauge(mean, float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1))))


def profile_of(analysis: Analysis, final: Analysis | None = None) -> Profile:
    """`final` is the fit that will predict, if that was made again on all the rows."""
    final, spec, part = final or analysis, analysis.spec, analysis.judged_on
    rows = final.problem.for_any_features().parts.train
    rows = rows[sample_of(len(rows), MOST_ROWS)]
    question = _question(spec)
    needed = question.but(
        features=(spec.target, *spec.event_columns, *filter(None, [spec.weights, spec.frequency])),
        exposure=None,
    )
    return Profile(
        contributions_of(final, map_of(final)),
        tuple(Bins.of(final.table[known.name], rows) for known in asked_for(final.inputs)),
        question,
        describe_inputs(analysis.table, needed, rows, analysis.population.span),
        part,
        analysis.size(part),
        {key: value if np.isfinite(value) else None for key, value in analysis.metrics(part).items()},
        gauges_of(HeldOut.of(analysis, part)),
    )


def _question(spec: Spec) -> Spec:
    """Keep only what scoring needs."""
    needed = lineage(spec, [spec.target, *spec.event_columns, spec.weights, spec.frequency])
    kept = (
        "target",
        "model",
        "positive",
        "cuts",
        "shares",
        "survival",
        "quantile",
        "weights",
        "frequency",
        "exposure",
        "filters",
        "subject",
    )
    return Spec(
        **{name: getattr(spec, name) for name in kept},
        derived=tuple(column for column in spec.derived if column.name in needed),
        kinds=tuple(kind for kind in spec.kinds if kind.column in needed),
        view=View(threshold=spec.view.threshold),
    )
