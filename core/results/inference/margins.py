"""Adjusted means and their differences, and the effect of one feature at each value of another."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Floats
from ...design.encoders import Category
from ...design.encoding import Encoding
from ...notes import InputError
from ...words import quoted
from .contrasts import Contrasts
from .effects import Averager, delta_errors, training_sample
from .inference import Inference
from .terms import CONFIDENCE, inference

MOST_LEVELS, MOST_ROWS, MOST_VALUES = 20, 5000, 9


def _averager(of: Inference) -> tuple[Contrasts, Averager]:
    model = of.of.model
    contrasts, rows = of.contrasts(
        min(MOST_ROWS, training_sample(model.fit, Encoding(()), len(model.classes)))
    )
    return contrasts, Averager.over(of.fit, model.encoding, contrasts.table, rows)


def comparable_categories(encoding: Encoding) -> dict[str, Category]:
    return {
        e.name: e for e in encoding.encoders if isinstance(e, Category) and 1 < len(e.labels) <= MOST_LEVELS
    }


def adjusted_means(of: Inference, name: str, outcome: int = -1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Average the predictions with every row at each level in turn, and compare each pair of levels.

    The pairs' p-values are corrected by Holm's method, and their intervals by Bonferroni's.
    """
    category, (contrasts, averager) = comparable_categories(of.of.model.encoding)[name], _averager(of)
    holding = (
        at
        for e, group in zip(averager.encoding.encoders, averager.encoding.groups, strict=True)
        if name in e.columns
        for at in group
    )
    if of.fit.redundant.keys() & set(holding):
        raise InputError(f"A term of {quoted(name)} is not estimable, so its levels have no adjusted means.")
    found = [averager.mean(contrasts.at_level(name, members[0])) for members in category.members]
    means, by_ones, by_X = (np.array(each)[:, outcome] for each in zip(*found, strict=True))
    errors = delta_errors(of.fit, by_ones, by_X) * (np.nan if of.fit.level_effects else 1)
    levels = pd.DataFrame({"term": category.labels, **inference(means, errors, of.fit.residual_df)})
    first, second = np.array(list(combinations(range(len(means)), 2))).T
    gaps = means[second] - means[first]
    errors = delta_errors(of.fit, by_ones[second] - by_ones[first], by_X[second] - by_X[first])
    labels = [f"{category.labels[b]} − {category.labels[a]}" for a, b in zip(first, second, strict=True)]
    pairs = pd.DataFrame({"term": labels, **inference(gaps, errors, of.fit.residual_df)})
    reach = errors * special.stdtrit(of.fit.residual_df, 1 - (1 - CONFIDENCE) / 2 / len(pairs))
    pairs = pairs.assign(p_value=holm(pairs["p_value"].to_numpy()), lower=gaps - reach, upper=gaps + reach)
    return levels.drop(columns=["statistic", "p_value"]), pairs


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(raised, 1)[np.argsort(order)])


def effects_by(of: Inference, name: str, other: str, outcome: int = -1) -> pd.DataFrame:
    """Give the average marginal effects of one feature, with every row at each `value` of the other."""
    contrasts, averager = _averager(of)
    known = contrasts.table[other].numbers()
    values, sizes = np.unique(known[~np.isnan(known)], return_counts=True)
    if len(values) > MOST_VALUES and contrasts.table[other].is_quantity:
        values = np.unique(np.nanquantile(known, np.linspace(0.05, 0.95, MOST_VALUES), method="nearest"))
    else:
        values = np.sort(values[np.argsort(-sizes, kind="stable")[:MOST_LEVELS]])
    found = []
    for contrast in list(contrasts.of(name))[:MOST_VALUES]:
        for value in values:
            held = contrasts.at({other: value})
            effect = averager.effect(
                replace(contrast, start=(*held, *contrast.start), to=(*held, *contrast.to))
            )
            found.append((contrast.term, value, effect[0][outcome], effect[1][outcome]))
    table = pd.DataFrame(found, columns=["term", "value", "estimate", "std_error"])
    return table.assign(
        **inference(table["estimate"].to_numpy(float), table["std_error"].to_numpy(float), of.fit.residual_df)
    )
