"""Targets that are numbers: any quantity, a quantile of one, a count, or a positive amount."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit, xlogy

from ...arrays import Floats, weighted_quantile
from ...spec import Spec
from ..links import Identity, Link
from ..solvers.quantile import pinball
from .outcome import Context, Metric, Metrics, Outcome, Truth

RowLoss = Callable[[Floats, Floats, Spec], Floats]  # of actual and predicted values

RMSE = Metric("rmse", "RMSE", "Root mean squared error: a typical miss, with large misses counting most.")
MAE = Metric("mae", "MAE", "Mean absolute error: the average size of a miss.")
R2 = Metric(
    "r2", "R²", "1 − MSE / variance. 1 is perfect, 0 is no better than the mean.", "the target does not vary"
)
MSE = Metric("mse", "MSE", "Mean squared error, in the target's units squared. Least squares minimises it.")
DEVIANCE = Metric(
    "deviance", "Deviance", "Mean deviance: a miss, judged against the size of the value. Lower is better."
)
D2 = Metric("d2", "D²", "The share of the deviance that the model explains.", "the target does not vary")
PINBALL = Metric(
    "pinball", "Pinball loss", "The mean miss, weighted by its side. Quantile regression minimises it."
)
BELOW = Metric(
    "below", "At or below", "The share of rows at or below the prediction. It should match the quantile."
)


@dataclass(frozen=True, eq=False)
class LossSums:
    """The weighted sum of each row loss: for the model, for the baseline, and about the part's own mean."""

    mass: float
    low: float
    high: float
    sums: tuple[dict[str, float], ...]

    def __add__(self, other: "LossSums") -> "LossSums":
        pairs = zip(self.sums, other.sums, strict=True)
        sums = tuple({key: left[key] + right[key] for key in left} for left, right in pairs)
        return LossSums(self.mass + other.mass, min(self.low, other.low), max(self.high, other.high), sums)

    def metrics(self) -> Metrics:
        return self._metrics(self.sums[0])

    def baseline(self, _trained: "LossSums") -> Metrics:
        return self._metrics(self.sums[1])

    def _metrics(self, sums: dict[str, float]) -> Metrics:
        def explained(key: str) -> float:
            null = self.sums[2][key]
            return 1 - sums[key] / null if self.low < self.high and null > 0 else np.nan

        means = {key: total / self.mass for key, total in sums.items()}
        found = {
            "mse": means["mse"],
            "rmse": means["mse"] ** 0.5,
            "mae": means["mae"],
            "r2": explained("mse"),
        }
        return found | means | ({"d2": explained("deviance")} if "deviance" in sums else {})


@dataclass(frozen=True, kw_only=True)
class Quantities(Outcome):
    """`losses` are by their metric's key, and come beside the squared and the absolute error."""

    losses: tuple[tuple[str, RowLoss], ...] = ()
    usual_model: str = "least-squares"
    automatic_model: str = "smooth"

    def tally(self, truth: Truth, eta: Floats, link: Link, spec: Spec, context: Context) -> LossSums:
        y, losses, whole = truth.actual, dict(_ERRORS + self.losses), context.whole
        model, baseline = (
            {key: truth.total(loss(y, predicted, spec)) for key, loss in losses.items()}
            for predicted in (link.predict(eta), self.usual(truth, context.trained, spec))
        )
        null = {"mse": truth.total((y - whole.mean(whole.actual)) ** 2)}
        if "deviance" in losses:
            null["deviance"] = truth.total(losses["deviance"](y, self.usual(truth, whole, spec), spec))
        return LossSums(truth.mass, float(y.min()), float(y.max()), (model, baseline, null))

    def row_losses(self, actual: Floats, predicted: Floats, spec: Spec) -> Floats:
        return dict(_ERRORS + self.losses)[self.selected_by](actual, predicted, spec)

    def usual(self, truth: Truth, trained: Truth, spec: Spec) -> Floats:
        """Return the training mean or quantile or, with an exposure, the overall rate."""
        if self.centre == "quantile":
            return np.full(
                len(truth.actual), weighted_quantile(trained.actual, spec.quantile, trained.weights)
            )
        if truth.exposure is None or trained.exposure is None:
            return np.full(len(truth.actual), trained.mean(trained.actual))
        return truth.exposure * trained.mean(trained.actual) / trained.mean(trained.exposure)

    def loss_interval(self, losses: Truth, size: float) -> Floats:
        """Return a t interval on the log of the mean."""
        mean = losses.mean(losses.actual) or np.nan
        error = np.sqrt(losses.mean((losses.actual / mean - 1) ** 2) / (size - 1))
        return np.asarray(mean * np.exp(np.array([-1, 1]) * stdtrit(size - 1, 0.975) * error))


def _count_deviance(y: Floats, mean: Floats, _spec: Spec) -> Floats:
    return np.asarray(2 * (xlogy(y, y / np.maximum(mean, 1e-300)) - y + mean))


def _gamma_deviance(y: Floats, mean: Floats, _spec: Spec) -> Floats:
    ratio = y / np.maximum(mean, 1e-300)
    return np.asarray(2 * (ratio - 1 - np.log(ratio)))


def _is_below(y: Floats, predicted: Floats, _spec: Spec) -> Floats:
    return np.asarray(y - predicted <= 1e-9 * np.abs(y).mean(), float)  # the line passes through some rows


_ERRORS: tuple[tuple[str, RowLoss], ...] = (
    ("mse", lambda y, predicted, _spec: (y - predicted) ** 2),
    ("mae", lambda y, predicted, _spec: np.abs(y - predicted)),
)
QUANTITY = Quantities(cards=(RMSE, MAE, R2, MSE), compared_by=RMSE, selected_by="mse")
TYPICAL_VALUE = Quantities(cards=(MAE, RMSE, R2), compared_by=MAE, selected_by="mae", centre="typical value")
A_QUANTILE = Quantities(
    cards=(PINBALL, BELOW, MAE),
    compared_by=PINBALL,
    selected_by="pinball",
    centre="quantile",
    losses=(
        ("pinball", lambda y, predicted, spec: pinball(y - predicted, spec.quantile)),
        ("below", _is_below),
    ),
)
COUNT = Quantities(
    cards=(DEVIANCE, D2, MAE, RMSE),
    compared_by=DEVIANCE,
    selected_by="deviance",
    noise="count",
    losses=(("deviance", _count_deviance),),
)
AMOUNT = replace(COUNT, noise="gamma", losses=(("deviance", _gamma_deviance),))


def regression_metrics(truth: Truth, predicted: Floats) -> Metrics:
    return QUANTITY.measure(truth, predicted, Identity(), Spec(target=""))
