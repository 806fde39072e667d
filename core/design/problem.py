"""The question that a Spec asks of a table: the target, and the rows of each part."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..data.column import Column, is_named_as_id, names_a_thing
from ..data.table import Table
from ..models.families.errors import is_binomial, trials_of
from ..models.families.registry import outcome_of, takes
from ..models.outcomes.outcome import Truth
from ..models.outcomes.survival import censoring_weights
from ..notes import Fix, InputError, Note
from ..spec import MOST_CLASSES, ModelChoices, Spec, Split, TermChoices
from ..words import count, listed, names, quoted
from .cases import as_trials, holds_shares, in_portions
from .derived import made_from_target, prepared
from .filters import passing
from .follow_up import event_by_horizon, follow_up, require_events, resolved
from .gaps import Gaps, gaps_in, wants_complete_rows
from .imputation import Donors, filled, obstacle_to_imputing
from .panels import informative
from .roles import Roles, require_clusters, roles_in, usable_rows, with_nominal_groups
from .split import NO_PART, PARTS, Parts, assign_parts, is_timely, may_be_time
from .subjects import with_subject
from .target import (
    Target,
    make_target,
    needs_cuts,
    quantile_cuts,
    require_target,
    summarise_target,
    without_blank_words,
)
from .timeline import find_timeline

FEWEST_TRAINING_ROWS, FEWEST_TO_HOLD_OUT = 3, 8
FEWEST_COUNTED = 6  # fewer rows may run 1, 2, 3 by chance
FAR_FROM_ASKED = 5  # percentage points


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` has the Spec's kinds and derived columns.

    `left_out` are the training rows that were left out by hand. `incomplete` are those that were dropped
    for the features that they lack, or as `idle` under absorbed effects, which only `for_features` does.
    """

    table: Table
    target: Target
    parts: Parts
    notes: tuple[Note, ...]
    roles: Roles
    left_out: tuple[int, ...] = ()
    gaps: Gaps = field(default_factory=Gaps)
    incomplete: Ints = field(default_factory=lambda: np.empty(0, dtype=int))
    idle: Counter[str] = field(default_factory=Counter)

    def size(self, rows: Ints) -> int:
        """How many rows of the file these are. Where the split has divided rows, how many cases."""
        if (portions := self.table.portions) is None:
            return len(rows)
        cases = None if portions.together else self.roles[rows].frequency
        return len(np.unique(portions.origin[rows])) if cases is None else int(cases.sum())

    def on_rows(self, train: Ints) -> "Problem":
        return replace(self, parts=replace(self.parts, train=train))

    def imputed(self, donors: Donors) -> "Problem":
        return replace(self, table=filled(self.table, self.parts.train, donors), gaps=Gaps())

    def for_any_features(self) -> "Problem":
        """With the incomplete rows back, for a search among other features."""
        if not len(self.incomplete):
            return self
        whole = self.on_rows(np.union1d(self.parts.train, self.incomplete))
        return replace(whole, gaps=Gaps(), incomplete=self.incomplete[:0], idle=Counter())

    def for_features(self, spec: Spec) -> "Problem":
        """Keep the training rows that this model learns from. Held-out rows are always scored."""
        problem = self._with_gaps_treated(spec)
        if problem.roles.absorbed is None or not takes(spec, "absorb"):
            return problem
        rows, roles = problem.parts.train, problem.roles[problem.parts.train]
        counts = self.target.values[rows] if outcome_of(spec).noise == "count" else None
        kept, idle = informative(np.asarray(roles.absorbed), roles.frequency, counts)
        if not idle:
            return problem
        if not _can_be_learnt(self.target, rows[kept]):
            raise InputError(
                f"Nearly every training row is alone in its group of {names(spec.absorb)}. Absorb fewer."
            )
        require_clusters(problem.roles[rows[kept]], spec)
        return replace(
            problem.on_rows(rows[kept]), incomplete=np.r_[problem.incomplete, rows[~kept]], idle=idle
        )

    def _with_gaps_treated(self, spec: Spec) -> "Problem":
        rows = self.parts.train
        gaps, complete = gaps_in(self.table, spec, rows)
        gaps = replace(gaps, rows=self.size(rows[~complete]))
        if gaps.rows and takes(spec, "impute"):
            obstacle = obstacle_to_imputing(self.table, spec, rows, gaps.columns)
            if spec.impute and obstacle:
                raise InputError(f"Multiple imputation cannot be used. {obstacle}.", Fix("no imputing"))
            if spec.impute:
                return replace(self, gaps=replace(gaps, treatment="imputed"))
            gaps = replace(gaps, can_impute=not obstacle)
        if not gaps.rows or not wants_complete_rows(spec):
            return replace(self, gaps=gaps)
        if gaps.rows > self.size(rows) / 2 or not _can_be_learnt(self.target, rows[complete]):
            return replace(self, gaps=replace(gaps, treatment="withheld"))
        kept = self.on_rows(rows[complete])
        return replace(kept, gaps=replace(gaps, treatment="dropped"), incomplete=rows[~complete])

    def truth(self, rows: Ints) -> Truth:
        roles = self.roles[rows]
        if roles.follow_up is None:
            return Truth(self.target.values.take(rows), roles.weights, roles.exposure)
        own = np.ones(len(rows)) if roles.weights is None else roles.weights
        weights = censoring_weights(roles.follow_up, self.target.horizon, own)
        return Truth(self.target.values.take(rows), weights, follow_up=np.c_[roles.follow_up, own])


