"""Automatic selection: a subset of features for each size, scored by cross-validation or BIC."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design.problem import Problem
from ..models.families.registry import outcome_of
from ..models.solvers.penalised import Quadratic, penalty_grid, weight_path
from ..notes import Fix, InputError
from ..progress import report
from ..spec import Spec
from ..spec.records import Criterion, SearchMethod
from .candidates import Candidates, gather
from .refits import Refits, needs_refits
from .subsets import Subsets

METHODS: tuple[SearchMethod, ...] = get_args(SearchMethod)
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)
MOST_FOR_BEST_SUBSET = 20
MOST_STEPS = 120
MOST_BRANCHES = 60_000
# Models within two points of BIC are conventionally not told apart.
BIC_TIE = 2.0
# A search that refits stops once this many more features have brought nothing.
PATIENCE = 6
Judge = Callable[[Floats, list[int]], float]
Score = Callable[[list[int]], float]


@dataclass(frozen=True)
class Step:
    """`score` is the cross-validated loss, or the BIC."""

    features: tuple[str, ...]
    score: float
    std_error: float


@dataclass(frozen=True)
class Selection:
    steps: tuple[Step, ...]
    criterion: Criterion
    loss: str = "mse"  # the key of its metric

    @property
    def best(self) -> Step:
        return min(self.steps, key=lambda step: step.score)

    @property
    def simplest_as_good(self) -> Step:
        """The fewest features within one standard error of the best."""
        slack = BIC_TIE if self.criterion == "BIC" else self.best.std_error
        return next(step for step in self.steps if step.score <= self.best.score + slack)


def select(
    found: Candidates, method: SearchMethod, criterion: Criterion, most: int = MOST_STEPS
) -> Selection:
    subsets = found.in_sample if criterion == "BIC" else found.cross_validated
    rows = len(found.Z)

    def judge(errors: Floats, chosen: list[int]) -> float:
        mse = float(errors.mean()) * found.target_variance
        if criterion != "BIC":
            return mse
        # Each target column has its own weights, but several classes' indicators add up to one.
        free = max(found.targets - 1, 1)
        terms = sum(len(subsets.groups[at]) for at in chosen) + 1
        fit = rows * float(np.log(max(mse, 1e-12 * found.target_variance)))
        return free * (fit + terms * float(np.log(rows))) if terms < rows - 1 else np.inf

    report(f"Searching: {method}")
    if method == "forward":
        path = forward(subsets, judge, most)
    elif method == "backward":
        path = _backward(subsets, judge)
    else:
        sets = _best_subsets(found.in_sample) if method == "best subset" else _lasso_entries(found)
        path = ((chosen, subsets.errors(chosen)) for chosen in sets)
    steps = [
        Step(
            tuple(found.names[at] for at in chosen),
            judge(errors, chosen),
            _std_error(errors) * found.target_variance,
        )
        for chosen, errors in path
    ]
    return Selection(tuple(sorted(steps, key=lambda step: len(step.features))), criterion)


def select_for(
    problem: Problem, spec: Spec, names: list[str], method: SearchMethod, criterion: Criterion
) -> Selection:
    """Select by the model's own loss. Where that takes refits, least squares proposes the subsets to try."""
    if spec.instruments:
        raise InputError(
            "A search judges by prediction, which is not what instruments are for.", Fix("no instruments")
        )
    found = gather(problem, spec, names)
    if not needs_refits(spec):
        return select(found, method, criterion)
    refits, steps = Refits.of(problem, spec, found), list[Step]()

    def score(chosen: list[int]) -> float:
        report(f"Searching: {method}", len(steps) / len(found.names))
        return refits.bic(chosen) if criterion == "BIC" else float(refits.losses(chosen).mean())

    for chosen in _refitted_path(found, method, score, refits.affordable(len(found.names))):
        errors = np.zeros(1) if criterion == "BIC" else refits.losses(chosen)
        if np.isfinite(errors).all():
            steps.append(Step(tuple(found.names[at] for at in chosen), score(chosen), _std_error(errors)))
        if (
            method in ("forward", "lasso path")
            and steps
            and min(steps, key=lambda step: step.score) not in steps[-PATIENCE:]
        ):
            break
    if not steps:
        raise InputError(
            "The model cannot be fitted on every fold of the training rows. Use fewer folds, or more rows."
        )
    return Selection(
        tuple(sorted(steps, key=lambda step: len(step.features))), criterion, outcome_of(spec).selected_by
    )


def _refitted_path(
    found: Candidates, method: SearchMethod, criterion_of: Score, tries: int
) -> Iterable[list[int]]:
    def judge(errors: Floats, _chosen: list[int]) -> float:
        return float(errors.mean())

    if method == "forward":
        return (
            chosen
            for chosen, _ in forward(found.cross_validated, judge, MOST_STEPS, criterion_of, max(tries, 3))
        )
    if method == "backward":
        return (chosen for chosen, _ in _backward(found.cross_validated, judge, criterion_of, tries))
    return _best_subsets(found.in_sample) if method == "best subset" else _lasso_entries(found)


def _std_error(errors: Floats) -> float:
    return float(errors.std(ddof=1) / np.sqrt(len(errors))) if len(errors) > 1 else 0.0


