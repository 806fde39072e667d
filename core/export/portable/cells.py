"""The leaves of an exported tree, which read an input's cell. Each language writes them in its own way."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...expressions.tree import Expression, Node
from ...results.predict.new_rows import Input

UNSEEN, BLANK = -1.0, -2.0
# What the reader makes of the spaces that people paste. A run of spaces is then one.
SPACES = {"\xa0": " ", "\u202f": " ", "\t": " ", "\n": " ", "\r": " ", "\u200b": ""}


@dataclass(frozen=True, eq=False)
class Cell(Node):
    """An input's number, or its days since 1970. Where it has none, 0."""

    known: Input

    @property
    def column(self) -> str:
        return self.known.name

    @property
    def words(self) -> dict[str, float]:
        """In lower case, the texts that stand for a number."""
        meant = self.known.answers | {text.lower(): code for text, code in self.known.aliases or ()}
        return {text: float(code) for text, code in meant.items()}


@dataclass(frozen=True, eq=False)
class Gap(Node):
    """1 where the cell has no value, or else 0."""

    cell: Cell


@dataclass(frozen=True, eq=False)
class Level(Node):
    """The position that an input's text has in `spellings`, or UNSEEN, or BLANK."""

    column: str
    spellings: Mapping[str, float]
    ignores_case: bool


@dataclass(frozen=True, eq=False)
class Lookup(Node):
    key: Expression
    table: Mapping[float, float]
    otherwise: float

    @property
    def parts(self) -> tuple[Expression, ...]:
        return (self.key,)
