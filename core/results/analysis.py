"""The stages of an analysis, in order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from os import PathLike

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sample_of, unrolled
from ..data.files.reader import Precedent, precedent_of
from ..data.frames import table_from_frame
from ..data.table import Table
from ..design.derived import lineage
from ..design.encoding import Encoding
from ..design.gaps import gap_decision, gaps_in
from ..design.learning import Remember, forget
from ..design.problem import Problem, pose, pose_further, question, settle
from ..design.split import PARTS, Part, Parts
from ..design.subjects import subject_decision
from ..design.target import outcome_of
from ..lazy import lazy
from ..models.families.family import Outcome, Task
from ..models.outcomes.metrics import Metrics, Truth, regression_metrics
from ..models.solvers.fit import Fit
from ..models.solvers.moments import Spread, spread_of
from ..notes import Fix, InputError, Note
from ..progress import report
from ..spec import Spec, View
from ..words import listed, number, quoted
from .inference.contrasts import Contrasts
from .inference.counts import count_notes
from .inference.effects import marginal_effects, training_sample
from .inference.intervals import Conformal, MeanInterval, Misses, calibrate
from .inference.remarks import fit_notes
from .inference.reporting import Reporting
from .inference.sandwich import with_errors
from .inference.separability import perceptron_ending
from .inference.terms import term_table
from .inference.tests import Test, Tester
from .predict.imputation_error import doubts_of, new_group_doubt
from .predict.new_rows import Input, completed, describe_inputs
from .predict.predictor import Output, Predictor
from .training import Trained, response, task_for, train, train_each

MOST_CASES = 50_000


def analyse(table: "Table | pd.DataFrame", spec: Spec, remember: Remember = forget) -> "Analysis":
    """Splits the rows, learns from the training rows, and scores the validation rows.

    `remember` may cache the stages that do not depend on the chosen features.
    """
    report("Fitting")
    table = table if isinstance(table, Table) else table_from_frame(table)
    refuse_idle_choices(spec)
    spec = settle(table, spec)
    asked = (table.digest, question(spec))
    problem = remember(asked, lambda: pose(table, spec))
    problems = [problem, *(pose_further(table, spec, name) for name in spec.also)]
    problems = [problem.for_features(spec) for problem in problems]
    complete_in = frozenset(problems[0].gaps.by_column if len(problems[0].incomplete) else ())
    models = _train_all(problems, spec, lambda key, work: remember((asked, complete_in, key), work))
    first, *further = (
        Analysis(
            own, problem, model, model.scores(problem.table, problem.parts.validation), precedent_of(table)
        )
        for own, problem, model in zip(
            [spec, *map(spec.for_target, spec.also)], problems, models, strict=True
        )
    )
    return replace(first, also=tuple(further))


def refuse_idle_choices(spec: Spec) -> None:
    """Nobody should believe that a choice took effect when it did not."""
    if idle := spec.idle_choices():
        raise InputError(
            f"{listed(idle)} would have no effect with the model {spec.model} as given.",
            Fix("Leave it unset", Spec.without_idle),
        )
    if spec.cluster and spec.view.errors not in ("auto", "classical"):
        raise InputError(f"Errors are either clustered or {spec.view.errors}. Choose one.")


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

    @lazy
    def statistics(self) -> dict[str, float]:
        """With a log target they describe the log."""
        found, spec = dict(self.model.fit.statistics), self.spec
        if spec.is_binomial:  # they would count single trials, and so match no other program's
            found = {key: value for key, value in found.items() if key not in ("aic", "bic")}
        if "f" in found and spec.has_robust_tests:
            overall = self._tester.joint(spec.explanatory)
            found |= {"f": overall.statistic, "f_p_value": overall.p_value}
        if joint := self.joint:
            found |= {
                "joint_statistic": joint.statistic,
                "joint_df": joint.df,
                "joint_p_value": joint.p_value,
            }
        return found | ({"clusters": self.inferred.residual_df + 1} if self.is_clustered else {})

    @property
    def is_clustered(self) -> bool:
        return self.spec.errors == "clustered" and self.model.fit.covariance is not None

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

    def origins(self, part: Part) -> Ints:
        """The positions of `rows` in the file. They differ where a row's cases were divided."""
        return self.table.origins(self.rows(part))

    def size(self, part: Part) -> int:
        """How many rows the part has. Of a table on a cluster, `rows` has only a sample of them."""
        return self.problem.size(self.rows(part))

    def actual(self, part: Part) -> Floats:
        return self.problem.target.values.take(self.rows(part))

    def cases(self, part: Part) -> Ints:
        """Positions among `rows`, shuffled, and each as often as it counts. For curves and bins of rates."""
        weights, rows = self.truth(part).weights, len(self.rows(part))
        if weights is not None and rows:
            is_counted = self.spec.is_binomial or self.spec.weights is None
            many = max(rows, int(min(weights.sum(), MOST_CASES)) * is_counted)
            ends = np.cumsum(weights) * many / weights.sum()
            return np.random.RandomState(0).permutation(np.searchsorted(ends, np.arange(many) + 0.5))
        return np.random.RandomState(0).permutation(rows)

    def truth(self, part: Part) -> Truth:
        return self.problem.truth(self.rows(part))

    def scores(self, part: Part) -> Floats:
        if part == "test":
            return self.model.scores(self.table, self.rows(part))
        return self.model.fitted if part == "train" else self._held_out

    def predicted(self, part: Part) -> Floats:
        """In the target's units, or as class numbers."""
        return self.model.link.predict(self.scores(part), self.spec.view.threshold)

    def residuals(self, part: Part) -> Floats:
        """On the scale that the model was fitted on. A held-out value with no logarithm misses by −∞.

        A count's is Pearson's: its miss, over the root of its mean.
        """
        return self._residuals(self.actual(part), self.scores(part))

    def _residuals(self, actual: Floats, scores: Floats) -> Floats:
        link = self.model.link
        if self.spec.family.scoring.noise == "count":
            return (actual - link.back(scores)) / np.sqrt(np.maximum(link.back(scores), 1e-300))
        with np.errstate(divide="ignore"):
            return (np.log(np.maximum(actual, 0)) if link.is_log else actual) - scores

    def weighted_residuals(self, part: Part) -> Floats:
        """These should have equal variance."""
        precision = self.problem.roles[self.rows(part)].precision
        return self.residuals(part) if precision is None else self.residuals(part) * np.sqrt(precision)

    def task(self) -> Task:
        """The training rows that are at hand, with every dummy written out."""
        return task_for(self.problem, self.spec, self.rows("train"), self.model.encoding)

    def summed_task(self, encoding: Encoding | None = None) -> Task:
        """All the training rows, as the family was given them. They may be fit only to be summed over."""
        return task_for(
            self.problem, self.spec, self.rows("train"), encoding or self.model.encoding, compact=True
        )

    def with_model(self, spec: Spec, problem: Problem, model: Trained) -> "Analysis":
        """Another fit to rows of the same table. It has no held-out scores."""
        return Analysis(spec, problem, model, model.fitted[:0], self._precedent)

    def training_data(self) -> tuple[Floats, Floats]:
        """The matrix X, with a column per term but the intercept, and the y that the model was fitted to."""
        whole = task_for(self.problem, self.spec, self.rows("train"), self.reporting.encoding).rows.whole()
        return whole.X, whole.y

    def training_column(self, name: str) -> Floats:
        """Its numbers, or the positions of its levels, for the rows of `training_data`."""
        return self.table[name].numbers(self.rows("train"))

    def training_clusters(self) -> Ints:
        """A number for each cluster, for the rows of `training_data`."""
        return np.asarray(self.problem.roles[self.rows("train")].groups)

    def metrics(self, part: Part) -> Metrics:
        if not len(self.rows(part)):
            raise InputError(f"There are no {part} rows to score.")
        return self.spec.family.scoring.measure(
            self.truth(part), self.scores(part), self.model.link, self.spec
        )

    @property
    def fitted_r2(self) -> float:
        """Of the training rows, on the scale that the model was fitted on."""
        fitted_to = replace(self.truth("train"), actual=response(self.problem, self.spec, self.rows("train")))
        return regression_metrics(fitted_to, self.scores("train"))["r2"]

    def baseline(self, part: Part) -> Metrics:
        """The scores of predicting the training mean, rate or quantile, or the commonest training class."""
        return self.spec.family.scoring.baseline(self.truth(part), self.truth("train"), self.spec)

    @lazy
    def inferred(self) -> Fit:
        """The fit, with the chosen standard errors."""
        errors = self.spec.errors
        return (
            self.model.fit
            if errors == "classical"
            else with_errors(self.model.fit, self.summed_task().rows, errors)
        )

    @lazy
    def reporting(self) -> Reporting:
        centred = self.spec.centred or not self.spec.has_centring
        return Reporting.of(self.model.fit, self.model.encoding, self.model.classes, centred)

    @lazy
    def spread(self) -> Spread:
        """Of the fitted terms, over the training rows."""
        return spread_of(self.summed_task().rows)

    @lazy
    def target_sd(self) -> float:
        """Of what the model is fitted to, over the training rows."""
        return float(spread_of(self.summed_task().rows.without_X(), lambda block: block.y).sd)

    @lazy
    def terms(self) -> pd.DataFrame:
        # A standardised effect is per SD of the term and, if the score is the quantity, in SDs of that.
        unit = 1 if self.model.classes or self.model.link.ratio else self.target_sd
        is_as_fitted = self.reporting.spill is None
        spread = self.spread if is_as_fitted else spread_of(self.summed_task(self.reporting.encoding).rows)
        return term_table(self.inferred, self.reporting, self.model.classes, spread.sd / unit)

    @property
    def _tester(self) -> Tester:
        return Tester(
            self.inferred, self.model.encoding, self.summed_task().rows, self.spec, self._refitted_tester
        )

    def _refitted_tester(self, encoding: Encoding) -> Tester:
        task = self.summed_task(encoding)
        fit = with_errors(self.spec.family.fit(task), task.rows, self.spec.errors)
        return Tester(fit, encoding, task.rows, self.spec, self._refitted_tester)

    @lazy
    def anova(self) -> pd.DataFrame:
        return self._tester.anova()

    @lazy
    def joint(self) -> Test | None:
        features = self.spec.view.joint
        if strangers := [name for name in features if name not in self.spec.explanatory]:
            fix = Fix("Drop the joint test", lambda spec: spec.with_view(joint=()))
            raise InputError(f"Only features can be tested, and {quoted(strangers[0])} is not one.", fix)
        return self._tester.joint(features) if features and self.inferred.covariance else None

    @lazy
    def effects(self) -> pd.DataFrame:
        """Average marginal effects."""
        model = self.model
        most = training_sample(model.fit, model.encoding, len(model.classes))
        rows = self.rows("train")[sample_of(len(self.rows("train")), most)]
        columns = (self.table[own.name] for own in self.inputs)
        table = Table({own.name: replace(own, values=own.values[rows], odd=None) for own in columns})
        contrasts = Contrasts(model.encoding, table, self.spec, partial(completed, inputs=self.inputs))
        return marginal_effects(self.inferred, contrasts, self.task().rows.sample(most), model.classes)

    @lazy
    def notes(self) -> tuple[Note, ...]:
        spec = self.spec
        notes = [*gap_decision(self.problem.gaps, self.size("train")), *subject_decision(spec)]
        used = lineage(spec, spec.columns) | {None}
        notes += [note if note.column in used else replace(note, decision=False) for note in self.table.notes]
        notes += [*self.problem.notes, *self._filling_notes()]
        notes += fit_notes(
            self.inferred if self.is_clustered else self.model.fit, self.reporting.encoding, spec
        )
        notes += [self.ending] if self.model.fit.runs else []
        if not spec.classifies and (self.actual("train").min() <= 1 or spec.family.scoring.noise == "count"):
            notes += count_notes(
                self.model.fit,
                spec,
                self.outcome,
                self.truth("train"),
                self.predicted("train"),
                self.share_at_hand,
            )
        return tuple(notes)

    @lazy
    def ending(self) -> Note:
        """Of a perceptron."""
        return perceptron_ending(self.model.fit, self.task().rows, self.spec, self.model.classes)

    def _filling_notes(self) -> list[Note]:
        return self.model.notes_on(self.table, np.concatenate([self.rows(part) for part in self.open_parts]))

    @property
    def share_at_hand(self) -> float:
        """The share of the training rows that `rows` has."""
        return 1.0

    @lazy
    def outcome(self) -> Outcome:
        """Of the training rows."""
        return outcome_of(self.problem.target.column, self.rows("train"))

    @property
    def mean_precision(self) -> float:
        precision = self.problem.roles[self.rows("train")].precision
        return 1.0 if precision is None else float(precision.mean())

    @lazy
    def output(self) -> Output:
        spec, interval = self.spec, None
        if spec.takes("level"):
            interval = calibrate(
                spec, self.model.fit, self._misses("train"), self._misses("validation"), self.mean_precision
            )
        of_mean = MeanInterval.of(self.inferred, spec.view.level) if spec.view.mean_interval else None
        is_doubted = spec.view.widen_for_gaps or interval is None
        trained = self.rows("train")[self.model.is_finite]
        doubts = doubts_of(self.model, self.table, trained, spec.view.level) if is_doubted else ()
        if groups := self.model.groups:
            doubts += (new_group_doubt(groups, self.statistics["group_sd"], spec.view.level),)
        never_negative = bool(interval and self.outcome.lowest >= 0)
        view = spec.view
        return Output(
            spec.target,
            self.unit,
            self.model,
            view.threshold,
            view.level,
            interval,
            of_mean,
            doubts,
            never_negative,
        )

    def _misses(self, part: Part) -> Misses:
        """As they would be if the model knew each row's values and group. Doubts add the rest."""
        rows, model = self.rows(part), self.model
        scores = self.scores(part) - model.smearing_of(self.table, rows)
        residuals = self._residuals(self.actual(part), scores)
        if model.groups:
            within = np.sqrt(1 - model.fit.statistics["intraclass"])
            residuals = residuals * np.where(model.groups.unseen(self.table, rows), within, 1)
        frequency = self.problem.roles[rows].frequency
        cases = np.arange(len(rows)) if frequency is None or not len(rows) else unrolled(frequency, 1_000_000)
        complete = gaps_in(self.table, self.spec, rows)[1][cases]
        return Misses(scores[cases], residuals[cases]).like_training(complete, self.problem.gaps)

    @lazy
    def inputs(self) -> tuple[Input, ...]:
        return describe_inputs(self.table, self.spec, self.rows("train"))

    @lazy
    def predictor(self) -> Predictor:
        return Predictor(self.inputs, self._precedent, tuple(own.output for own in self.every_target))

    def refitted(self) -> Predictor:
        """The same model, learnt from the rows of every part. No score of it would be honest."""
        first, *further = (own._on_every_row() for own in self.every_target)
        outputs = (
            # No rows are left to calibrate on, and the old width is, if anything, a little too wide.
            replace(new.output, interval=old.output.interval)
            if isinstance(old.output.interval, Conformal)
            else new.output
            for old, new in zip(self.every_target, (first, *further), strict=True)
        )
        return Predictor(first.inputs, self._precedent, tuple(outputs))

    def _on_every_row(self) -> "Analysis":
        problem = self.problem.for_any_features()
        rows = np.sort(np.concatenate([problem.parts[part] for part in PARTS]))
        spec = self.spec.but(alpha=self.alpha if self.spec.takes("alpha") else None)
        problem = replace(problem, parts=Parts(rows, rows[:0], rows[:0])).for_features(spec)
        return self.with_model(spec, problem, train(problem, spec, problem.parts.train))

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
            sizes = ", ".join(f"{own.size(part):,} {part}" for part in PARTS)
            yield f"{own.spec.family.title}, predicting {own.spec.modelled}. Rows: {sizes}."
            yield pd.DataFrame({part: own.metrics(part) for part in own.open_parts}).T.dropna(
                axis=1, how="all"
            )
            terms = own.terms.set_index(["class", "term"] if "class" in own.terms else "term")
            yield terms.replace("", np.nan).dropna(axis=1, how="all")
            yield from (f"Warning: {note.message}" for note in own.notes if note.warning)