def _can_be_learnt(target: Target, rows: Ints) -> bool:
    distinct = len(pd.unique(target.values[rows]))
    return len(rows) >= FEWEST_TRAINING_ROWS and distinct >= max(len(target.classes), 2)


def require_rows_to_hold_out(problem: Problem) -> None:
    if (rows := len(problem.parts.train)) < FEWEST_TO_HOLD_OUT:
        raise InputError(
            f"This scores models on rows that it holds back, and {rows} rows are too few for that. "
            f"It needs {FEWEST_TO_HOLD_OUT}."
        )


def cache_key(spec: Spec) -> Spec:
    """Return the Spec without the choices that cannot change its `Problem`.

    The problem is prepared from this very Spec, so no choice can change one and be missing from the other.
    """
    has_bearing = {spec.group, spec.subject} if spec.missing != "drop" else set(spec.explanatory)
    return (
        spec.reset(TermChoices, ModelChoices)
        .unset(["folds"] if spec.missing == "drop" else ["folds", "missing"])
        .without_view()
        .but(
            model=outcome_of(spec).usual_model,
            features=tuple(sorted(name for name in spec.explanatory if name in has_bearing)),
            shares=spec.shares * is_binomial(spec),
            decided=(),
        )
    )


def usable_features(table: Table, spec: Spec) -> tuple[str, ...]:
    """`table` must have the Spec's kinds applied."""
    taken = (
        *spec.targets,
        spec.group,
        *spec.absorb,
        *spec.instruments,
        *spec.event_columns,
        spec.split.column if spec.split.method in ("column", "group") else None,
    )
    columns = table.columns.values()
    return tuple(c.name for c in columns if c.name not in taken and c.kind != "identifier" and c.varies)


def default_features(table: Table, spec: Spec) -> tuple[str, ...]:
    """An ID, a column with a role or one made from the target is never taken unasked."""
    unasked = {*spec.roles.values(), *spec.design_columns, *made_from_target(spec)} - set(spec.chosen)
    usable = tuple(name for name in usable_features(table, spec) if name not in unasked)
    asked = {*spec.chosen, *(kind.column for kind in spec.kinds)}
    return tuple(name for name in usable if name in asked or not _is_id(table[name], table, spec)) or usable


def _is_id(column: Column, table: Table, spec: Spec) -> bool:
    """Weeks and doses may count the rows too, but they say something about the target."""
    if is_named_as_id(column.name):
        return True
    x = column.values
    may_count = column.kind == "numeric" and len(x) >= FEWEST_COUNTED and not is_timely(column)
    if not may_count or x[0] not in (0, 1) or x[-1] - x[0] != len(x) - 1 or (np.diff(x) != 1).any():
        return False
    with np.errstate(all="ignore"):
        bearing = abs(pd.Series(x).corr(pd.Series(table[spec.target].numbers())))
    return names_a_thing(column.name) or not bearing * np.sqrt(len(x)) > 2


def resolve_defaults(table: Table, spec: Spec) -> Spec:
    """Write down what the Spec left to the data: features, subject, timeline, and where a target is cut."""
    is_open = spec.features is None or spec.subject is None or spec.timeline is None
    is_open |= bool(spec.survival and not spec.survival.is_settled)
    if not is_open and (spec.cuts or not takes(spec, "cuts")):
        return spec
    table = prepared(table, spec)
    if spec.features is None:
        spec = spec.but(features=default_features(table, spec))
    if spec.subject is None:
        spec = with_subject(table, spec)
    if spec.timeline is None:
        spec = spec.deciding(timeline=find_timeline(table, spec))
    if spec.survival:
        with suppress(InputError):  # the fit says what is wrong
            spec = spec.but(survival=resolved(table, spec))
    target = table[spec.target]
    spec = spec.but(shares=int((~target.missing).sum()) if trials_of(spec) and holds_shares(target) else 0)
    if needs_cuts(target, spec):
        if not outcome_of(spec).ordered:
            return spec.deciding(cuts=even_cuts(table, spec, 2))
        if (
            summarise_target(target).distinct > MOST_CLASSES
        ):  # fewer are a rating scale, and classes as they stand
            return spec.deciding(cuts=even_cuts(table, spec, 3))
    return spec


