"""Cuts a tree into steps, each within a spreadsheet's 8,192 characters and a database's depth."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...expressions.tree import Call, Expression, Named, Node
from .cells import Cell

MOST_NODES = 240
MOST_DEPTH = 7  # SQL Server nests CASE ten deep, and a cell takes up to three


def steps_for(results: Iterable[Expression]) -> dict[Expression, int]:
    """Return the nodes to work out beforehand: those that are named, used twice or long.

    Each has a stage, and needs only steps of earlier stages.
    """
    order, uses = _parts_first(results)
    stages: dict[Expression, int] = {}
    forms: dict[Expression, _Form] = {}
    for node in order:
        node_parts = _parts_of(node)
        parts = {at: forms[part] for at, part in enumerate(node_parts)}
        for at in sorted(parts, key=lambda at: -parts[at].size):
            if sum(form.size for form in parts.values()) > MOST_NODES or parts[at].depth >= MOST_DEPTH:
                stages[node_parts[at]], parts[at] = parts[at].after, _Form(1, 0, parts[at].after + 1)
        after = max((form.after for form in parts.values()), default=0)
        if not isinstance(node, Node) or (isinstance(node, Cell) and uses[node] == 1):
            forms[node] = _Form(1, 0, 0)
        elif uses[node] == 1 and not isinstance(node, Named):
            size = (1 if isinstance(node, Call) else 8) + sum(form.size for form in parts.values())
            forms[node] = _Form(size, 1 + max((form.depth for form in parts.values()), default=0), after)
        else:
            stages[node], forms[node] = after, _Form(1, 0, after + 1)
    return dict(sorted(stages.items(), key=lambda step: step[1]))


class _Form(NamedTuple):
    """A node as it will be written, and how many stages must come before it."""

    size: int
    depth: int
    after: int


def _parts_first(results: Iterable[Expression]) -> tuple[list[Expression], Counter[Expression]]:
    """Return every node after its parts, and its uses. Chained formulas are too deep for recursion."""
    order, uses, waiting = [], Counter[Expression](), [(result, False) for result in results]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            order.append(node)
        elif not uses[node]:
            waiting += [(node, True), *((part, False) for part in reversed(_parts_of(node)))]
        uses[node] += not is_ready
    return order, uses


def _parts_of(node: Expression) -> tuple[Expression, ...]:
    return node.parts if isinstance(node, Node) else ()
