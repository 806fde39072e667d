"""From rows of a table to a model that can score any other rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Bools, Floats, Ints, sample_of, weighted_quantile
from ..data.column import Column
from ..data.table import Table
from ..design.encoders import Category, Encoder
from ..design.encoding import Encoding
from ..design.gaps import gaps_in
from ..design.imputation import Donors, filled, imputations, random_donors
from ..design.learning import Remember, forget, learn_encoding
from ..design.panels import endogenous_terms, require_design
from ..design.problem import Problem
from ..design.redundancy import categories_first
from ..design.smoothing import prior_of, require_forceable
from ..design.split import PARTS, make_folds, time_columns
from ..design.subjects import errors_ignore_subject
from ..design.target import summarise_target
from ..models.families.family import Task
from ..models.families.registry import family_of, learns_curves, outcome_of
from ..models.links import Log
from ..models.rows import Block, Rows
from ..models.solvers.fit import Fit
from ..models.solvers.pooling import pooled
from ..notes import Fix, InputError
from ..spec import Spec
from ..words import quoted
from .predict.model import Exposure, GroupEffects, Model, Trend

# A smooth model predicts nothing more extreme than it gave this many training rows, or one in so many.
MOST_BEYOND, ROWS_PER_BEYOND = 5, 300
AS_GOOD_AS_NEVER = 12.0  # a log rate this far below the highest belongs to rows that are separated


@dataclass(frozen=True, eq=False)
class Trained(Model):
    """A model with all that its solver found, and its scores for the rows that it learnt from."""

    fit: Fit
    fitted: Floats
    imputations: tuple[Donors, ...] = ()

    @property
    def is_finite(self) -> Bools:
        """Of a count model's training rows, those that separation has not taken to a rate of 0."""
        if not (self.fit.separation and self.link.is_log):
            return np.ones(len(self.fitted), dtype=bool)
        return np.asarray(self.fitted > self.fitted.max() - AS_GOOD_AS_NEVER)


def response(problem: Problem, spec: Spec, rows: Ints) -> Floats:
    """What the model is fitted to: the target, its log, or its class numbers."""
    y = problem.target.values.take(rows)
    if not spec.log_target:
        return y
    if (y <= 0).any():
        raise InputError(
            f"{quoted(problem.target.column.name)} has values of zero or less, so it has no logarithm.",
            Fix("plain target"),
        )
    return np.log(y)


def task_for(problem: Problem, spec: Spec, rows: Ints, encoding: Encoding, compact: bool = False) -> Task:
    """`compact` codes wide categories, where the family can use that."""
    y, classes = response(problem, spec, rows), len(problem.target.classes)
    if classes and not np.bincount(y.astype(int), minlength=classes).all():
        raise InputError(
            "A class is too rare to appear in every set of training rows. Leave it out or merge it."
        )
    folds = partial(make_folds, problem.table, rows, spec.split, spec.folds)
    return Task(
        problem.roles[rows].given_to(
            encoding.rows(problem.table, rows, y, compact=compact and family_of(spec).by_sums)
        ),
        spec,
        classes,
        encoding.unit_scale,
        folds,
        partial(prior_of, encoding, spec),
        endogenous_terms(encoding, spec),
    )


def train(problem: Problem, spec: Spec, rows: Ints) -> Trained:
    return train_each([problem], spec, rows)[0]


def train_on_fold(problem: Problem, spec: Spec, rows: Ints) -> Trained:
    """Train on those of the rows that the model would learn from, were they all the training rows."""
    problem = problem.on_rows(rows[~np.isin(problem.table.origins(rows), spec.left_out)]).for_features(spec)
    return train(problem, spec, problem.parts.train)


def train_each(problems: list[Problem], spec: Spec, rows: Ints, remember: Remember = forget) -> list[Trained]:
    """Train several targets on the same rows. They share the encoding and, if the family can, the solving."""
    for problem in problems:
        _require_suitable(problem, spec)
    if problems[0].gaps.treatment == "imputed":
        return [_train_on_imputed(problem.on_rows(rows), spec) for problem in problems]
    encoding = learn_encoding(problems[0].table, rows, spec, remember)
    models = _fit_each(problems, spec, rows, encoding)
    reordered = categories_first(encoding, models[0].fit.redundant)
    return _fit_each(problems, spec, rows, reordered) if reordered else models


def _train_on_imputed(problem: Problem, spec: Spec) -> Trained:
    """The encoders are learnt with the gaps filled at random, so that "missing" is no level."""
    table, rows, classes = problem.table, problem.parts.train, len(problem.target.classes)
    gappy, y = gaps_in(table, spec, rows)[0].columns, response(problem, spec, rows)
    start = filled(table, rows, random_donors(table, rows, gappy, np.random.RandomState(0)))
    encoding = learn_encoding(start, rows, spec)
    target = (
        np.eye(classes)[y.astype(int), 1:]
        if classes
        else np.c_[y, np.log1p(y)]
        if outcome_of(spec).noise == "count"
        else y
    )
    every = tuple(imputations(table, rows, gappy, encoding, target, spec.split.seed))
    fit = pooled(
        [
            family_of(spec).fit(task_for(problem.imputed(donors), spec, rows, encoding, compact=True))
            for donors in every
        ]
    )
    return replace(
        finished(fit, task_for(problem, spec, rows, encoding), problem, encoding, rows), imputations=every
    )


