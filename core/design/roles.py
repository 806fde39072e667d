"""Columns that weigh or group the rows: weights, frequencies, exposures, groups and clusters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..data.column import Column
from ..data.table import Table
from ..models.families.errors import is_binomial, trials_of
from ..models.rows import Rows
from ..notes import Fix, InputError, leave_out
from ..spec import Role, Spec
from ..words import count, exact, quoted
from .cases import cases_in
from .follow_up import follow_up
from .panels import absorbed_codes, instrument_columns
from .subjects import subject_codes

NOUNS: dict[Role, str] = {
    "weights": "weight",
    "frequency": "frequency",
    "exposure": "exposure",
    "group": "group",
    "cluster": "cluster",
}
MOST_FREQUENCY = 1e12


@dataclass(frozen=True, eq=False)
class Roles:
    """Each has a value for every row of the table. `groups` are the codes of the groups or the clusters."""

    precision: Floats | None = None
    frequency: Floats | None = None
    exposure: Floats | None = None
    groups: Ints | None = None
    second_groups: Ints | None = None
    absorbed: Ints | None = None
    instruments: Floats | None = None
    follow_up: Floats | None = None

    def __getitem__(self, rows: Ints) -> "Roles":
        return Roles(
            *(None if values is None else values.take(rows, axis=0) for values in vars(self).values())
        )

    @property
    def weights(self) -> Floats | None:
        """What a row counts for in a score."""
        given = [values for values in (self.precision, self.frequency) if values is not None]
        return np.prod(given, axis=0) if given else None

    def given_to(self, rows: Rows) -> Rows:
        offset = None if self.exposure is None else np.log(self.exposure)
        as_they_are = {name: values for name, values in vars(self).items() if name != "exposure"}
        return replace(rows, offset=offset, **as_they_are)


def with_nominal_groups(table: Table, spec: Spec) -> Table:
    """A subject's number is only its name."""
    if spec.group in spec.explanatory:
        raise InputError(
            f"{quoted(spec.group)} is the group, so it cannot be a feature too.", leave_out(str(spec.group))
        )
    grouping = [*filter(None, [spec.group]), *spec.absorb]
    return (
        table.with_columns(*(replace(table[n].as_levels(), kind="nominal") for n in grouping))
        if grouping
        else table
    )


def roles_in(table: Table, spec: Spec) -> Roles:
    precision, exposure = (
        None if name is None else table[name].numbers() for name in (spec.weights, spec.exposure)
    )
    if is_binomial(spec) and table.portions:
        precision = table[str(trials_of(spec))].numbers() * table.portions.share
    return Roles(
        precision,
        cases_in(table, spec),
        exposure,
        _groups(table, spec),
        table[spec.second_cluster].as_levels().values if spec.second_cluster else None,
        absorbed_codes(table, spec),
        np.column_stack(list(instrument_columns(table, spec).values())) if spec.instruments else None,
        follow_up(table, spec) if spec.survival else None,
    )


def _groups(table: Table, spec: Spec) -> Ints | None:
    if grouping := spec.group or spec.cluster:
        return table[grouping].as_levels().values
    by_row = table.origins(np.arange(len(table))) if is_binomial(spec) else None
    if spec.subject and (by_row is None or spec.repeated_by):
        codes = subject_codes(table[spec.subject])
        return codes if by_row is None else codes[by_row]
    return by_row


def usable_rows(table: Table, spec: Spec, y: Floats, wanted: Bools) -> Iterator[tuple[Bools, str]]:
    """Which rows each role can use, and why not the others. A `wanted` row with a senseless value raises."""
    for role, name in spec.roles.items():
        column, fix = table[name], Fix("drop role", (role,))
        if name in spec.targets:
            raise InputError(f"{quoted(name)} is the target, so it cannot be the {NOUNS[role]} too.", fix)
        yield ~column.missing, f"left out for having no {NOUNS[role]} in {quoted(name)}"
        if role in ("group", "cluster"):
            continue
        if why := _objection(role, column, y, wanted):
            raise InputError(f"{quoted(name)} cannot be the {NOUNS[role]}: {why}", fix)
        yield column.values != 0, f"left out because the {NOUNS[role]} {quoted(name)} is 0"
    for name in spec.design_columns:
        if name in spec.targets:
            raise InputError(f"{quoted(name)} is the target, so it can play no other part.")
        yield ~table[name].missing, f"left out for having no {quoted(name)}"


def _objection(role: Role, column: Column, y: Floats, wanted: Bools) -> str:
    if column.kind != "numeric":
        return f"it is {column.kind}. Make it numeric, or choose another column."
    values = column.values
    faults = [
        (values < 0, "below zero", "Filter such rows out, or mark the value as missing"),
        ((values > 1e50) | ((values > 0) & (values < 1e-50)), "too far from 1", "Use another unit"),
    ]
    if role == "frequency":
        faults.append((values % 1 > 0, "not a whole number", "Use it as a weight instead"))
        faults.append((values > MOST_FREQUENCY, "too large", "Use it as a weight instead"))
    if role == "exposure":
        faults.append(((values == 0) & (y > 0), "0 though something was counted", "Filter such rows out"))
    for faulty, what, cure in faults:
        if len(rows := np.flatnonzero(faulty & wanted)):
            example = f"row {rows[0] + 1:,} has {exact(values[rows[0]])}"
            return f"it is {what} in {count(len(rows), 'row')} ({example}). {cure}."
    return ""


def require_clusters(roles: Roles, spec: Spec) -> None:
    """`roles` are the training rows'."""
    for name, codes in ((spec.cluster, roles.groups), (spec.second_cluster, roles.second_groups)):
        if name and codes is not None and codes.min() == codes.max():
            raise one_cluster(name)


def one_cluster(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} has one cluster in the training rows, and clustered errors need several. "
        "Choose another column, or use HC1 errors.",
        Fix("errors", ("HC1",)),
    )


def columns_for(role: Role, table: Table, spec: Spec) -> list[str]:
    """Those that could play it. For groups, the ones with levels come first."""
    columns = [column for column in table.columns.values() if column.name not in spec.targets]
    if role in ("group", "cluster"):
        return [column.name for column in sorted(columns, key=lambda column: column.is_quantity)]
    return [column.name for column in columns if column.kind == "numeric"]