def forward(
    subsets: Subsets, judge: Judge, most: int, criterion_of: Score | None = None, tries: int = 1
) -> Iterator[tuple[list[int], Floats]]:
    """Add one feature at a time: the best by the criterion of the `tries` that the `judge` likes most."""
    chosen: list[int] = []
    while len(chosen) < min(most, len(subsets.groups)):
        trials = {at: subsets.errors([at]) for at in range(len(subsets.groups)) if at not in chosen}
        ranked = sorted(trials, key=lambda at: judge(trials[at], [*chosen, at]))[:tries]
        best = min(ranked, key=lambda at: criterion_of([*chosen, at])) if criterion_of else ranked[0]
        chosen, subsets = [*chosen, best], subsets.adding(best)
        yield chosen, trials[best]


def _backward(
    subsets: Subsets, judge: Judge, criterion_of: Score | None = None, tries: int = 1
) -> Iterator[tuple[list[int], Floats]]:
    chosen = list(range(len(subsets.groups)))
    if len(chosen) > MOST_STEPS:
        raise InputError(
            f"Backward selection takes up to {MOST_STEPS} candidates. "
            "Use forward selection or the lasso path."
        )
    yield chosen, subsets.errors(chosen)
    while len(chosen) > 1:
        smaller = ([other for other in chosen if other != at] for at in chosen)
        trials = list(zip(smaller, subsets.errors_without_each(chosen), strict=True))
        trials = sorted(trials, key=lambda trial: judge(trial[1], trial[0]))[:tries]
        chosen, errors = min(trials, key=lambda trial: criterion_of(trial[0])) if criterion_of else trials[0]
        yield chosen, errors


def _best_subsets(subsets: Subsets) -> list[list[int]]:
    """The least training error for each number of features, by branch and bound.

    Dropping a feature never lowers the error, so a set bounds all of its subsets.
    """
    count = len(subsets.groups)
    if count > MOST_FOR_BEST_SUBSET:
        raise InputError(f"Best subset takes up to {MOST_FOR_BEST_SUBSET} candidates, and there are {count}.")
    everything = list(range(count))
    lowest, best = np.full(count + 1, np.inf), {count: everything}
    lowest[count] = subsets.errors(everything)[0]
    branches = [(lowest[count], everything, everything)]  # the set's error, the set, those still free to go
    for _ in range(MOST_BRANCHES):
        if not branches:
            return [best[size] for size in sorted(best)]
        bound, chosen, free = branches.pop()
        if not (bound < lowest[max(len(chosen) - len(free), 1) : len(chosen)]).any():
            continue
        errors = {at: error[0] for at, error in zip(chosen, subsets.errors_without_each(chosen), strict=True)}
        # The costliest drop gets the largest branch, which is then the likeliest to be cut off.
        free = sorted(free, key=lambda at: -errors[at])
        for position, at in enumerate(free):
            rest = [other for other in chosen if other != at]
            if errors[at] < lowest[len(rest)]:
                lowest[len(rest)], best[len(rest)] = errors[at], rest
            branches.append((errors[at], rest, free[position + 1 :]))
    raise InputError(
        "Too many subsets are about equally good to try them all. Use fewer candidates, or forward selection."
    )


def _lasso_entries(found: Candidates) -> list[list[int]]:
    """Features in the order in which the lasso first gives any of their terms a weight."""
    every, width = Quadratic.of(found.moments, True, found.targets), len(found.encoding.terms)
    entry = np.full(width, np.inf)
    for target in range(found.targets):
        single = replace(every, cross=every.cross[:, [target]])
        alphas = penalty_grid(single, 1.0)[0] * np.geomspace(1, 1e-4, 100)
        coefficients = np.abs(weight_path(single, alphas, 1.0))
        first = (coefficients > 0).argmax(axis=0)
        # Of two that enter at one step, the larger weight came first.
        when = -(alphas[first] + 1e-9 * coefficients[first, np.arange(width)])
        entry = np.minimum(entry, np.where(coefficients.any(axis=0), when, np.inf))
    order = np.argsort([entry[group].min() for group in found.encoding.groups], kind="stable").tolist()
    return [order[: size + 1] for size in range(min(len(order), MOST_STEPS))]


def subset_table(found: Candidates, selection: Selection) -> pd.DataFrame:
    """Give each size's subset the classical criteria of a least-squares fit to the search's rows."""
    subsets, n, names = found.in_sample, len(found.Z), found.names

    def fitted(features: Iterable[str]) -> tuple[float, int]:
        chosen = [names.index(name) for name in features]
        rank = np.linalg.matrix_rank(
            subsets.fitting[0][np.ix_(*[subsets.columns(chosen)] * 2)], hermitian=True
        )
        return float(subsets.errors(chosen)[0]) * n * found.target_variance, int(rank) + 1

    rss, terms = np.array([fitted(step.features) for step in selection.steps]).T
    full_rss, full_terms = fitted(names)
    with np.errstate(all="ignore"):
        df, noise = (
            np.where(n > terms, n - terms, np.nan),
            full_rss / (n - full_terms if n > full_terms else np.nan),
        )
        return pd.DataFrame(
            {
                "Size": [len(step.features) for step in selection.steps],
                "Adjusted R²": 1 - rss / df / (found.target_variance * n / (n - 1)),
                "Cp": rss / noise - n + 2 * terms,
                "BIC": n * (np.log(2 * np.pi * rss / n) + 1) + terms * np.log(n),
                "Features": [", ".join(step.features) for step in selection.steps],
            }
        )
