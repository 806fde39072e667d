"""The true outcomes of new rows, read as those of the training rows were."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...data.column import Column
from ...data.combined.append import has_distinctive_rows
from ...data.combined.matching import named_alike, same_rows
from ...data.table import Portions, Table
from ...design.filters import passing
from ...design.follow_up import event_by_horizon, follow_up
from ...design.problem import Problem
from ...design.roles import Roles
from ...design.split import PARTS, Parts, is_timely
from ...design.subjects import subject_codes
from ...design.target import Target
from ...models.families.errors import is_binomial
from ...notes import InputError
from ...spec import Spec
from ..checks.held_out import HeldOut
from ..predict.new_rows import asked_for, conformed
from ..predict.predictor import Output
from ..predict.profile import Profile


def within_filters(profile: Profile, given: Table) -> Bools:
    """Keep the new rows that the model's filters would. One on time only ended the training period."""
    kept = np.ones(len(given), dtype=bool)
    own = named_alike((rule.column for rule in profile.question.filters), given)
    for rule in profile.question.filters:
        if rule.column in own and not is_timely(given[own[rule.column]]):
            with suppress(InputError):  # the column is of another kind here
                kept &= passing(given, Spec(target="", filters=(replace(rule, column=own[rule.column]),)))
    return kept


def already_used(problem: Problem, given: Table) -> Bools:
    """Where rows repeat by chance, they cannot be known again."""
    table = problem.table
    shared = {theirs: ours for ours, theirs in named_alike(table.columns, given).items()}
    if not shared or not has_distinctive_rows(table, shared.values()):
        return np.zeros(len(given), dtype=bool)
    ours, theirs = same_rows(given, table, shared)
    return np.isin(ours, theirs[np.concatenate([problem.parts[part] for part in PARTS])])


def with_outcomes(output: Output, profile: Profile, given: Table, table: Table, rows: Ints) -> HeldOut | None:
    """Set the predictions beside the outcomes, if any row has one. `table` has the model's inputs."""
    spec, model, wanted = (
        profile.question,
        output.model,
        [known.name for known in asked_for(profile.outcome_inputs)],
    )
    if len(named_alike(wanted, given)) < len(wanted):
        return None
    known = conformed(given, profile.outcome_inputs)
    if spec.survival:  # new records end later
        spec = spec.but(survival=replace(spec.survival, until=None, skip_negative=True))
    target = (
        event_by_horizon(known, spec)
        if spec.survival
        else Target(known[spec.target], _values(known[spec.target], spec, model.classes), model.classes)
    )
    y = target.values
    precision, frequency = (
        None if name is None else known[name].numbers() for name in (spec.weights, spec.frequency)
    )
    subject = named_alike(filter(None, [spec.subject]), given).values()
    groups = next((subject_codes(given[name]) for name in subject), None)
    roles = Roles(precision, frequency, table[spec.exposure].numbers() if spec.exposure else None, groups)
    roles = replace(roles, follow_up=follow_up(known, spec)) if spec.survival else roles
    usable = [~np.isnan(y), *(x > 0 for x in (precision, frequency, roles.exposure) if x is not None)]
    if not len(rows := rows[np.all(usable, axis=0)[rows]]):
        return None
    eta = model.decision_function(table, rows)
    if is_binomial(spec):  # each row comes once for its successes, and once for its failures
        twice = np.tile(np.arange(len(y)), 2)
        portions = Portions(twice, np.r_[y, 1 - y], together=True)
        roles = Roles(
            np.asarray(roles.weights)[twice] * portions.share,
            groups=twice if groups is None else groups[twice],
        )
        given, rows, eta, y = (
            given.divided(portions),
            np.r_[rows, rows + len(y)],
            np.r_[eta, eta],
            np.repeat([1.0, 0.0], len(y)),
        )
    problem = Problem(given, replace(target, values=y), Parts(rows[:0], rows, rows[:0]), (), roles)
    return HeldOut(problem, spec, model.link, rows, eta) if problem.truth(rows).mass else None


def _values(column: Column, spec: Spec, classes: tuple[str, ...]) -> Floats:
    if not classes or is_binomial(spec):
        return column.numbers()
    if spec.cuts and column.levels is None:
        return np.where(column.missing, np.nan, np.searchsorted(sorted(spec.cuts), column.values))
    at = column.as_levels().in_levels(classes)
    is_the_rest = classes[0] == f"not {spec.positive}"
    return np.where(column.missing | ((at < 0) & (not is_the_rest)), np.nan, np.maximum(at, 0))
