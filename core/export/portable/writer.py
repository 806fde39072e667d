"""What writing a recipe down has in common in every language."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from ...expressions.tree import Call, Expression, Named, Node
from .cells import Cell, Gap, Level, Lookup
from .recipe import Recipe, Result


class Writer(ABC):
    """`forms` has a pattern for each operator but + − × ÷. In "min" and "max", {all} is every argument."""

    forms: Mapping[str, str]

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def text(self, node: Expression) -> str:
        return self.step(node) if node in self.recipe.steps else self.definition(node)

    def definition(self, node: Expression) -> str:
        match node:
            case Call("+" | "-" | "*" | "/" as sign, arguments):
                return f"({f' {sign} '.join(map(self.text, arguments))})"
            case Call(operator, arguments):
                texts = list(map(self.text, arguments))
                return self.forms[operator].format(*texts, all=", ".join(texts))
            case Named(_, value):
                return self.text(value)
            case Cell():
                return self.cell(node)
            case Gap(cell):
                return self.gap(cell)
            case Level():
                return self.level(node)
            case Lookup():
                return self.lookup(node)
        assert not isinstance(node, Node)
        return self.number(float(node))

    def result(self, result: Result) -> str:
        return (
            self.label(self.text(result.value), result.labels) if result.labels else self.text(result.value)
        )

    def step(self, node: Expression) -> str:
        return self.recipe.steps[node].name

    def number(self, value: float) -> str:
        return repr(value)

    @abstractmethod
    def cell(self, cell: Cell) -> str: ...
    @abstractmethod
    def gap(self, cell: Cell) -> str: ...
    @abstractmethod
    def level(self, level: Level) -> str: ...
    @abstractmethod
    def lookup(self, lookup: Lookup) -> str: ...
    @abstractmethod
    def label(self, position: str, labels: tuple[str, ...]) -> str: ...
