"""Which analyses can run on a table in pieces, and the choices that they leave to the data."""

from dataclasses import replace

import numpy as np

from ..data.table import Table
from ..design.cases import holds_shares
from ..design.derived import prepared
from ..design.formula_syntax import columns_in
from ..design.problem import default_features
from ..design.subjects import with_subject
from ..design.target import needs_cuts
from ..models.families.errors import trials_of
from ..models.families.registry import family_of
from ..notes import InputError
from ..spec import Spec, Timeline
from ..words import quoted
from .survey import Survey


def obstacle(table: Table, spec: Spec) -> str:
    """Why this needs all the rows in memory, if it does."""
    read = {name for derived in spec.derived for name in columns_in(derived.formula)}
    typed = prepared(table, spec)
    reasons = {
        f"The model {spec.model} is not made of sums over the rows": not family_of(spec).by_sums,
        f"A split by {spec.split.method} has to sort the rows": spec.split.method in ("time", "group"),
        "A share with its trials is made into rows": trials_of(spec) and holds_shares(typed[spec.target]),
        "Absorbed effects are found by going back and forth over the rows": spec.absorb,
        "A second cluster needs a sum for each pair of clusters": spec.second_cluster,
        "Imputing takes values from other rows": spec.impute,
        "A location effect has to cluster the rows": spec.location,
        "Rows that are left out by hand are known by their place": spec.left_out,
        "Merged levels take their commonest spelling": any(kind.merged for kind in spec.kinds),
        "A formula with an ordinal has to know all its levels": any(
            typed[name].kind == "ordinal" for name in read
        ),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def with_hash_split(spec: Spec) -> Spec:
    """A random split shuffles the rows' places, which pieces do not have."""
    return spec.but(split=replace(spec.split, method="hash")) if spec.split.method == "random" else spec


def settled(table: Table, spec: Spec) -> Spec:
    """`table` has only some of the rows, so a column that does not vary in them stays a feature for now."""
    if reason := obstacle(table, spec):
        raise InputError(f"{reason}, so it cannot run on Dask. Fit a sample of the table in memory instead.")
    spec, typed = with_hash_split(spec), prepared(table, spec)
    if spec.features is None:
        varied = (
            replace(column, values=np.arange(2), levels=column.levels and ("", ""))
            for column in typed.columns.values()
        )
        spec = spec.but(features=default_features(typed.with_columns(*varied), spec))
    if spec.subject is None:
        spec = with_subject(typed, spec)
    if spec.timeline is None:  # pieces have no order
        spec = spec.deciding(timeline=Timeline())
    target = typed[spec.target]
    if needs_cuts(target, spec):
        raise InputError(f"Say where to cut {quoted(spec.target)} into classes, or make it a category.")
    return spec


def without_constants(survey: Survey, spec: Spec) -> Spec:
    def varies(name: str) -> bool:
        if name in survey.levels:
            return bool((survey.levels[name].counts["all"].drop("") > 0).sum() > 1)
        return survey.ranges[name].low < survey.ranges[name].high

    return spec.with_features(list(filter(varies, spec.chosen)))
