"""The stages of an analysis, in order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from os import PathLike

import numpy as np
import pandas as pd

from .arrays import Floats, Ints
from .design.learning import Remember, forget
from .design.notes import encoding_notes
from .design.problem import Problem, pose, pose_further, question, settle
from .design.split import PARTS, Part
from .families.family import Task
from .families.scores import Metrics
from .inference.intervals import Misses, calibrate
from .inference.remarks import fit_notes
from .inference.sandwich import hc3
from .inference.terms import term_table
from .lazy import lazy
from .notes import Fix, InputError, Note
from .predict.new_rows import describe_input
from .predict.predictor import Output, Predictor
from .progress import report
from .reading.files.reader import Precedent, precedent_of
from .reading.frames import table_from_frame
from .reading.table import Table
from .solvers.moments import spread_of
from .spec import Spec, View
from .training import Trained, task_for, train, train_each
from .words import listed, number


def analyse(table: "Table | pd.DataFrame", spec: Spec, remember: Remember = forget) -> "Analysis":
    """Splits the rows, learns from the training rows, and scores the validation rows.

    `remember` may cache the stages that do not depend on the chosen features.
    """
    report("Fitting")
    table = table if isinstance(table, Table) else table_from_frame(table)
    _refuse_idle_choices(spec)
    spec = settle(table, spec)
    asked = (table.digest, question(spec))
    problem = remember(asked, lambda: pose(table, spec))
    problems = [problem, *(pose_further(table, spec, name) for name in spec.also)]
    models = _train_all(problems, spec, lambda key, work: remember((asked, key), work))
    first, *further = (
        Analysis(
            own, problem, model, model.scores(problem.table, problem.parts.validation), precedent_of(table)
        )
        for own, problem, model in zip(
            [spec, *map(spec.for_target, spec.also)], problems, models, strict=True
        )
    )
    return replace(first, also=tuple(further))


def _refuse_idle_choices(spec: Spec) -> None:
    """Nobody should believe that a choice took effect when it did not."""
    if idle := spec.idle_choices():
        raise InputError(
            f"{listed(idle)} would have no effect with the model {spec.model} as given.",
            Fix("Leave it unset", Spec.without_idle),
        )


def _train_all(problems: list[Problem], spec: Spec, remember: Remember) -> list[Trained]:
    """A target with gaps of its own has other training rows, and is fitted apart."""
    rows = problems[0].parts.train
    alike = [problem for problem in problems if np.array_equal(problem.parts.train, rows)]
    models = dict(zip(alike, train_each(alike, spec, rows, remember), strict=True))
    return [models.get(problem) or train(problem, spec, problem.parts.train) for problem in problems]


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A fitted model with its results. The test rows are scored only when asked for.

    `also` has an analysis of each further target.
    """

    spec: Spec
    problem: Problem
    model: Trained
    _held_out: Floats
    _precedent: Precedent
    also: tuple["Analysis", ...] = ()

    def viewed(self, view: View) -> "Analysis":
        """The same fit, shown another way."""
        if view == self.spec.view:
            return self
        return replace(self, spec=self.spec.but(view=view), also=tuple(own.viewed(view) for own in self.also))

    @property
    def every_target(self) -> tuple["Analysis", ...]:
        return (self, *self.also)

    @property
    def table(self) -> Table:
        return self.problem.table

    @property
    def unit(self) -> str:
        return self.problem.target.column.unit

    @property
    def alpha(self) -> float | None:
        return self.model.fit.penalty.alpha if self.model.fit.penalty else self.spec.alpha

    @property
    def statistics(self) -> dict[str, float]:
        """With a log target they describe the log."""
        return dict(self.model.fit.statistics)

    @property
    def open_parts(self) -> tuple[Part, ...]:
        """The parts that have rows and may be shown."""
        return tuple(p for p in PARTS if len(self.rows(p)) and (p != "test" or self.spec.view.reveal_test))

    @property
    def lead(self) -> Part:
        """The most honest part that may be shown. Cards, sentences and charts of one part are about it."""
        return self.open_parts[-1]

    @property
    def judged_on(self) -> Part:
        """The part that may guide a choice."""
        return "validation" if len(self.rows("validation")) else "train"

    def rows(self, part: Part) -> Ints:
        return self.problem.parts[part]

    def actual(self, part: Part) -> Floats:
        return self.problem.target.values[self.rows(part)]

    def scores(self, part: Part) -> Floats:
        if part == "test":
            return self.model.scores(self.table, self.rows(part))
        return self.model.fitted if part == "train" else self._held_out

    def predicted(self, part: Part) -> Floats:
        """In the target's units, or as class numbers."""
        return self.model.link.predict(self.scores(part), self.spec.view.threshold)

    def residuals(self, part: Part) -> Floats:
        """On the scale that the model was fitted on. A held-out value with no logarithm misses by −∞."""
        if not self.spec.log_target:
            return self.actual(part) - self.scores(part)
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(self.actual(part), 0)) - self.scores(part)

    def task(self) -> Task:
        """What the family was given."""
        return task_for(self.problem, self.spec, self.rows("train"), self.model.encoding)

    def training_data(self) -> tuple[Floats, Floats]:
        """The matrix X, with a column per term but the intercept, and the y that the model was fitted to."""
        whole = self.task().rows.whole()
        return whole.X, whole.y

    def metrics(self, part: Part) -> Metrics:
        if not len(self.rows(part)):
            raise InputError(f"There are no {part} rows to score.")
        measure = self.spec.family.scoring.measure
        return measure(self.actual(part), self.scores(part), self.model.link, self.spec.view.threshold)

    def baseline(self, part: Part) -> Metrics:
        """The scores of predicting the training mean, or the commonest training class."""
        return self.spec.family.scoring.baseline(self.actual(part), self.actual("train"))

    @lazy
    def terms(self) -> pd.DataFrame:
        fit, rows = self.model.fit, self.task().rows
        if self.spec.view.robust and fit.covariance:
            fit = replace(fit, covariance=hc3(fit, fit.covariance, rows))
        # A standardised effect is per SD of the term, and for a quantity in SDs of the target.
        spreads = spread_of(rows).sd / (1 if self.model.classes else rows.y.std())
        return term_table(fit, self.model.encoding.names, self.model.classes, spreads)

    @lazy
    def notes(self) -> tuple[Note, ...]:
        rows = np.concatenate([self.rows(part) for part in self.open_parts])
        encoded = encoding_notes(self.model.encoding, self.table, rows)
        about_the_fit = fit_notes(self.model.fit, self.model.encoding, self.spec)
        return (*self.table.notes, *self.problem.notes, *encoded, *about_the_fit)

    @lazy
    def output(self) -> Output:
        interval = None
        if self.spec.takes("level"):
            trained, held = (Misses(self.scores(part), np.abs(self.residuals(part))) for part in PARTS[:2])
            interval = calibrate(self.spec, self.model.fit, trained, held)
        return Output(self.spec.target, self.model, self.spec.view.threshold, interval)

    @lazy
    def predictor(self) -> Predictor:
        spec, trained = self.spec, self.rows("train")
        inputs = tuple(
            describe_input(
                self.table[name], trained, spec.shape(name).clip, not self.table.credit, spec.kind_of(name)
            )
            for name in spec.inputs
        )
        return Predictor(inputs, self._precedent, tuple(own.output for own in self.every_target))

    def predict(self, data: "pd.DataFrame | str | PathLike[str]") -> pd.DataFrame:
        return self.predictor.predict(data)

    def __repr__(self) -> str:
        return "\n\n".join(
            part if isinstance(part, str) else part.to_string(float_format=number, na_rep="")
            for part in self._shown()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<p><b>{escape(part)}</b></p>"
            if isinstance(part, str)
            else part.to_html(float_format=number, na_rep="")
            for part in self._shown()
        )

    def _shown(self) -> Iterator["str | pd.DataFrame"]:
        for own in self.every_target:
            sizes = ", ".join(f"{len(own.rows(part)):,} {part}" for part in PARTS)
            yield f"{own.spec.family.title}, predicting {own.spec.modelled}. Rows: {sizes}."
            yield pd.DataFrame({part: own.metrics(part) for part in own.open_parts}).T.dropna(
                axis=1, how="all"
            )
            terms = own.terms.set_index(["class", "term"] if "class" in own.terms else "term")
            yield terms.replace("", np.nan).dropna(axis=1, how="all")
            yield from (f"Warning: {note.message}" for note in own.notes if note.warning)