def even_cuts(table: Table, spec: Spec, bands: int) -> tuple[float, ...]:
    """Find the cuts that make bands of about equal size. `table` must have the Spec's kinds applied.

    They come from the training rows. A random split is the exception: it is stratified by these
    very bands, so they must be settled first, from every row.
    """
    target = table[spec.target]
    rows = ~target.missing & passing(table, spec)
    if spec.split.method != "random" or spec.split.column:
        rows &= assign_parts(table, spec.split, rows, None) == 0
    varied = len(np.unique(target.values[rows])) > 1
    return quantile_cuts(target.values[rows if varied else ~target.missing], bands)


def prepare_problem(table: Table, spec: Spec, for_folds: bool = False) -> Problem:
    """`for_folds` divides the cases of a row even where the split holds none out."""
    table, notes = without_blank_words(in_portions(prepared(table, spec), spec, for_folds), spec)
    if is_binomial(spec):
        wanted = ~table[spec.target].missing & passing(table, spec)
        table, target, part = as_trials(table, spec, assign_parts(table, spec.split, wanted, None))
    elif takes(spec, "survival"):
        spec = spec.but(survival=resolved(table, spec))
        target, events = event_by_horizon(table, spec), follow_up(table, spec)[:, 1]
        # The events are shared out, so that the horizon has no bearing on the split.
        part = _parts_of_rows(table, spec, replace(target, values=events + 0 * target.values))
    else:
        part = _parts_of_rows(table, spec, target := _target(table, spec))
    problem = _problem(table, spec, target, part)
    return replace(problem, notes=(*notes, *problem.notes))


def prepare_further(table: Table, spec: Spec, name: str) -> Problem:
    """A further target. Each row is in the part that it has for the first, so that their scores compare."""
    further, typed = resolve_defaults(table, spec.for_target(name)), in_portions(prepared(table, spec), spec)
    if is_binomial(spec) or is_binomial(further):
        alone = Fix("one target")
        raise InputError("A share with its trials must be the only target.", alone)
    first, (table, notes) = (
        _target(without_blank_words(typed, spec)[0], spec),
        without_blank_words(typed, further),
    )
    try:
        problem = _problem(table, further, _target(table, further), _parts_of_rows(table, spec, first))
        return replace(problem, notes=(*notes, *problem.notes))
    except InputError as error:
        fix = Fix("drop target", (name,))
        raise InputError(f"{quoted(name)} cannot be a further target. {error}", fix) from error


def _target(table: Table, spec: Spec) -> Target:
    require_target(table[spec.target])
    return make_target(table[spec.target], spec)


def _parts_of_rows(table: Table, spec: Spec, target: Target) -> Ints:
    known = ~np.isnan(target.values)
    classes = np.where(known, target.values, -1).astype(int) if target.classes else None
    return assign_parts(table, spec.split, known & passing(table, spec), classes)


def used_rows(table: Table, spec: Spec, y: Floats, part: Ints) -> tuple[Bools, Counter[str]]:
    """Also how many rows are not used, for each reason."""
    known, kept = ~np.isnan(y), passing(table, spec)
    complete = np.ones(len(table), dtype=bool)
    for name in spec.inputs if spec.missing == "drop" else ():
        complete &= ~table[name].missing
    # Only training rows can be left out by hand: dropping held-out rows would flatter a score.
    by_hand = np.zeros(len(table), dtype=bool)
    by_hand[[row for row in spec.left_out if row < len(table)]] = True
    by_hand = (by_hand[table.portions.origin] if table.portions else by_hand) & (part == 0)
    used, lost = np.ones(len(table), dtype=bool), Counter[str]()
    for keep, reason in (
        (kept, "left out by a filter"),
        (known, f"left out for having no {'usable time or event' if spec.survival else quoted(spec.target)}"),
        (part != NO_PART, f"left out for having no {quoted(spec.split.column)} to split by"),
        *usable_rows(table, spec, y, known & kept),
        (complete, "left out for a missing feature"),
        (~by_hand, "left out of training by hand"),
    ):
        lost[reason] += len(np.unique(table.origins(np.flatnonzero(used & ~keep))))
        used &= keep
    return used, +lost


