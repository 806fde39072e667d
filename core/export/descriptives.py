"""A paper's Table 1: the model's columns on the rows that it learnt from, overall and by a group."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Ints, unrolled
from ..data.column import Column
from ..design.follow_up import time_title
from ..design.problem import Problem
from ..models.families.errors import is_binomial
from ..notes import InputError
from ..results.checks.group_metrics import members
from ..spec import Spec
from ..words import number, percent, quoted
from .model_table import ModelTable, Row

MOST_GROUPS, MOST_LEVELS, MOST_CASES = 12, 30, 20_000_000


def descriptives(problem: Problem, spec: Spec, by: str | None = None) -> ModelTable:
    """`problem` has the rows that are left for the Spec's features."""
    if len(problem.table) < problem.table.rows_in_all:
        raise InputError("Table 1 needs all the rows in memory, and only a sample of this table is.")
    table, rows, labels = problem.table, _cases(problem, spec), dict(spec.view.labels)
    groups = {f"{by} = {name}": rows[at] for name, at in (members(table[by], rows) if by else {}).items()}
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{quoted(by)} has {len(groups):,} groups, and the table has room for {MOST_GROUPS}."
        )
    groups = {"All": rows} | groups
    described = [*_outcomes(problem, spec), *(table[name] for name in (*spec.explanatory, *spec.instruments))]
    lines = tuple(
        line
        for column in described
        if column.name != by
        for line in _lines(column, labels.get(column.name, column.name), list(groups.values()))
    )
    note = "These are the rows that the model learnt from. Shares are of the rows that have a value."
    note += " The weights are not applied." * bool(spec.weights)
    sizes = ("N", *(f"{len(group):,}" for group in groups.values()))
    return ModelTable(("", *groups), lines, (sizes,), note)


def _outcomes(problem: Problem, spec: Spec) -> list[Column]:
    if (follow_up := problem.roles.follow_up) is None:
        return [problem.table[name] for name in spec.targets]
    events = Column("Event", "nominal", np.nan_to_num(follow_up[:, 1]).astype(int), ("not yet", "happened"))
    return [Column(time_title(spec), "numeric", follow_up[:, 0]), events]


def _cases(problem: Problem, spec: Spec) -> Ints:
    rows = problem.parts.train
    if is_binomial(spec):  # each row of the file comes once for its successes and once for its failures
        return rows[np.unique(problem.table.origins(rows), return_index=True)[1]]
    if (frequency := problem.roles[rows].frequency) is None:
        return rows
    if frequency.sum() > MOST_CASES:
        raise InputError(f"The rows stand for over {MOST_CASES:,} cases, which is too many to describe.")
    return rows[unrolled(frequency, MOST_CASES)]


def _lines(column: Column, label: str, groups: list[Ints]) -> Iterator[Row]:
    known = [rows[~column.missing[rows]] for rows in groups]
    yield (f"{label}, n", *(f"{len(rows):,}" for rows in known))
    if column.levels is None:
        for title, write in (("mean (SD)", _mean), ("median (quartiles)", _median)):
            yield (f"\u00a0\u00a0{title}", *(write(column, rows) if len(rows) else "" for rows in known))
    else:
        sizes = np.array([np.bincount(column.values[rows], minlength=len(column.levels)) for rows in known])
        shown = np.sort(np.argsort(-sizes[0], kind="stable")[:MOST_LEVELS])
        counts = [
            *((column.levels[at], sizes[:, at]) for at in shown),
            ("other levels", np.delete(sizes, shown, 1).sum(axis=1)),
        ]
        for level, each in (pair for pair in counts if pair[1][0]):
            shares = (
                f"{n:,} ({percent(n / len(rows), 1)})" if len(rows) else ""
                for n, rows in zip(each, known, strict=True)
            )
            yield (f"\u00a0\u00a0{level}", *shares)
    if len(known[0]) < len(groups[0]):
        yield (
            "\u00a0\u00a0missing",
            *(f"{len(rows) - len(some):,}" for rows, some in zip(groups, known, strict=True)),
        )


def _text(column: Column, value: float) -> str:
    return column.text(np.floor(value)) if column.kind == "date" else number(value)


def _mean(column: Column, rows: Ints) -> str:
    x = column.values[rows]
    sd = number(x.std(ddof=1) if len(x) > 1 else np.nan) + " days" * (column.kind == "date")
    return f"{_text(column, x.mean())} ({sd})"


def _median(column: Column, rows: Ints) -> str:
    low, middle, high = (
        _text(column, value) for value in np.quantile(column.values[rows], [0.25, 0.5, 0.75])
    )
    return f"{middle} ({low} to {high})"
