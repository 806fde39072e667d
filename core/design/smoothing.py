"""The encoders of a smooth model, and the penalties that keep them smooth."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, sample_of
from ..data.column import Column
from ..data.table import Table
from ..expressions.evaluator import Evaluator
from ..models.solvers.prior import Prior, Roughness
from ..notes import Fix, InputError
from ..spec import Shape, Spec
from ..words import quoted
from .encoders import POOLED_LEVEL, Category, Encoder, Quantity, Surface
from .encoding import Encoding

MOST_GRID_ROWS = 100_000
SURFACE_KNOTS, SURFACE_LEVELS = 8, 8
CENTRING = 300
FEWEST_GAPS = 3  # for a term that flags them


def smooth_shape(column: Column, rows: Ints, spec: Spec) -> Shape:
    """Past the training range, a curve stays flat."""
    shape, gaps = spec.shape(column.name), column.has_gaps and column.missing[rows].sum() >= FEWEST_GAPS
    return replace(shape, clip=True, flag_missing=shape.flag_missing or bool(gaps))


def with_grid(quantity: Quantity, table: Table, rows: Ints, most: int) -> Quantity:
    """At every value if there are few, or else at quantiles.

    Values that many rows share do not use them up.
    """
    rows = rows[~table[quantity.name].missing[rows]]
    x = np.asarray(Evaluator(table, rows[sample_of(len(rows), MOST_GRID_ROWS)])(quantity.plain.expression))
    values, sizes = np.unique(x, return_counts=True)
    if len(values) > most:
        reached = np.cumsum(np.minimum(sizes, len(x) / most))
        values = np.unique(
            np.r_[
                values[0],
                values[np.searchsorted(reached, np.linspace(0, reached[-1], most)[1:-1])],
                values[-1],
            ]
        )
    if len(values) < 2:
        return quantity
    shares = tuple(float(np.interp(x, values, tent).mean()) for tent in np.eye(len(values)))
    return replace(quantity, grid=tuple(values.tolist()), shares=shares)


def with_curve(main: Quantity | Category, table: Table, rows: Ints, spec: Spec) -> Quantity | Category:
    """A curve that the user has shaped stays as it is.

    No level is a baseline: each is drawn towards the mean.
    """
    if isinstance(main, Category):
        return replace(main, has_baseline=len(main.labels) <= 2)
    curved = with_grid(main, table, rows, spec.knots)
    return curved if main.shape.curve == "line" and len(curved.grid) > 2 else main


def coarse(main: Quantity | Category, table: Table, rows: Ints, knots: int) -> Quantity | Category:
    """As one side of a surface: few knots, or the commonest levels and the rest together."""
    if isinstance(main, Quantity):
        return with_grid(main, table, rows, min(knots, SURFACE_KNOTS))
    order = np.argsort(-np.array(main.shares), kind="stable").tolist()
    common, rest = (
        (order, [])
        if len(order) <= SURFACE_LEVELS
        else (sorted(order[: SURFACE_LEVELS - 1]), order[SURFACE_LEVELS - 1 :])
    )
    groups = [[at] for at in sorted(common)] + [rest] * bool(rest)
    return Category(
        main.name,
        tuple(POOLED_LEVEL if group[1:] else main.labels[group[0]] for group in groups),
        tuple(tuple(level for at in group for level in main.members[at]) for group in groups),
        tuple(sum(main.shares[at] for at in group) for group in groups),
        has_baseline=False,
    )


def can_be_forced(column: Column, spec: Spec, classes: int) -> bool:
    """Only its own curve may depend on it, and there must be one score for that to raise."""
    elsewhere = {name for pair in spec.products for name in pair}
    placed = spec.location and column.name in (spec.location.latitude, spec.location.longitude)
    return (
        column.is_quantity
        and classes <= 2
        and spec.shape(column.name).curve == "line"
        and not spec.shape(column.name).seasons
        and column.name not in elsewhere
        and not placed
    )


def require_forceable(table: Table, spec: Spec, classes: int) -> None:
    for name, _ in spec.directions:
        if name in spec.chosen and not can_be_forced(table[name], spec, classes):
            raise InputError(
                f"The curve of {quoted(name)} cannot be forced. "
                f"That takes a number with no hand-made curve, product "
                "or location, and at most two classes.",
                Fix("drop direction", (name,)),
            )


def prior_of(encoding: Encoding, spec: Spec) -> Prior:
    groups, start, known = [], 0, dict(spec.strengths)
    for encoder in encoding.encoders:
        for kind, matrix in _penalties(encoder):
            label, columns = f"{kind} of {encoder.name}", slice(start, start := start + len(matrix))
            groups += [Roughness(label, kind, columns, matrix, known.get(label))] * bool(len(matrix))
    return Prior(tuple(groups), _rising(encoding, spec))


def _penalties(encoder: Encoder) -> Iterator[tuple[str, Floats]]:
    """Yield the kind and the matrix of each penalty on the encoder's terms, in their order."""
    if isinstance(encoder, Quantity):
        flags = int(encoder.shape.flag_missing)
        yield "line", np.eye(1)
        yield "bends", np.eye(encoder.width - 1 - len(encoder.seasons) - len(encoder.grid) - flags)
        yield "season", np.eye(len(encoder.seasons))
        yield "curve", _of_neighbours(len(encoder.grid))
        yield "gap", np.eye(flags)
    elif isinstance(encoder, Surface):
        yield "surface", np.kron(_of_side(encoder.left), _of_side(encoder.right))
    else:
        yield (
            {"category": "levels", "product": "product", "place": "map"}[encoder.kind],
            np.eye(encoder.width),
        )


def _of_side(side: Quantity | Category) -> Floats:
    """A surface's average over either feature is held near 0, so what one feature does stays in its
    own curve.
    """
    matrix = _of_neighbours(len(side.grid)) if isinstance(side, Quantity) else np.eye(side.width)
    return matrix + CENTRING * np.outer(side.shares, side.shares)


def _of_neighbours(size: int) -> Floats:
    """The squared steps and turns between neighbours, and a little of the weights themselves.

    It is scaled so that a strength means the same for any number of them.
    """
    if size < 2:
        return np.eye(size)
    steps, turns = (np.diff(np.eye(size), order, axis=0) for order in (1, 2))
    matrix = steps.T @ steps + (size / 10) ** 2 * turns.T @ turns + np.eye(size) / size**2 + 10 / size**3
    spread = np.linalg.inv(matrix)
    return np.asarray(matrix * (np.trace(spread) / size - spread.mean()))


def _rising(encoding: Encoding, spec: Spec) -> Floats:
    """For each forced curve, its steps from one point of its grid to the next."""
    forced, steps = dict(spec.directions), [np.zeros((0, len(encoding.terms)))]
    for encoder, columns in zip(encoding.encoders, encoding.groups, strict=True):
        if isinstance(encoder, Quantity) and encoder.name in forced:
            differences = (
                np.diff(np.c_[encoder.grid, np.eye(len(encoder.grid))], axis=0)
                if encoder.grid
                else np.ones((1, 1))
            )
            steps.append(np.zeros((len(differences), len(encoding.terms))))
            steps[-1][:, columns[: differences.shape[1]]] = (
                differences if forced[encoder.name] == "rises" else -differences
            )
    return np.vstack(steps)
