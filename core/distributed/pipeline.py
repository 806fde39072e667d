"""The stages of an analysis of a table in pieces, in order."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.likely import as_meant
from ..data.spellings import usual_spellings
from ..design.derived import lineage
from ..design.encoding import Encoding
from ..design.gaps import wants_complete_rows
from ..design.panels import require_design
from ..design.problem import FEWEST_TRAINING_ROWS, Problem, lost_notes, split_notes
from ..design.redundancy import categories_first
from ..design.target import make_target, summarise_target
from ..models.families.registry import family_of
from ..notes import InputError
from ..results.analysis import Analysis, refuse_idle_choices
from ..results.training import Trained, finished
from ..spec import Spec
from ..words import quoted
from .defaults import settled, without_constants
from .learning import learn_distributed, span_of
from .plan import Plan
from .population import OnDask
from .survey import Survey
from .whole import PartOfWhole


def analyse_whole(table: PartOfWhole, asked: Spec) -> Analysis:
    """Least squares takes three passes: a survey, the fit and the metrics."""
    refuse_idle_choices(asked)
    spec, learnt = _learn(table, asked)
    also = tuple(analyse_whole(table, spec.for_target(name)) for name in spec.also)
    return replace(Analysis.of(spec, learnt, learnt[2].sample), also=also)


def _learn(table: PartOfWhole, asked: Spec) -> tuple[Spec, tuple[Problem, Trained, OnDask]]:
    spec, survey = _surveyed(table, settled(table, asked), asked.features is None)
    sample = table.with_rows(survey.drawn)
    spellings, codes = _respelt_later(survey, table), _coded_later(sample, spec)
    if spellings or codes:
        table = (table.spelt_as(spellings) if spellings else table).with_codes(codes)
        spec, survey = _surveyed(table, settled(table, asked), asked.features is None)
        sample = table.with_rows(survey.drawn)
    survey = replace(survey, drawn=replace(survey.drawn, tables=[]))
    is_withheld = survey.gaps.treatment == "withheld"
    plan = Plan.of(survey, sample, spec.but(missing="fill") if is_withheld else spec)
    problem = _sample_problem(sample, survey, plan)
    encoding = learn_distributed(sample, survey, plan, problem)
    population = OnDask(sample, survey, plan, problem, lambda other: _learn(sample, other)[1])
    model = _trained(population, encoding)
    if reordered := categories_first(encoding, model.fit.redundant):
        model = _trained(population, reordered)
    return spec, (problem, model, population)


def _surveyed(table: PartOfWhole, spec: Spec, drop_constants: bool) -> tuple[Spec, Survey]:
    """It takes a second pass only where gaps make the first one count the wrong training rows."""

    def survey_for(surveyed: Spec) -> Survey:
        of_piece = partial(Survey.of, pieces=len(table.whole.pieces), spec=surveyed)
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


def _sample_problem(sample: PartOfWhole, survey: Survey, plan: Plan) -> Problem:
    require_design(plan.spec)
    spec, problem = plan.spec, plan.prepare(sample)
    if len(problem.parts.train) < FEWEST_TRAINING_ROWS:
        raise InputError(
            f"There are too few rows: {survey.sizes[0]:,} of {sample.whole.rows:,} train. Use fewer "
            "filters, or fit those rows in memory."
        )
    if not plan.classes:
        make_target(problem.target.column, spec)  # which refuses categories
        if np.ptp(span_of(spec.target, survey, plan)) == 0:
            raise InputError(f"The target {quoted(spec.target)} has the same value in every training row.")
    if require := family_of(spec).require:
        outcome = replace(summarise_target(problem.target.column), lowest=survey.lowest)
        require(outcome, spec, len(plan.classes))
    notes = (*lost_notes(survey.lost), *split_notes(problem.table, spec.split, survey.sizes))
    of_reading = (*sample.whole.notes, *survey.notes.said())
    return replace(problem, table=replace(problem.table, notes=of_reading), notes=notes, gaps=survey.gaps)


def _coded_later(sample: PartOfWhole, spec: Spec) -> dict[str, tuple[float, ...]]:
    """Find the codes for no answer that the first rows lack, and a sample of all the pieces has."""
    used = () if sample.reading.keep_codes else lineage(spec, spec.columns) & sample.columns.keys()
    found = {name: as_meant(sample[name], None).missing_codes for name in used}
    return {name: codes for name, codes in found.items() if codes != sample[name].missing_codes}


def _respelt_later(survey: Survey, table: PartOfWhole) -> dict[str, list[str]]:
    """The levels, commonest first, of columns in which only pieces after the first differ in spelling."""
    counts = {
        name: found.counts["all"]
        for name, found in survey.levels.items()
        if name in (table.whole.template.spellings or ())
    }
    levels = {
        name: sizes.sort_values(ascending=False, kind="stable").index.tolist()
        for name, sizes in counts.items()
    }
    return {name: spellings for name, spellings in levels.items() if usual_spellings(spellings)}


def _trained(population: OnDask, encoding: Encoding) -> Trained:
    task, problem = population.task(population.plan.spec, encoding), population.problem
    return finished(family_of(task.spec).fit(task), task, problem, encoding, problem.parts.train)
