"""The stages of an analysis of a table in pieces, in order."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..data.files.reader import precedent_of
from ..data.spellings import usual_spellings
from ..design.encoders import MISSING_LEVEL, Category, Quantity
from ..design.encoding import Encoding
from ..design.gaps import wants_complete_rows
from ..design.notes import gap_notes, unseen_notes
from ..design.problem import FEWEST_TRAINING_ROWS, Problem, lost_notes, split_notes
from ..design.redundancy import categories_first
from ..design.smoothing import prior_of
from ..design.split import PARTS, Part
from ..design.target import make_target, outcome_of
from ..lazy import lazy
from ..models.families.family import Outcome, Task
from ..models.links import Log
from ..models.outcomes.metrics import Metrics
from ..models.solvers.moments import Spread
from ..notes import InputError, Note
from ..results.analysis import Analysis, refuse_idle_choices
from ..results.inference.intervals import Misses
from ..results.predict.new_rows import Input, describe_inputs
from ..results.training import Trained, finished
from ..spec import Spec, Split
from ..words import quoted
from .dask_rows import ClusterRows, Recipe
from .defaults import settled, without_constants
from .learning import learn_on_cluster, span_of
from .plan import Question
from .scoring import Scored, score_parts
from .survey import Survey
from .whole import PartOfWhole


def analyse_whole(table: PartOfWhole, asked: Spec) -> "WholeAnalysis":
    """Three passes for least squares: a survey, the fit and the scores."""
    refuse_idle_choices(asked)
    spec, survey = _surveyed(table, settled(table, asked), asked.features is None)
    if table.whole.template.spellings is not None and (late := _respelt_later(survey, table)):
        table = table.spelt_as(late)
        spec, survey = _surveyed(table, settled(table, asked), asked.features is None)
    sample = table.with_rows(survey.drawn)
    survey = replace(survey, drawn=replace(survey.drawn, tables=[]))
    is_withheld = survey.gaps.treatment == "withheld"
    question = Question.of(survey, sample, spec.but(missing="fill") if is_withheld else spec)
    problem = _sample_problem(sample, survey, question)
    encoding = learn_on_cluster(sample.whole, survey, question, problem)
    model = _trained(_task(sample, survey, question, problem, encoding), problem, encoding)
    if reordered := categories_first(encoding, model.fit.redundant):
        model = _trained(_task(sample, survey, question, problem, reordered), problem, reordered)
    held_out = model.scores(problem.table, problem.parts.validation)
    also = tuple(analyse_whole(table, spec.for_target(name)) for name in spec.also)
    return WholeAnalysis(
        spec,
        problem,
        model,
        held_out,
        precedent_of(sample),
        also,
        sample=sample,
        survey=survey,
        question=question,
    )


def _surveyed(table: PartOfWhole, spec: Spec, drop_constants: bool) -> tuple[Spec, Survey]:
    """It takes a second pass only where gaps make the first one count the wrong training rows."""

    def survey_for(own: Spec) -> Survey:
        of_piece = partial(Survey.of, pieces=len(table.whole.pieces), spec=own)
        return table.whole.reduce("Surveying the table", of_piece)

    survey = survey_for(spec)
    chosen = without_constants(survey, spec) if drop_constants else spec
    if not survey.gaps.rows or not wants_complete_rows(spec):
        return chosen, survey
    if survey.gaps.rows <= survey.sizes[0] and survey.gaps.by_column.keys() <= set(chosen.explanatory):
        return chosen, replace(survey, gaps=replace(survey.gaps, treatment="dropped"))
    filled = survey_for(spec.but(missing="fill"))
    if drop_constants and (varying := without_constants(filled, spec)) != spec:
        return _surveyed(table, varying, False)
    return spec, replace(filled, gaps=replace(filled.gaps, treatment="withheld"))


def _sample_problem(sample: PartOfWhole, survey: Survey, question: Question) -> Problem:
    spec, problem = question.spec, question.posed(sample)
    if len(problem.parts.train) < FEWEST_TRAINING_ROWS:
        raise InputError(
            f"There are too few rows: {survey.sizes[0]:,} of {sample.whole.rows:,} train. Use fewer "
            "filters, or fit those rows in memory."
        )
    if not spec.classifies:
        make_target(problem.target.column, spec)  # which refuses categories
        if np.ptp(span_of(spec.target, survey, question)) == 0:
            raise InputError(f"The target {quoted(spec.target)} has the same value in every training row.")
    if spec.family.require:
        outcome = replace(outcome_of(problem.target.column), lowest=survey.lowest)
        spec.family.require(outcome, spec, len(question.classes))
    notes = (*lost_notes(survey.lost), *split_notes(problem.table, spec.split, survey.sizes))
    of_reading = (*sample.whole.notes, *survey.notes.said())
    return replace(problem, table=replace(problem.table, notes=of_reading), notes=notes, gaps=survey.gaps)


def _respelt_later(survey: Survey, table: PartOfWhole) -> dict[str, list[str]]:
    """The levels, commonest first, of columns in which only pieces after the first differ in spelling."""
    counts = {
        name: own.counts["all"]
        for name, own in survey.levels.items()
        if name in (table.whole.template.spellings or ())
    }
    levels = {
        name: own.sort_values(ascending=False, kind="stable").index.tolist() for name, own in counts.items()
    }
    return {name: own for name, own in levels.items() if usual_spellings(own)}


def _task(
    sample: PartOfWhole, survey: Survey, question: Question, problem: Problem, encoding: Encoding
) -> Task:
    spec, recipe = question.spec, Recipe(question, encoding)
    some, cases = recipe.rows(problem), float(sum(own[0] for own in survey.cases))
    assert some is not None
    rows = ClusterRows.like(some, sample.whole, recipe, int(survey.sizes[0]), cases)
    return Task(
        rows, spec, len(question.classes), encoding.unit_scale, list, partial(prior_of, encoding, spec)
    )


def _trained(task: Task, problem: Problem, encoding: Encoding) -> Trained:
    fit, train = task.spec.family.fit(task), problem.parts.train
    model = finished(fit, replace(task, rows=task.rows.sample(len(train))), problem, encoding, train)
    if not task.spec.log_target:
        return model
    total, mass = task.rows.reduce(
        lambda block: (block.weighted(np.exp(block.y - fit.scores_in(block))).sum(), block.mass)
    )
    return replace(model, fit=replace(fit, link=Log(smearing=float(total / mass))))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WholeAnalysis(Analysis):
    """Scores, coefficients and tests are of all the rows. Whatever has a value for each row is a sample's."""

    sample: PartOfWhole
    survey: Survey
    question: Question
    _known: dict[tuple[Part, float], Scored] = field(default_factory=dict)  # by part and threshold

    def size(self, part: Part) -> int:
        return int(self.survey.sizes[PARTS.index(part)])

    @property
    def share_at_hand(self) -> float:
        return len(self.rows("train")) / self.size("train")

    def summed_task(self, encoding: Encoding | None = None) -> Task:
        return _task(self.sample, self.survey, self.question, self.problem, encoding or self.model.encoding)

    def metrics(self, part: Part) -> Metrics:
        tally = self._scored(part).tally
        found: Metrics = (
            tally.metrics() if self.model.classes else tally.metrics(self.spec, of_baseline=False)
        )
        return found

    def baseline(self, part: Part) -> Metrics:
        tally = self._scored(part).tally
        found: Metrics = (
            tally.baseline(self._scored("train").tally.confusion.sum(axis=1), self.spec)
            if self.model.classes
            else tally.metrics(self.spec, of_baseline=True)
        )
        return found

    @lazy
    def spread(self) -> Spread:
        moments = self._scored("train").spreads[0]
        return Spread(moments.mean, np.sqrt(moments.covariance))

    @lazy
    def target_sd(self) -> float:
        return float(np.sqrt(self._scored("train").spreads[1].covariance))

    @lazy
    def outcome(self) -> Outcome:
        found = outcome_of(self.problem.target.column, self.rows("train"))
        return replace(found, lowest=span_of(self.spec.target, self.survey, self.question)[0])

    @property
    def mean_precision(self) -> float:
        return self.survey.precision / self.size("train")

    @lazy
    def inputs(self) -> tuple[Input, ...]:
        return tuple(
            replace(own, span=span_of(own.name, self.survey, self.question)) if own.span else own
            for own in describe_inputs(self.table, self.spec, self.rows("train"))
        )

    def _filling_notes(self) -> list[Note]:
        said = (
            f"Scores, coefficients and tests use all {self.sample.whole.rows:,} rows. "
            f"Effects, checks and charts use a random sample of {len(self.sample):,}."
        )
        notes, parts = [Note(said)] * (self.share_at_hand < 1), list(self.open_parts)
        for encoder in self.model.encoding.encoders:
            if isinstance(encoder, Quantity):
                gaps = self.survey.ranges[encoder.name].gaps[list(map(PARTS.index, parts))]
                notes += gap_notes(encoder, self.table[encoder.name], int(gaps.sum()))
            elif isinstance(encoder, Category):
                counts = self.survey.levels[encoder.name].counts
                unseen = counts.loc[counts["train"] == 0, parts].sum(axis=1)
                levels = [level or MISSING_LEVEL for level in unseen.index[unseen > 0]]
                notes += unseen_notes(encoder.name, levels, int(unseen.sum()))
        return notes

    def _misses(self, part: Part) -> Misses:
        if not self.size(part):
            return Misses(np.empty(0), np.empty(0))
        found = self._scored(part)
        scores = np.concatenate(found.scores)
        residuals = self._residuals(np.concatenate(found.actual), scores)
        return Misses(scores, residuals).like_training(np.concatenate(found.complete), self.problem.gaps)

    def _on_every_row(self) -> Analysis:
        alpha = self.alpha if self.spec.takes("alpha") else None
        return analyse_whole(self.sample, self.spec.but(split=Split(100, 0, 0), alpha=alpha, also=()))

    def _scored(self, part: Part) -> Scored:
        """One pass serves every part that may be shown."""
        if not self.size(part):
            raise InputError(f"There are no {part} rows to score.")
        threshold, rows = self.spec.view.threshold, self.summed_task().rows
        if (part, threshold) not in self._known:
            assert isinstance(rows, ClusterRows)
            wanted = [
                own for own in dict.fromkeys([part, *self.open_parts]) if (own, threshold) not in self._known
            ]
            for own, found in score_parts(rows, self.survey, self.model, self.spec, wanted).items():
                self._known[own, threshold] = found
        return self._known[part, threshold]