def lost_notes(lost: Counter[str]) -> list[Note]:
    return [Note("rows left out", f"{count(rows, 'row')} {reason}.") for reason, rows in lost.items()]


def _problem(table: Table, spec: Spec, target: Target, part: Ints) -> Problem:
    wanted = ~np.isnan(target.values) & passing(table, spec) & (part != NO_PART)
    table = with_nominal_groups(table, spec)
    used, lost = used_rows(table, spec, target.values, part)
    parts = Parts.of(part, used)
    roles = roles_in(table, spec)
    if roles.follow_up is not None:
        require_events(roles.follow_up[parts.train], spec)
    _require_enough(target, parts, spec)
    notes = [
        *lost_notes(lost),
        *split_notes(table, spec.split, np.bincount(part[wanted], minlength=len(PARTS))),
    ]
    require_clusters(roles[parts.train], spec)
    trainable = table.origins(np.flatnonzero(wanted & (part == 0))) if spec.left_out else ()
    left_out = tuple(np.intersect1d(spec.left_out, trainable).tolist())
    return Problem(table, without_empty_classes(target, parts.train), parts, tuple(notes), roles, left_out)


def split_notes(table: Table, split: Split, sizes: Ints) -> Iterator[Note]:
    """Rows of one date or group stay together, so the parts can be far from the shares asked for."""
    if split.method == "time" and not may_be_time(table[str(split.column)]):
        message = f"The split is by time, but {quoted(split.column)} does not look like one"
        yield Note(
            "not a time", f"{message}: the rows with its lowest values train.", split.column, warning=True
        )
    if split.method == "column":
        return
    asked, got = np.array([split.train, split.validation, split.test]), 100 * sizes / sizes.sum()
    empty = [name for name, share, size in zip(PARTS, asked, sizes, strict=True) if share and not size]
    if empty or ((split.column or split.method != "random") and np.abs(got - asked).max() > FAR_FROM_ASKED):
        why = (
            f"rows with the same {quoted(split.column)} stay together"
            if split.column
            else "there are few different rows"
            if split.method == "hash"
            else "there are few rows"
        )
        message = (
            f"The split is {'/'.join(f'{share:.0f}' for share in got)} and not {'/'.join(map(str, asked))}, "
            f"because {why}."
        )
        yield Note(
            "uneven split",
            message + f" There are no {listed(empty)} rows." * bool(empty),
            warning=bool(empty),
        )


def _require_enough(target: Target, parts: Parts, spec: Spec) -> None:
    if len(parts.train) < FEWEST_TRAINING_ROWS:
        raise InputError(
            f"There are too few rows: {len(parts.train)} to train on, "
            f"and a fit needs {FEWEST_TRAINING_ROWS}. "
            "Use more data, a larger training share or fewer filters."
        )
    y = target.values[parts.train]
    if target.horizon:
        return
    if target.classes:
        _require_classes(target, parts, spec)
    elif y.min() == y.max():
        raise InputError(f"The target {quoted(spec.target)} has the same value in every training row.")


def _class_sizes(target: Target, rows: Ints) -> Ints:
    return np.bincount(target.values[rows].astype(int), minlength=len(target.classes))


def without_empty_classes(target: Target, train: Ints) -> Target:
    """A filter can take a whole class away."""
    if not target.classes or (present := _class_sizes(target, train) > 0).all():
        return target
    renumbered = np.r_[np.where(present, np.cumsum(present) - 1, np.nan), np.nan]
    classes = tuple(name for name, kept in zip(target.classes, present, strict=True) if kept)
    return Target(target.column, renumbered[np.nan_to_num(target.values, nan=-1).astype(int)], classes)


def _require_classes(target: Target, parts: Parts, spec: Spec) -> None:
    trained = _class_sizes(target, parts.train)
    sizes = trained + _class_sizes(target, parts.validation) + _class_sizes(target, parts.test)
    shares = (spec.split.train, spec.split.validation, spec.split.test)
    needed = (
        sum(share > 0 for share in shares) if spec.split.method == "random" and not spec.split.column else 1
    )
    if (trained > 0).sum() < 2:
        raise InputError(
            f"The training rows hold only one class of {quoted(spec.target)}, and a classifier needs two."
        )
    for name, size, in_train in zip(target.classes, sizes, trained, strict=True):
        if size and (size < needed or not in_train):
            removable = name in (target.column.levels or ()) and (sizes > 0).sum() > 2
            raise InputError(
                f"The class {quoted(name)} has {count(int(size), 'row')}, "
                f"{in_train} of them in training: too few "
                "to split. Leave it out, merge it with another class, or change the split.",
                Fix("drop class", (name,)) if removable else None,
            )
