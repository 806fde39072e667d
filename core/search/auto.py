"""“Build the best model”: a recipe of ordinary choices, each with its reason.

It sees the training rows and the column names, and nothing else.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..choices import Edit, edits_between, standing
from ..design.places import coordinates
from ..design.problem import Problem, pose, settle
from ..design.split import is_timely
from ..families import automatic_model, usual_model
from ..progress import stage
from ..reading.table import Table
from ..settings import settings
from ..spec import MOST_PRODUCTS, Location, Spec
from ..words import count, names, number, percent, quoted
from .candidates import candidate_names, search_rows
from .comparison import deciding_columns
from .leaks import find_leaks
from .quick_fits import best_logistic_penalty, promising_products, ridge_error, typical_miss
from .suspects import is_code, is_identifier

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
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Built:
    spec: Spec
    choices: tuple[Choice, ...]


Proposal = tuple[Spec, str, str]  # the new Spec, what was done, and why


def build_best(
    table: Table, start: Spec, kept_out: Collection[str] = (), keep_features: bool = False
) -> Built:
    """Adds to `start`. Its rows, split, kinds, curves, products and location stay as they are."""
    unchosen = start.features is None and not keep_features
    spec = settle(table, start.but(features=()) if unchosen else start).but(searched=True)
    steps: list[tuple[str, Callable[[Problem, Spec], Iterator[Proposal]]]] = [
        ("Looking at the columns", _basics),
        *([] if keep_features else [("Looking at the columns", partial(_columns, kept_out))]),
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
        with stage(doing, done / len(steps)):
            for proposed, what, why in step(pose(table, spec), spec):
                choices.append(Choice(what, why, edits_between(spec, proposed)))
                spec = proposed
    # A later choice can overrule part of an earlier one, as a leak is first taken in and then left out.
    final = (replace(choice, edits=standing(choice.edits, spec)) for choice in choices)
    return Built(spec, tuple(choice for choice in final if choice.edits))


def _basics(_problem: Problem, spec: Spec) -> Iterator[Proposal]:
    if not spec.takes("alpha") and spec.model != usual_model(spec.classifies):
        spec = spec.with_model(usual_model(spec.classifies))
        yield (
            spec,
            f"Use the {spec.family.title.lower()} model",
            "The search needs a model that can take a penalty.",
        )
    if not spec.intercept:
        spec = spec.but(intercept=True)
        yield spec, "Use an intercept", "Without one, every curve would have to pass through the origin."
    if spec.missing == "drop":
        yield (
            spec.but(missing="fill"),
            "Fill in missing features",
            "With many features, few rows have no gap.",
        )


def _columns(kept_out: Collection[str], problem: Problem, spec: Spec) -> Iterator[Proposal]:
    candidates = [name for name in candidate_names(problem, spec) if name not in kept_out]
    usable = [name for name in candidates if name in spec.chosen or not is_identifier(problem, name)]
    what = f"Use every usable column but {names(kept_out, 3)}" if kept_out else "Use every usable column"
    why = "The penalty shrinks the weak ones. Identifiers and constants stay out."
    yield spec.with_features(usable), what, why


def _codes(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    settled = deciding_columns(spec) | {kind.column for kind in spec.kinds}
    for name in [name for name in spec.chosen if name not in settled and is_code(problem, name)]:
        if _is_plain(spec, name):
            spec = spec.with_kind(name, "nominal")
            yield (
                spec,
                f"Treat {quoted(name)} as a category",
                "It is a code: a larger number does not mean more.",
            )


def _leaks(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    leaks = [leak for leak in find_leaks(problem, spec, list(spec.chosen)) if leak.certain]
    columns = [leak.column for leak in leaks]
    if leaks and len(leaks) < len(spec.chosen):
        why = f"It probably leaks the target: {leaks[0].reason}."
        yield spec.without(*columns), f"Leave out {names(columns)}", why


def _is_plain(spec: Spec, name: str) -> bool:
    return spec.shape(name).curve == "line" and not spec.shape(name).log


def _shaped(spec: Spec, columns: list[str], what: str, why: str, **changes: object) -> Proposal:
    return spec.with_shape(*columns, **changes), f"{what} {names(columns, 3)}", why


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
        if unset := [name for name in columns if not getattr(spec.shape(name), *changes)]:
            yield (proposal := _shaped(spec, unset, what, why, **changes))
            spec = proposal[0]


def _skewness(x: Floats) -> float:
    return float((((x - x.mean()) / x.std()) ** 3).mean()) if np.ptp(x) > 0 else 0.0


def _logs(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    """Skewed values get a log, unless cross-validation shows that the plain ones clearly predict better."""
    y = problem.target.values[search_rows(problem)]
    skewed = [
        name
        for name, x in _training_values(problem, spec).items()
        if problem.table[name].kind == "numeric"
        and _is_plain(spec, name)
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
    further = (problem.table[name].numbers() for name in spec.also)
    positive = (
        not spec.classifies and not spec.log_target and not any((own <= 0).any() for own in (y, *further))
    )
    if positive and _skewness(y) > max(0.5, 2 * abs(_skewness(np.log(y)))):
        logged = with_logs(spec.but(log_target=True))
        if typical_miss(problem, logged) < CLEARLY_WORSE * typical_miss(problem, best):
            best, spec = logged, spec.but(log_target=True)
            why = "It is positive and skewed, so effects and misses are more even as percentages."
            yield spec, f"Model the log of {quoted(spec.target)}", why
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
    varied = [name for name, x in _training_values(problem, spec).items() if len(np.unique(x)) > KNOTS + 1]
    columns = [name for name in varied if spec.shape(name).curve == "line"]
    knots = min(KNOTS, _room(problem, spec) // max(len(columns), 1))
    if columns and knots > 0:
        before = ridge_error(problem, spec)
        after = ridge_error(problem, spec.with_shape(*columns, curve="spline", degree=knots))
        if after < before * (1 - WORTHWHILE):
            yield _shaped(
                spec, columns, "Fit a spline to", _gain(before, after), curve="spline", degree=knots
            )


def _location(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    place = coordinates(problem.table)
    if spec.location or not place or not set(place) <= set(spec.chosen):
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
        yield best, what, _gain(before, lowest)


def _products(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    most = min(
        _room(problem, spec), 3 + len(problem.parts.train) // 300, 25, MOST_PRODUCTS - len(spec.products)
    )
    pairs = promising_products(problem, spec, most)
    if not pairs:
        return
    crossed = spec.but(products=(*spec.products, *pairs))
    before, after = ridge_error(problem, spec), ridge_error(problem, crossed)
    # The products were picked on these same rows, so they have a higher bar to clear.
    if after < before * (1 - WORTHWHILE - 6 * len(pairs) / len(search_rows(problem))):
        what = f"Add {count(len(pairs), 'product')}, such as {pairs[0][0]} × {pairs[0][1]}"
        yield crossed, what, _gain(before, after)


def _penalty(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    why = "It steadies many overlapping terms. Cross-validation on the training rows sets its strength."
    spec = spec.with_model(automatic_model(spec.classifies))
    spec = spec.but(centred=spec.centred or spec.has_centring)
    if spec.family.tune:
        yield spec, "Use a ridge penalty", why
        return
    alpha = best_logistic_penalty(problem, spec)
    yield spec.but(alpha=alpha).without_idle(), f"Use a penalty of α = {number(alpha)}", why
