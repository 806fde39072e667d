"""“Build the best model”: a recipe of ordinary choices, each with its reason.

It sees the training rows and the column names, and nothing else.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..data.table import Table
from ..design.places import coordinates
from ..design.problem import Problem, prepare_problem, resolve_defaults
from ..design.seasons import CYCLE_NAMES, seasons_in
from ..models.families.registry import outcome_of, with_model
from ..notes import InputError
from ..progress import report, stage
from ..spec import MOST_CENTRES, Location, Spec
from ..words import count, listed, names, quoted
from .candidates import candidate_names, gather, search_rows
from .comparison import deciding_columns
from .edits import Edit, edits_between, standing
from .growing import Grown, growing_rows, most_terms, with_surfaces
from .leaks import find_leaks
from .strength import strongest_first
from .suspects import is_code, is_identifier

SKEWED = 1.0
MOST_FEATURES = 100
ROWS_PER_CENTRE = 25
# The log of what is skewed tames its extremes, which is worth a little error on the training rows.
LEANING, CLEARLY_WORSE = 0.5, 1.05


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
    spec = resolve_defaults(table, start.but(features=()) if unchosen else start).as_searched()
    steps: list[tuple[str, Callable[[Problem, Spec], Iterator[Proposal]]]] = [
        ("Looking at the columns", _basics),
        *([] if keep_features else [("Looking at the columns", partial(_columns, kept_out))]),
        ("Finding codes", _codes),
        ("Looking for leaks", _leaks),
        ("Making room", _room),
        ("Looking for seasons", _seasons),
        ("Mapping the location", _location),
        ("Fitting a curve to each feature", _curves),
    ]
    choices = []
    for done, (doing, step) in enumerate(steps):
        # The last step takes most of the time, and tells of its own progress.
        with nullcontext() if step is _curves else stage(doing, 0.1 * done / len(steps)):
            for proposed, what, why in step(prepare_problem(table, spec), spec):
                choices.append(Choice(what, why, edits_between(spec, proposed)))
                spec = proposed
    # A later choice can overrule part of an earlier one, as a leak is first taken in and then left out.
    final = (replace(choice, edits=standing(choice.edits, spec)) for choice in choices)
    return Built(spec, tuple(choice for choice in final if choice.edits))


def _basics(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    if not outcome_of(spec).automatic_model:
        raise InputError(
            "There is no automatic model for a time to an event. Use Select on the Features page."
        )
    if spec.missing == "drop":
        spec = spec.but(missing="auto")
        yield spec, "Fill in missing features", "With many features, few rows have no gap."
    if len(problem.target.classes) > 2 and problem.target.column.levels is None and not spec.cuts:
        spec = spec.with_kind(spec.target, "ordinal")  # or the next model would cut a rating scale in two
    why = "Each is as smooth as the training rows ask, and stays flat past their range."
    yield with_model(spec, outcome_of(spec).automatic_model), "Fit a curve to each feature", why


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
    leaks = [leak for leak in find_leaks(problem, spec) if leak.certain and leak.column in spec.chosen]
    columns = [leak.column for leak in leaks]
    if leaks and len(leaks) < len(spec.chosen):
        why = f"It probably leaks the target: {leaks[0].reason}."
        yield spec.without(*columns), f"Leave out {names(columns)}", why


def _is_plain(spec: Spec, name: str) -> bool:
    return spec.shape(name).curve == "line" and not spec.shape(name).log


def _training_values(problem: Problem, spec: Spec) -> dict[str, Floats]:
    rows = search_rows(problem)
    columns = {
        name: problem.table[name].numbers(rows) for name in spec.chosen if problem.table[name].is_quantity
    }
    return {name: x[~np.isnan(x)] for name, x in columns.items() if not np.isnan(x).all()}


def _room(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    """On a wide table, fewer features and coarser curves keep the time bounded."""
    table, rows, room = problem.table, search_rows(problem, 5000), most_terms(problem)
    distinct = {
        name: len(np.unique(table[name].numbers(rows if table[name].is_quantity else problem.parts.train)))
        for name in spec.chosen
    }

    def terms(features: Iterable[str], knots: int) -> int:
        return sum(
            2 + min(distinct[name], knots) + spec.shape(name).degree * (spec.shape(name).curve != "line")
            if table[name].is_quantity
            else distinct[name]
            for name in features
        )

    if len(spec.chosen) > MOST_FEATURES or terms(spec.chosen, 4) > room * 2 // 3:
        kept = strongest_first(table, spec.target, spec.chosen, rows)[:MOST_FEATURES]
        while len(kept) > 1 and terms(kept, 4) > room * 2 // 3:
            kept.pop()
        spec = spec.with_features([name for name in spec.chosen if name in kept])
        yield (
            spec,
            f"Keep to {count(len(kept), 'feature')}",
            "These say most about the target on their own. More would take too long.",
        )
    knots = next((size for size in (32, 24, 16, 12, 8, 6) if terms(spec.chosen, size) <= room * 2 // 3), 4)
    if knots < spec.knots:
        yield (
            spec.but(knots=knots),
            f"Let each curve bend in {knots} places",
            "That leaves room for pairs of features.",
        )


def _seasons(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    """They are looked for in what straight lines in all the features leave."""
    free = [
        name for name in spec.chosen if name not in dict(spec.directions) and not spec.shape(name).seasons
    ]
    if not (dates := [name for name in free if problem.table[name].kind == "date"]):
        return
    found = gather(problem, spec, list(spec.chosen), 10_000)
    X, y = found.Z[:, : -found.targets], found.Z[:, -1]
    residuals = y - X @ np.linalg.lstsq(X.T @ X, X.T @ y, rcond=1e-10)[0]
    for name in dates:
        if cycles := tuple(seasons_in(problem.table[name].values[found.positions], residuals)):
            spec = spec.with_shape(name, seasons=cycles)
            yield (
                spec,
                f"Give {quoted(name)} its seasons",
                f"The target varies with {listed(map(CYCLE_NAMES.get, cycles))}.",
            )


def _skewness(x: Floats) -> float:
    return float((((x - x.mean()) / x.std()) ** 3).mean()) if np.ptp(x) > 0 else 0.0


def _best_scales(problem: Problem, spec: Spec) -> Grown:
    """Curves alone, with or without logs of the skewed features and of the target."""
    skewed = [
        name
        for name, x in _training_values(problem, spec).items()
        if problem.table[name].kind == "numeric"
        and _is_plain(spec, name)
        and x.min() >= 0
        and _skewness(x) > SKEWED
        and len(np.unique(x)) > 20
    ]
    rows, logged = growing_rows(problem, spec), spec.with_shape(*skewed, log=True)
    if problem.target.classes or spec.log_target:
        return Grown.of(problem, logged, rows)
    allowances = {spec: 1.0, logged: CLEARLY_WORSE if skewed else 1.0}
    targets = (
        problem.target.values[problem.parts.train],
        *(problem.table[name].numbers() for name in spec.also),
    )
    if not any((y <= 0).any() for y in targets):
        allowances[logged.but(log_target=True)] = allowances[logged] * (
            CLEARLY_WORSE if _skewness(targets[0]) > LEANING else 1.0
        )
    tried = (Grown.of(problem, candidate, rows) for candidate in allowances)
    return min(
        zip(tried, allowances.values(), strict=True), key=lambda pair: pair[0].error(problem) / pair[1]
    )[0]


def _location(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    place = coordinates(problem.table)
    centres = min(len(problem.parts.train) // ROWS_PER_CENTRE, MOST_CENTRES, most_terms(problem) // 3)
    if (
        place
        and not spec.location
        and set(place) <= set(spec.chosen) - dict(spec.directions).keys()
        and centres > 5
    ):
        what = f"Add a map, made of {centres} bumps"
        yield (
            spec.but(location=Location(*place, centres)),
            what,
            "Places that are near each other are often alike.",
        )


def _curves(problem: Problem, spec: Spec) -> Iterator[Proposal]:
    report("Fitting a curve to each feature", 0.1)
    grown = _best_scales(problem, spec)
    if skewed := [name for name in spec.chosen if grown.spec.shape(name).log > spec.shape(name).log]:
        spec = spec.with_shape(*skewed, log=True)
        yield spec, f"Take the log of {names(skewed, 3)}", "A few very large values would set the slope."
    if grown.spec.log_target > spec.log_target:
        spec = spec.but(log_target=True)
        why = "It predicts about as well or better, and makes effects percentages."
        yield spec, f"Model the log of {quoted(spec.target)}", why
    final = with_surfaces(problem, grown)
    if new := final.surfaces[len(spec.surfaces) :]:
        what = (
            f"Add surfaces for {count(len(new), 'pair')}, "
            f"such as {quoted(new[0][0])} with {quoted(new[0][1])}"
        )
        yield spec.but(surfaces=final.surfaces), what, "Together they do more than their two curves say."
    yield (
        final,
        "Set how smooth each curve is",
        "By the marginal likelihood. Without this, every refit learns it anew.",
    )