def _fit_each(problems: list[Problem], spec: Spec, rows: Ints, encoding: Encoding) -> list[Trained]:
    family = family_of(spec)
    specs = [
        spec if problem.target.column.name == spec.target else spec.for_target(problem.target.column.name)
        for problem in problems
    ]
    tasks = [
        task_for(problem, choices, rows, encoding, compact=True)
        for problem, choices in zip(problems, specs, strict=True)
    ]
    matrix = tasks[0].rows
    tasks = [replace(task, rows=replace(matrix, y=task.rows.y)) for task in tasks]
    if family.fit_together and len(tasks) > 1:
        together = replace(matrix, y=np.column_stack([task.rows.y for task in tasks]))
        fits = family.fit_together(replace(tasks[0], rows=together))
    else:
        fits = [family.fit(task) for task in tasks]
    return [finished(*each, encoding, rows) for each in zip(fits, tasks, problems, strict=True)]


def _require_suitable(problem: Problem, spec: Spec) -> None:
    """Held-out rows count too, because they could not be scored."""
    require_design(spec)
    require_forceable(problem.table, spec, len(problem.target.classes))
    if require := family_of(spec).require:
        rows = np.concatenate([problem.parts[part] for part in PARTS])
        require(summarise_target(problem.target.column, rows), spec, len(problem.target.classes))


def finished(fit: Fit, task: Task, problem: Problem, encoding: Encoding, rows: Ints) -> Trained:
    spec, roles = task.spec, problem.roles[rows]
    at_hand = task.rows if task.rows.is_at_hand else task.rows.sample(len(rows))
    fitted = at_hand.gather(lambda block: fit.link.completed(fit.linear_predictor_in(block)))
    limits = _limits(fitted, roles.frequency) if learns_curves(spec) and not task.classes else None
    fitted = np.clip(fitted, *limits) if limits else fitted
    if spec.log_target:
        # A quantile of the log is the log of that quantile, so only a mean needs the correction.
        is_quantile = outcome_of(spec).centre == "quantile"
        smearing = 1.0 if is_quantile else _smearing(fit, task.rows, fitted)
        fit = replace(fit, link=Log(smearing=float(smearing)))
    if problem.gaps.treatment == "withheld" or errors_ignore_subject(spec):
        fit = fit.without_errors()
    if fit.separation and fit.link.is_log:
        encoding = Encoding(
            tuple(map(partial(_averaging_finite_levels, fit), encoding.encoders, encoding.groups))
        )
    exposure = groups = None
    if spec.exposure and roles.exposure is not None:
        exposure = Exposure(spec.exposure, weighted_quantile(roles.exposure, 0.5, roles.frequency))
    if spec.group and fit.group_effects is not None:
        seen = np.unique(np.asarray(roles.groups))
        groups = GroupEffects(
            spec.group,
            tuple(map(problem.table[spec.group].text, seen)),
            fit.group_effects[seen],
            fit.statistics["group_sd"] ** 2 / 2 * spec.log_target,
        )
    times = time_columns(problem.table, spec) if learns_curves(spec) else []
    trends = tuple(_trend(fit, encoding, name, problem.table, rows) for name in times)
    absorbed = tuple(
        _absorbed(problem.table[name], rows, effects)
        for name, effects in zip(spec.absorb, fit.level_effects, strict=False)
    )
    return Trained(
        encoding, fit, problem.target.classes, exposure, groups, trends, limits, fitted, absorbed=absorbed
    )


def _absorbed(column: Column, rows: Ints, effects: Floats) -> GroupEffects:
    seen = np.flatnonzero(np.bincount(column.values[rows]))
    return GroupEffects(column.name, tuple(np.array(column.levels, dtype=object)[seen]), effects[seen])


def _smearing(fit: Fit, rows: Rows, fitted: Floats) -> float:
    """Return the mean of exp(residual). Rows that are at hand are not scored a second time."""
    known = fitted if rows.is_at_hand else None

    def sums(block: Block) -> tuple[float, float]:
        residuals = block.y - (fit.linear_predictor_in(block) if known is None else known[block.at])
        return float(block.weighted(np.exp(residuals)).sum()), block.mass

    summed, mass = rows.reduce(sums)
    return summed / mass


def _averaging_finite_levels(fit: Fit, encoder: Encoder, terms: Ints) -> Encoder:
    """A level with only zeros has an effect of −∞, which an unseen level must not get a share of."""
    if not isinstance(encoder, Category):
        return encoder
    effects = np.r_[[0.0] * encoder.has_baseline, np.nan_to_num(fit.coefficients[terms])]
    shares = np.array(encoder.shares) * (effects > effects.max() - AS_GOOD_AS_NEVER)
    return replace(encoder, shares=tuple((shares / shares.sum()).tolist()))


def _limits(fitted: Floats, frequency: Floats | None) -> tuple[float, float]:
    """Each curve is bounded, but a case that is extreme in many of them could still be given a wild sum."""
    cases = len(fitted) if frequency is None else frequency.sum()
    share = (min(MOST_BEYOND, cases // ROWS_PER_BEYOND) + 0.5) / cases
    return weighted_quantile(fitted, share, frequency), weighted_quantile(fitted, 1 - share, frequency)


def _trend(fit: Fit, encoding: Encoding, name: str, table: Table, rows: Ints) -> Trend:
    """The slope of a straight line through the time's own curve."""
    at = [encoder.name for encoder in encoding.encoders].index(name)
    rows = rows[~table[name].missing[rows]]
    times, some = table[name].numbers(rows), sample_of(len(rows), 20_000)
    curve = (
        Encoding((encoding.encoders[at],)).matrix(table, rows[some]) @ fit.coefficients[encoding.groups[at]]
    )
    centred = times[some] - (times[some].mean() if len(rows) else 0)
    return Trend(
        name, float(times.max(initial=-1e300)), np.asarray(centred @ curve / (centred @ centred or np.inf))
    )
