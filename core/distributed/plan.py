"""What a Spec asks of a table in pieces, once that has been surveyed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..data.column import Column
from ..data.table import Table
from ..design.problem import Problem, without_empty_classes
from ..design.roles import one_cluster
from ..design.target import Target, make_target
from ..notes import InputError
from ..spec import Spec
from ..words import quoted
from .survey import Levels, PreparedPiece, Survey


@dataclass(frozen=True, eq=False)
class Plan:
    """With it, a worker poses the same problem of any piece. `codes` has the class of each label."""

    spec: Spec
    levels: Mapping[str, tuple[str, ...]]
    clusters: tuple[str, ...]
    labels: tuple[str, ...]
    codes: Floats
    classes: tuple[str, ...]

    @classmethod
    def of(cls, survey: Survey, sample: Table, spec: Spec) -> "Plan":
        def in_order(name: str, found: Levels) -> tuple[str, ...]:
            told, were_numbers = spec.kind_of(name), name not in sample.columns or sample[name].levels is None
            return found.in_order(were_numbers, told.order if told else ())

        levels = {name: in_order(name, found) for name, found in survey.levels.items()}
        clusters = survey.clusters.in_order(False, ()) if survey.clusters else ()
        if survey.clusters and np.count_nonzero(survey.clusters.counts["train"]) < 2:
            raise one_cluster(str(spec.cluster))
        if survey.outcomes is None:
            return cls(spec, levels, clusters, (), np.empty(0), ())
        labels = in_order(spec.target, survey.outcomes)
        target = _classes(
            labels,
            survey.outcomes.counts.loc[list(labels)],
            spec,
            spec.target not in levels and bool(spec.cuts),
        )
        return cls(spec, levels, clusters, labels, target.values, target.classes)

    def prepare(self, table: Table) -> Problem:
        piece_rows = PreparedPiece.of(table, self.spec, self.levels, self.clusters)
        column = piece_rows.table[self.spec.target]
        values = (
            np.r_[self.codes, np.nan][piece_rows.outcomes.in_levels(self.labels)]
            if self.classes
            else column.numbers()
        )
        return Problem(
            piece_rows.table, Target(column, values, self.classes), piece_rows.parts, (), piece_rows.roles
        )


def _classes(labels: tuple[str, ...], counts: pd.DataFrame, spec: Spec, are_bands: bool) -> Target:
    """The target of a table that has one row for each label."""
    column = Column(spec.target, "nominal", np.where(counts["all"] > 0, np.arange(len(labels)), -1), labels)
    target = (
        Target(column, np.arange(len(labels), dtype=float), labels)
        if are_bands
        else make_target(column, spec)
    )
    target = without_empty_classes(target, np.flatnonzero(counts["train"]))
    if len(target.classes) < 2:
        raise InputError(
            f"The training rows hold only one class of {quoted(spec.target)}, and a classifier needs two."
        )
    if len(unknown := np.flatnonzero(np.isnan(target.values) & (counts["validation"] + counts["test"] > 0))):
        raise InputError(
            f"The class {quoted(labels[unknown[0]])} has no training rows. Leave it out, merge it with "
            "another class, or change the split."
        )
    return target
