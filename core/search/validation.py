"""The validation of a risk model that TRIPOD asks for: discrimination, the Brier score and calibration."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..arrays import Floats, Ints
from ..design.problem import Problem
from ..design.split import Part
from ..models.families.registry import outcome_of
from ..models.rows import Rows
from ..models.solvers.losses import log_loss
from ..models.solvers.newton import maximise
from ..notes import InputError
from ..progress import stage
from ..results.analysis import Analysis
from ..results.training import Trained, train_on_fold
from ..spec import Search, Spec
from .candidates import candidate_names, searched_model
from .first_features import certain_leaks, opening_features
from .selection import select_for

DRAWS, DRAWS_WITH_SEARCH, MOST_ROWS = 200, 50, 50_000
MEASURES = ("Discrimination", "Brier score", "Calibration slope", "Calibration intercept")


@dataclass(frozen=True, eq=False)
class Validation:
    """`measures` and the calibration `curve` each have a value, its interval, and the `apparent` value."""

    measures: pd.DataFrame
    curve: pd.DataFrame
    part: Part
    draws: int


def validate(analysis: Analysis) -> Validation:
    """Bootstrap the held-out rows or, where every row was fitted, take off Harrell's optimism."""
    part, spec, model = analysis.lead, analysis.spec, analysis.model
    problem, rows = analysis.problem.for_any_features(), analysis.rows(part)
    if len(rows) > MOST_ROWS or analysis.share_at_hand < 1:
        raise InputError(
            f"The bootstrap takes up to {MOST_ROWS:,} rows. With more, the cards' own intervals will do."
        )
    if spec.frequency or problem.table.portions:
        raise InputError("The bootstrap draws single cases, so it cannot take a row that stands for several.")
    z = _logits(model, problem, rows)
    grid, knots = np.linspace(np.quantile(z, 0.02), np.quantile(z, 0.98), 30), np.quantile(z, [0.1, 0.5, 0.9])

    def measured(some: Trained, at: Ints) -> Floats:
        return _measures(problem, spec, some, at, grid, knots)

    draws, refit = DRAWS_WITH_SEARCH if spec.searched and part == "train" else DRAWS, _refitter(problem, spec)
    random, spread, optimism = np.random.RandomState(0), list[Floats](), list[Floats]()
    for done in range(draws):
        with stage("Drawing the rows again", done / draws), suppress(InputError):  # a draw may lack a class
            spread.append(measured(model, drawn := _drawn(problem, rows, random)))
            if part == "train":
                optimism.append(measured(other := refit(drawn), drawn) - measured(other, rows))
    if len(spread) < draws / 2 or len(optimism) < draws / 2 * (part == "train"):
        raise InputError("There are too few events: most draws of the rows could not be fitted or scored.")
    apparent, shift = measured(model, rows), np.mean(optimism, axis=0) if optimism else 0.0
    lower, upper = np.quantile(spread, [0.025, 0.975], axis=0) - shift
    found = pd.DataFrame({"value": apparent - shift, "lower": lower, "upper": upper, "apparent": apparent})
    curve = found[len(MEASURES) :].clip(0, 1).assign(predicted=expit(grid))
    return Validation(
        found[: len(MEASURES)].set_axis(MEASURES), curve, part, len(optimism if part == "train" else spread)
    )


def _drawn(problem: Problem, rows: Ints, random: np.random.RandomState) -> Ints:
    """The rows of a cluster are drawn together."""
    if (clusters := problem.roles[rows].groups) is None:
        return np.sort(random.choice(rows, len(rows)))
    codes, known = pd.factorize(clusters)
    return np.repeat(
        rows, np.bincount(random.randint(len(known), size=len(known)), minlength=len(known))[codes]
    )


def _refitter(problem: Problem, spec: Spec) -> Callable[[Ints], Trained]:
    """Return what makes the model anew from some rows, with any search for its features."""
    is_guessed, search = "features" in spec.decided, spec.search or Search()
    leaks = certain_leaks(problem, spec) if spec.searched else set()

    def refit(rows: Ints) -> Trained:
        drawn, features = problem.on_rows(rows), spec.chosen
        if spec.searched and is_guessed:
            features = opening_features(drawn, spec, leaks)
        elif spec.searched:
            names = [
                name
                for name in candidate_names(drawn, spec)
                if name in spec.chosen or name not in {*leaks, *search.without}
            ]
            found = select_for(drawn, searched_model(spec, names), names, search.method, search.criterion)
            features = (found.simplest_as_good if search.simplest else found.best).features
        return train_on_fold(problem, spec.with_features(features), rows)

    return refit


def _logits(model: Trained, problem: Problem, rows: Ints) -> Floats:
    return np.asarray(
        logit(np.clip(model.link.inverse(model.linear_predictor(problem.table, rows)), 1e-9, 1 - 1e-9))
    )


def _measures(
    problem: Problem, spec: Spec, model: Trained, rows: Ints, grid: Floats, knots: Floats
) -> Floats:
    truth, z = problem.truth(rows), _logits(model, problem, rows)
    if not 0 < truth.total(truth.actual) < truth.mass * (1 - 1e-12):
        raise InputError("These rows lack events, or rows without one.")
    found = outcome_of(spec).measure(truth, np.asarray(model.link.link(expit(z))), model.link, spec)

    def refitted(X: Floats, intercept: bool = True, offset: Floats | None = None) -> Floats:
        given = Rows.of(X, truth.actual, precision=truth.weights, offset=offset)
        ridge = 1e-9 * np.eye(X.shape[1] + intercept)  # so that a draw that is separated has an answer
        return maximise(given, log_loss, intercept, penalty=ridge).estimate(model.link).params[:, 0]

    slope, level, curve = (
        refitted(z[:, None])[1],
        refitted(np.ones((len(z), 1)), False, z)[1],
        refitted(_bent(z, knots)),
    )
    brier = truth.mean((expit(z) - truth.actual) ** 2)
    measures: Floats = np.r_[
        found.get("concordance", found["auc"]),
        brier,
        slope,
        level,
        expit(curve[0] + _bent(grid, knots) @ curve[1:]),
    ]
    return measures


def _bent(z: Floats, knots: Floats) -> Floats:
    """Return a natural spline with three knots."""
    cubes, (low, middle, high) = np.maximum(z[:, None] - knots, 0) ** 3, knots
    if not low < middle < high:
        return z[:, None]
    return np.column_stack(
        [z, cubes @ [high - middle, low - high, middle - low] / (high - middle) / (high - low) ** 2]
    )
