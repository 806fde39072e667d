"""Some rows of a problem, beside what a model makes of them."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..design.gaps import gaps_in
from ..design.problem import Problem
from ..expressions.evaluator import Evaluator
from ..lazy import lazy
from ..models.families.errors import is_binomial
from ..models.families.registry import outcome_of
from ..models.outcomes.outcome import Context, Tally, Truth
from ..spec import Spec
from .predict.intervals import CalibrationRows
from .training import Trained

MOST_CASES = 50_000


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """`known` is their linear predictor, if that has been worked out already."""

    problem: Problem
    model: Trained
    spec: Spec
    rows: Ints
    known: Floats | None = None

    @lazy
    def eta(self) -> Floats:
        return (
            self.model.decision_function(self.problem.table, self.rows) if self.known is None else self.known
        )

    @property
    def origins(self) -> Ints:
        """Return their positions in the file, which differ from `rows` where a row's cases were divided."""
        return self.problem.table.origins(self.rows)

    @property
    def actual(self) -> Floats:
        return self.problem.target.values.take(self.rows)

    @property
    def truth(self) -> Truth:
        return self.problem.truth(self.rows)

    @property
    def predicted(self) -> Floats:
        """Return values in the target's units, or class numbers."""
        return self.model.link.predict(self.eta, self.spec.view.threshold)

    @property
    def residuals(self) -> Floats:
        """Return them on the fit's scale: Pearson's for a count, and −∞ where there is no logarithm."""
        link = self.model.link
        if outcome_of(self.spec).noise == "count":
            return np.asarray((self.actual - (mean := link.inverse(self.eta))) / np.sqrt(mean))
        return np.asarray(link.link(np.maximum(self.actual, 0)) if link.is_log else self.actual) - self.eta

    @property
    def weighted_residuals(self) -> Floats:
        """Return residuals that should have equal variance."""
        precision = self.problem.roles[self.rows].precision
        return self.residuals if precision is None else self.residuals * np.sqrt(precision)

    @property
    def cases(self) -> Ints:
        """Return positions among `rows`, shuffled, and each as often as it counts."""
        weights, rows = self.truth.weights, len(self.rows)
        if weights is not None and rows:
            is_counted = is_binomial(self.spec) or self.spec.weights is None
            many = max(rows, int(min(weights.sum(), MOST_CASES)) * is_counted)
            ends = np.cumsum(weights) * many / weights.sum()
            return np.random.RandomState(0).permutation(np.searchsorted(ends, np.arange(many) + 0.5))
        return np.random.RandomState(0).permutation(rows)

    def tally(self, context: Context) -> Tally:
        return outcome_of(self.spec).tally(self.truth, self.eta, self.model.link, self.spec, context)

    def calibration_rows(self, chosen: Ints) -> CalibrationRows:
        """Return the residuals of some rows, as they would be if the model knew each one's group."""
        rows, model = self.rows[chosen], self.model
        evaluate = Evaluator(self.problem.table, rows)
        some = replace(self, rows=rows, known=model.middle(self.eta[chosen], evaluate))
        residuals = some.residuals
        if model.groups:
            residuals *= np.sqrt(1 - model.fit.statistics["intraclass"] * evaluate(model.groups.unseen))
        return CalibrationRows(some.eta, residuals, gaps_in(self.problem.table, self.spec, rows)[1])
