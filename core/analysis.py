"""The stages of an analysis, in order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .arrays import Floats, Ints
from .data.encoding import Remember, encoding_notes, forget
from .data.problem import Problem, pose, question, settle
from .data.split import Part
from .data.table import Table
from .models.penalised import PenalisedFit
from .notes import InputError, Note
from .progress import report
from .spec import Spec, View
from .summary.metrics import Metrics, classification_metrics, majority_metrics, regression_metrics
from .summary.remarks import fit_notes
from .summary.terms import fit_statistics, term_table
from .training import Model, response, train


def analyse(table: Table, spec: Spec, remember: Remember = forget) -> "Analysis":
    """Splits the rows, learns the encoding and the model on the training rows, and scores the
    validation rows.

    `remember` may cache the stages that do not depend on the chosen features.
    """
    report("Fitting")
    spec = settle(table, spec)
    asked = (table.digest, question(spec))
    problem = remember(asked, lambda: pose(table, spec))
    model, fitted = train(problem, spec, problem.parts.train, lambda key, work: remember((asked, key), work))
    held_out = model.scores(problem.table, problem.parts.validation)
    return Analysis(spec, problem, model, {"train": fitted, "validation": held_out})


@dataclass(frozen=True, eq=False)
class Analysis:
    """A fitted model with its results. The test rows are scored only when asked for."""

    spec: Spec
    problem: Problem
    model: Model
    _scores: dict[Part, Floats]

    def viewed(self, view: View) -> "Analysis":
        """The same fit, shown another way."""
        return self if view == self.spec.view else replace(self, spec=self.spec.but(view=view))

    @property
    def table(self) -> Table:
        return self.problem.table

    @property
    def unit(self) -> str:
        return self.problem.target.column.unit

    @property
    def alpha(self) -> float | None:
        return self.model.fit.alpha if isinstance(self.model.fit, PenalisedFit) else self.spec.alpha

    @property
    def open_parts(self) -> tuple[Part, ...]:
        """The parts that have rows and may be shown."""
        parts: tuple[Part, ...] = (
            ("train", "validation", "test") if self.spec.view.reveal_test else ("train", "validation")
        )
        return tuple(part for part in parts if len(self.rows(part)))

    @property
    def judged_on(self) -> Part:
        return "validation" if len(self.rows("validation")) else "train"

    @property
    def lead(self) -> Part:
        """The most honest part that may be shown. Cards, sentences and charts of one part are about it."""
        return self.open_parts[-1]

    def rows(self, part: Part) -> Ints:
        return self.problem.parts[part]

    def actual(self, part: Part) -> Floats:
        return self.problem.target.values[self.rows(part)]

    def scores(self, part: Part) -> Floats:
        return self._scores[part] if part in self._scores else self.model.scores(self.table, self.rows(part))

    def predicted(self, part: Part) -> Floats:
        """In the target's units, or as class numbers."""
        if self.spec.classifies:
            return self.model.decide(self.scores(part), self.spec.view.threshold).astype(float)
        return self.model.in_units(self.scores(part))

    def residuals(self, part: Part) -> Floats:
        """On the scale that the model was fitted on. A held-out value with no logarithm misses by −∞."""
        if self.model.smearing is None:
            return self.actual(part) - self.scores(part)
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(self.actual(part), 0)) - self.scores(part)

    def training_data(self) -> tuple[Floats, Floats]:
        """The matrix X, with a column per term but the intercept, and the y that the model was fitted to."""
        rows = self.rows("train")
        return self.model.encoding.matrix(self.table, rows), response(self.problem, self.spec, rows)

    def metrics(self, part: Part) -> Metrics:
        if not len(self.rows(part)):
            raise InputError(f"There are no {part} rows to score.")
        if not self.spec.classifies:
            return regression_metrics(self.actual(part), self.predicted(part))
        scores = self.scores(part)
        decided = self.model.decide(scores, self.spec.view.threshold)
        return classification_metrics(
            self.actual(part).astype(int), decided, scores, self.model.probabilities(scores)
        )

    def baseline(self, part: Part) -> Metrics:
        """The scores of predicting the training mean, or the commonest training class."""
        if not self.spec.classifies:
            return regression_metrics(self.actual(part), float(self.actual("train").mean()))
        return majority_metrics(
            self.actual(part).astype(int), self.actual("train").astype(int), len(self.model.classes)
        )

    @cached_property
    def terms(self) -> pd.DataFrame:
        rule = self.spec.perceptron
        has_intercept = (
            rule.bias or rule.standardise if self.spec.model == "perceptron" else self.spec.intercept
        )
        return term_table(self.model, *self.training_data(), has_intercept, self.spec.view.robust)

    @property
    def statistics(self) -> dict[str, float]:
        y = response(self.problem, self.spec, self.rows("train"))
        found = fit_statistics(self.model, y, self.spec.intercept)
        # They count parameters, and a penalised weight is less than one.
        return {
            key: value for key, value in found.items() if not (self.spec.penalised and key in ("aic", "bic"))
        }

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        rows = np.concatenate([self.rows(part) for part in self.open_parts])
        encoded = encoding_notes(self.model.encoding, self.table, rows)
        return (*self.table.notes, *self.problem.notes, *encoded, *fit_notes(self.model, self.spec))
