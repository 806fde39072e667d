"""The encoders of a table in pieces. They are the ones that the same rows would give in memory."""

import numpy as np

from ..arrays import Floats
from ..data.table import Table
from ..design.encoders import Category, Quantity
from ..design.encoding import Encoding
from ..design.learning import (
    MOST_QUANTILE_ROWS,
    Extent,
    category_from,
    combined,
    quantity_from,
    require_features,
)
from ..design.problem import Problem
from ..spec import Spec
from .plan import Plan
from .survey import Survey
from .whole import PartOfWhole


def learn_distributed(drawn: PartOfWhole, survey: Survey, plan: Plan, sample: Problem) -> Encoding:
    spec, table = plan.spec, sample.table
    require_features(table, spec)
    quantities = [name for name in spec.chosen if table[name].is_quantity]
    values = _values(drawn, survey, plan, [name for name in quantities if _needs_a_pass(name, survey, spec)])
    mains: dict[str, Quantity | Category] = {}
    for name in spec.chosen:
        if name in quantities:
            some = values[name] if name in values else table[name].numbers(sample.parts.train)
            mains[name] = quantity_from(Extent(*span_of(name, survey, plan), some), spec.shape(name))
        else:
            cases = survey.levels[name].counts.loc[[*plan.levels[name], ""], "cases"].to_numpy()
            mains[name] = category_from(plan.levels[name], cases, spec.shape(name))
    return combined(mains, table, sample.parts.train, spec)


def span_of(name: str, survey: Survey, plan: Plan) -> tuple[float, float]:
    """Return a column's training range. An ordinal's ranks are known only once all its levels are."""
    if name not in plan.levels:
        return survey.ranges[name].low, survey.ranges[name].high
    ranks = np.flatnonzero(survey.levels[name].counts.loc[list(plan.levels[name]), "train"])
    return float(ranks.min(initial=len(plan.levels[name]))), float(ranks.max(initial=-1))


def _needs_a_pass(name: str, survey: Survey, spec: Spec) -> bool:
    """A long column's median is worth a pass only if it can change the fit or a score."""
    found, is_combined = survey.ranges[name], any(name in pair for pair in spec.products)
    return bool(
        found.gaps.any()
        or is_combined
        or spec.shape(name).curve != "line"
        or sum(found.cases) <= MOST_QUANTILE_ROWS
    )


def _values(drawn: PartOfWhole, survey: Survey, plan: Plan, names: list[str]) -> dict[str, Floats]:
    shares = {name: survey.positions(survey.ranges[name].cases, MOST_QUANTILE_ROWS) for name in names}

    def of_piece(table: Table, at: int) -> tuple[list[Floats], ...]:
        problem = plan.prepare(table)
        train = problem.parts.train
        frequency = problem.roles[train].frequency

        def chosen(name: str) -> Floats:
            x = problem.table[name].numbers(train)
            return x[shares[name].within(at, ~np.isnan(x) * (1.0 if frequency is None else frequency))]

        return tuple([chosen(name)] for name in shares)

    found = drawn.reduce("Finding medians", of_piece, survey.pieces[0]) if names else ()
    return {name: np.concatenate(pieces) for name, pieces in zip(names, found, strict=True)}
