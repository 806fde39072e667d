"""“Build the best model”: a recipe of ordinary choices, each with its reason and a way to undo it.

It sees the training rows and the column names, and nothing else.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..data.problem import Problem, pose, settle
from ..data.split import is_timely
from ..data.table import Table
from ..evaluate.comparison import Progress, quietly
from ..settings import settings
from ..spec import Location, Spec
from ..words import count, names, number, percent, quoted, words_in
from .candidates import candidate_names, search_rows
from .leaks import find_leaks
from .suspects import is_code, is_identifier
from .trials import best_logistic_penalty, promising_products, ridge_error, typical_miss

RARE_LEVEL = 10
SKEWED = 1.0
KNOTS = 4
ROWS_PER_TERM = 3
CENTRES = (20, 50, 120, 250, 500)
# A change must cut the cross-validated squared error by this share to earn its place.
WORTHWHILE = 0.003
CLEARLY_WORSE = 1.05


@dataclass(frozen=True)
class Choice:
    what: str
    why: str
    undo: Callable[[Spec], Spec]


@dataclass(frozen=True)
class Built:
    spec: Spec
    choices: tuple[Choice, ...]


Proposal = tuple[Spec, Choice]


def build_best(table: Table, start: Spec, progress: Progress = quietly, keep_features: bool = False) -> Built:
    """Keeps the target, rows and split of `start`, and decides everything else."""
    start = settle(table, start)
    spec = start.with_model("logistic" if start.classifies else "ridge").but(
        shapes=(), products=(), location=None, intercept=True, missing="fill", searched=True
    )
    steps = [
        ("Looking at the columns", _given_columns if keep_features else _columns),
        ("Finding codes", _codes),
        ("Looking for leaks", _leaks),
        ("Taming rare and extreme values", _guards),
        ("Taking logs", _logs),
        ("Bending straight lines", _splines),
        ("Mapping the location", _location),
        ("Trying products", _products),
        ("Choosing the penalty", _penalty),
    ]
    choices = []
    for done, (doing, step) in enumerate(steps):
        progress(done / len(steps), doing)
        for proposed, choice in step(pose(table, spec), spec):
            spec = proposed
            choices.append(choice)
    return Built(spec, tuple(choices))


def _given_columns(_problem: Problem, _spec: Spec) -> Iterator[Proposal]:
    return iter(())


def _columns(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    usable = [
        name for name in candidate_names(problem, spec.with_features([])) if not is_identifier(problem, name)
    ]
    before = spec.chosen
    why = "The penalty shrinks the weak ones. Identifiers and constants stay out."
    yield (
        spec.with_features(usable),
        Choice(f"Use {count(len(usable), 'feature')}", why, lambda s: s.with_features(before)),
    )


def _codes(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    for name in [name for name in spec.chosen if is_code(problem, name)]:
        spec = spec.with_kind(name, "nominal")
        yield spec, _code_choice(name)


def _code_choice(name: str) -> Choice:
    why = "It is a code: a larger number does not mean more."
    return Choice(f"Treat {quoted(name)} as a category", why, lambda spec: spec.with_kind(name, "numeric"))


def _leaks(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    leaks = [leak for leak in find_leaks(problem, spec, list(spec.chosen)) if leak.certain]
    columns = [leak.column for leak in leaks]
    if leaks and len(leaks) < len(spec.chosen):
        choice = Choice(
            f"Leave out {names(columns)}",
            f"It probably leaks the target: {leaks[0].reason}.",
            lambda s: s.with_features(list(dict.fromkeys([*s.chosen, *columns]))),
        )
        yield spec.without(*columns), choice


def _shaped(spec: Spec, columns: list[str], what: str, why: str, **changes: object) -> Proposal:
    before = {key: getattr(spec.shape(columns[0]), key) for key in changes}
    choice = Choice(f"{what} {names(columns, 3)}", why, lambda s: s.with_shape(*columns, **before))
    return spec.with_shape(*columns, **changes), choice


def _training_values(problem: Problem, spec: Spec) -> dict[str, Floats]:
    rows = search_rows(problem)
    columns = {
        name: problem.table[name].numbers(rows) for name in spec.chosen if problem.table[name].is_quantity
    }
    return {name: x[~np.isnan(x)] for name, x in columns.items() if not np.isnan(x).all()}


def _guards(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    rows, quantities = search_rows(problem), _training_values(problem, spec)
    fewest = min(RARE_LEVEL, len(rows) // 50)
    sizes = {name: np.unique(problem.table[name].values[rows], return_counts=True)[1] for name in spec.chosen}
    rare = [name for name in spec.chosen if name not in quantities and (sizes[name] < fewest).sum() > 1]
    gaps = [name for name, x in quantities.items() if len(rows) - len(x) >= max(fewest, 3)]
    # Later dates are the point of a forecast, so they are not clipped.
    clipped = [
        name for name in quantities if name != spec.split.column and not is_timely(problem.table[name])
    ]
    for columns, what, why, changes in (
        (
            rare,
            "Pool the rare levels of",
            f"Under {fewest} rows are too few to estimate an effect.",
            {"pool_below": fewest},
        ),
        (
            gaps,
            "Flag missing values in",
            "That a value is missing can itself tell something.",
            {"flag_missing": True},
        ),
        (
            clipped,
            "Keep to the training range of",
            "One wild value cannot then make a wild prediction.",
            {"clip": True},
        ),
    ):
        if columns:
            spec, choice = _shaped(spec, columns, what, why, **changes)
            yield spec, choice


def _skewness(x: Floats) -> float:
    return float((((x - x.mean()) / x.std()) ** 3).mean()) if np.ptp(x) > 0 else 0.0


def _logs(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    """Skewed values get a log, unless cross-validation shows that the plain ones clearly predict better."""
    y = problem.target.values[search_rows(problem)]
    skewed = [
        name
        for name, x in _training_values(problem, spec).items()
        if problem.table[name].kind == "numeric"
        and x.min() >= 0
        and _skewness(x) > SKEWED
        and len(np.unique(x)) > 20
    ]

    def with_logs(start: Spec) -> Spec:
        logged = start.with_shape(*skewed, log=True)
        return (
            logged
            if skewed and ridge_error(problem, logged) < CLEARLY_WORSE * ridge_error(problem, start)
            else start
        )

    best = with_logs(spec)
    positive = not spec.classifies and not spec.log_target and y.min() > 0
    if positive and _skewness(y) > max(0.5, 2 * abs(_skewness(np.log(y)))):
        logged = with_logs(spec.but(log_target=True))
        if typical_miss(problem, logged) < CLEARLY_WORSE * typical_miss(problem, best):
            best, spec = logged, spec.but(log_target=True)
            why = "It is positive and skewed, so effects and misses are more even as percentages."
            yield (
                spec,
                Choice(f"Model the log of {quoted(spec.target)}", why, lambda s: s.but(log_target=False)),
            )
    if best != spec:
        yield _shaped(
            spec, skewed, "Take the log of", "A few very large values would set the slope.", log=True
        )


def _room(problem: Problem, spec: Spec) -> int:
    """How many more terms the rows and the host's limits can bear."""
    rows, limits, scores = len(problem.parts.train), settings(), max(len(problem.target.classes) - 1, 1)
    used = sum(
        1 + spec.shape(name).degree * (spec.shape(name).curve != "line") + spec.shape(name).flag_missing
        if problem.table[name].is_quantity
        else len(np.unique(problem.table[name].values[problem.parts.train]))
        for name in spec.chosen
    )
    most = min(
        rows // ROWS_PER_TERM, limits.max_terms // (2 * scores), limits.max_cells // (rows * scores**2)
    )
    return most - used - (spec.location.centres if spec.location else 0)


