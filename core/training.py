"""From rows of a table to a model that can score any other rows."""

from dataclasses import asdict, dataclass

import numpy as np

from .arrays import Floats, Ints, row_blocks
from .data.encoding import Encoding, Remember, forget, learn_encoding
from .data.problem import Problem
from .data.split import make_folds
from .data.table import Table
from .models.least_squares import LeastSquaresFit, fit_least_squares
from .models.logistic import LogisticFit, fit_logistic, probabilities
from .models.penalised import PenalisedFit, PenaltyPath, fit_penalised, penalty_path
from .models.perceptron import PerceptronFit, fit_perceptron
from .notes import Fix, InputError
from .settings import settings
from .spec import Spec
from .words import quoted

Fit = LeastSquaresFit | PenalisedFit | LogisticFit | PerceptronFit
GENTLE_PENALTY = 0.001
# An iterative fit may touch this many times the largest matrix allowed: a minute or so.
MOST_PASSES = 200


@dataclass(frozen=True, eq=False)
class Model:
    """A score is the linear part: the prediction, its log, the log odds or the perceptron's w·x."""

    encoding: Encoding
    fit: Fit
    classes: tuple[str, ...]
    smearing: float | None  # with a log target: the mean of exp(residual), which undoes exp's downward bias
    path: PenaltyPath | None  # if the penalty was chosen by cross-validation

    @property
    def has_probabilities(self) -> bool:
        return isinstance(self.fit, LogisticFit)

    def scores(self, table: Table, rows: Ints) -> Floats:
        blocks = row_blocks(max(len(rows), 1), len(self.encoding.terms), cells=4_000_000)
        return np.concatenate([self.fit.scores(self.encoding.matrix(table, rows[block])) for block in blocks])

    def in_units(self, scores: Floats) -> Floats:
        return scores if self.smearing is None else self.back(scores) * self.smearing

    def back(self, values: Floats) -> Floats:
        """Undoes the log alone, which is right for the ends of an interval."""
        return values if self.smearing is None else np.exp(np.minimum(values, 300))

    def cut(self, threshold: float) -> float:
        """The score above which a row is positive."""
        return (
            self.fit.tau
            if isinstance(self.fit, PerceptronFit)
            else float(np.log(threshold / (1 - threshold)))
        )

    def decide(self, scores: Floats, threshold: float) -> Ints:
        return np.asarray(
            scores > self.cut(threshold) if scores.ndim == 1 else scores.argmax(axis=1), dtype=int
        )

    def probabilities(self, scores: Floats) -> Floats | None:
        return probabilities(scores) if self.has_probabilities else None


def response(problem: Problem, spec: Spec, rows: Ints) -> Floats:
    """What the model is fitted to: the target, its log, or its class numbers."""
    y = problem.target.values[rows]
    if not spec.fits_log:
        return y
    if (y <= 0).any():
        raise InputError(
            f"{quoted(spec.target)} has values of zero or less, so it has no logarithm.",
            Fix("Use it without the log", lambda spec: spec.but(log_target=False)),
        )
    return np.log(y)


def l1_share(spec: Spec) -> float:
    return {"lasso": 1.0, "elastic-net": spec.l1_ratio}.get(spec.model, 0.0)


def with_penalty(spec: Spec) -> Spec:
    return spec.but(model="logistic", alpha=GENTLE_PENALTY) if spec.classifies else spec.with_model("ridge")


def train(problem: Problem, spec: Spec, rows: Ints, remember: Remember = forget) -> tuple[Model, Floats]:
    """The model, and its scores for the rows that it learnt from."""
    encoding = learn_encoding(problem.table, rows, spec, remember)
    _require_feasible(spec, len(rows), len(encoding.terms), len(problem.target.classes))
    X, y = encoding.matrix(problem.table, rows), response(problem, spec, rows)
    if spec.classifies and len(np.unique(y)) < len(problem.target.classes):
        raise InputError(
            "A class is too rare to appear in every set of training rows. Leave it out or merge it."
        )
    fit, path = _fit(X, y, spec, encoding, problem, rows)
    scores = fit.scores(X)
    smearing = float(np.exp(y - scores).mean()) if spec.fits_log else None
    return Model(encoding, fit, problem.target.classes, smearing, path), scores


def tune(X: Floats, y: Floats, spec: Spec, encoding: Encoding, problem: Problem, rows: Ints) -> PenaltyPath:
    folds = make_folds(problem.table, rows, spec.split, spec.folds)
    return penalty_path(X, y, l1_share(spec), folds, spec.intercept, encoding.scales(X))


def _fit(
    X: Floats, y: Floats, spec: Spec, encoding: Encoding, problem: Problem, rows: Ints
) -> tuple[Fit, PenaltyPath | None]:
    if spec.model == "perceptron":
        rule = asdict(spec.perceptron)
        return fit_perceptron(X, y, intercept=rule.pop("bias"), seed=spec.split.seed, **rule), None
    scales = encoding.scales(X) if spec.penalised else None
    if spec.model == "logistic":
        return fit_logistic(X, y, spec.alpha or 0.0, intercept=spec.intercept, scales=scales), None
    if not spec.penalised:
        return fit_least_squares(X, y, spec.intercept), None
    if spec.alpha is not None:
        return fit_penalised(X, y, spec.alpha, l1_share(spec), spec.intercept, scales), None
    path = tune(X, y, spec, encoding, problem, rows)
    return fit_penalised(X, y, path.best, l1_share(spec), spec.intercept, scales), path


def _require_feasible(spec: Spec, rows: int, terms: int, classes: int) -> None:
    limits, scores = settings(), max(classes - 1, 1)
    if spec.model == "perceptron":
        if spec.perceptron.max_epochs * rows * terms * scores > MOST_PASSES * limits.max_cells:
            raise InputError("That many epochs over a table this large is past the limit. Use fewer epochs.")
    elif not spec.penalised and terms + spec.intercept > rows:
        cure = "a penalty, as in ridge regression" if spec.classifies else "ridge regression"
        raise InputError(
            f"There are more terms ({terms + spec.intercept:,}) than training rows ({rows:,}), "
            "so no one fit is "
            f"best. Use fewer features, or {cure}, which copes with that.",
            Fix("Add a penalty" if spec.classifies else "Use ridge", with_penalty),
        )
    elif terms * scores > limits.max_terms or rows * terms * scores**2 > 4 * limits.max_cells:
        raise InputError(
            f"{classes} classes with {terms:,} terms each is past the limit. Use fewer of either."
        )
