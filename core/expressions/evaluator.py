"""Expressions, worked out for the rows of a table."""

from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table
from .operations import IN_NUMPY
from .tree import ByLevel, Call, Expression, Named, Number


class Evaluator:
    def __init__(self, table: Table, rows: Ints, shared: frozenset[Expression] = frozenset()) -> None:
        self._table, self._rows, self._shared = table, rows, shared
        self._known: dict[Expression, Any] = {}

    def __call__(self, expression: Expression) -> Any:
        if expression not in self._shared:
            return self._work_out(expression)
        if expression not in self._known:
            self._known[expression] = self._work_out(expression)
        return self._known[expression]

    def into(self, out: Floats, expression: Expression) -> None:
        """Most terms are a column as it stands, whose rows need only be copied once."""
        column = self._table[expression.column] if isinstance(expression, Number) else None
        if column and column.values.dtype == out.dtype and not column.has_gaps:
            column.values.take(self._rows, out=out, mode="wrap")  # the default mode makes a copy first
        else:
            out[:] = self(expression)

    def _work_out(self, expression: Expression) -> Any:
        match expression:
            case Call(operation, arguments):
                return IN_NUMPY[operation](*map(self, arguments))
            case Number(name, fill):
                x = self._table[name].numbers(self._rows)
                return np.where(np.isnan(x), fill, x) if self._table[name].has_gaps else x
            case ByLevel(name, table, otherwise):
                column = self._table[name]
                values = [table.get(level, otherwise) for level in (*(column.levels or ()), None)]
                dtype = np.int32 if isinstance(otherwise, int) else float
                return np.array(values, dtype).take(column.values.take(self._rows))
            case Named(_, value):
                return self(value)
        return expression