def _gain(before: float, after: float) -> str:
    return f"It cut the cross-validated squared error by {percent(1 - after / before, 1)}."


def _splines(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    columns = [name for name, x in _training_values(problem, spec).items() if len(np.unique(x)) > KNOTS + 1]
    knots = min(KNOTS, _room(problem, spec) // max(len(columns), 1))
    if columns and knots > 0:
        before = ridge_error(problem, spec)
        after = ridge_error(problem, spec.with_shape(*columns, curve="spline", degree=knots))
        if after < before * (1 - WORTHWHILE):
            yield _shaped(
                spec, columns, "Fit a spline to", _gain(before, after), curve="spline", degree=knots
            )


def coordinates(table: Table) -> tuple[str, str] | None:
    """The columns that are named like a latitude and a longitude, if there are both."""

    def named(*words: str) -> str | None:
        numeric = (column.name for column in table.columns.values() if column.kind == "numeric")
        return next((name for name in numeric if set(words) & set(words_in(name))), None)

    latitude, longitude = (
        named("lat", "latitude", "lattitude"),
        named("lon", "lng", "long", "longitude", "longtitude"),
    )
    return (latitude, longitude) if latitude and longitude and latitude != longitude else None


def _location(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    place = coordinates(problem.table)
    if not place or not set(place) <= set(spec.chosen):
        return
    best, lowest = None, (before := ridge_error(problem, spec))
    for centres in (size for size in CENTRES if size <= _room(problem, spec)):
        trial = spec.but(location=Location(*place, centres))
        if (error := ridge_error(problem, trial)) < lowest * (1 - WORTHWHILE):
            best, lowest = trial, error
        elif centres > CENTRES[0]:
            break
    if best and best.location:
        what = f"Add a smooth location effect, from {best.location.centres} bumps on the map"
        yield best, Choice(what, _gain(before, lowest), lambda s: s.but(location=None))


def _products(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    pairs = promising_products(
        problem, spec, min(_room(problem, spec), 3 + len(problem.parts.train) // 300, 25)
    )
    if not pairs:
        return
    before, after = ridge_error(problem, spec), ridge_error(problem, spec.but(products=pairs))
    # The products were picked on these same rows, so they have a higher bar to clear.
    if after < before * (1 - WORTHWHILE - 6 * len(pairs) / len(search_rows(problem))):
        what = f"Add {count(len(pairs), 'product')}, such as {pairs[0][0]} × {pairs[0][1]}"
        yield spec.but(products=pairs), Choice(what, _gain(before, after), lambda s: s.but(products=()))


def _penalty(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    why = "It steadies many overlapping terms. Cross-validation on the training rows sets its strength."
    if not spec.classifies:
        yield spec, Choice("Use a ridge penalty", why, lambda s: s.with_model("least-squares"))
        return
    alpha = best_logistic_penalty(problem, spec)
    yield (
        spec.but(alpha=alpha),
        Choice(f"Use a penalty of α = {number(alpha)}", why, lambda s: s.but(alpha=None)),
    )
