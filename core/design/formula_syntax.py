"""From the text of a formula to a syntax tree, in which each node knows its place in the text.

Python's parser gets stand-ins for the names and texts, so it sees nothing that a user wrote. Nothing is run.
"""

import ast
import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise

from ..notes import InputError
from ..words import quoted

_TOKEN = re.compile(
    r"""
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    | (?P<name>`(?:[^`]|``)+`|[\w.]+)
    | (?P<text>"[^"]*"|'[^']*'|“[^”]*”)
    | (?P<sign>\*\*|[<>=!]=|<>|[-+*/^%<>=(),;×÷−≤≥≠])
    | (?P<stray>\S)
    """,
    re.VERBOSE,
)
_IN_PYTHON = {
    "^": "**",
    "=": "==",
    "<>": "!=",
    "≠": "!=",
    "≤": "<=",
    "≥": ">=",
    ";": ",",
    "×": "*",
    "÷": "/",
    "−": "-",
}
TOO_DEEP = "the formula is too deep. Make a column of a part of it."
_WORDS = ("and", "or", "not")
_QUOTE_IT = "A name with spaces or signs goes in backticks, as in `lot size`."


@dataclass(frozen=True)
class Token:
    kind: str
    written: str
    start: int

    @property
    def meaning(self) -> str:
        if self.written[0] == "`":
            return self.written[1:-1].replace("``", "`")
        return self.written[1:-1] if self.kind == "text" else self.written

    @property
    def is_word(self) -> bool:
        return self.written.lower() in _WORDS

    @property
    def in_python(self) -> str:
        if self.kind == "sign" or self.is_word:
            return _IN_PYTHON.get(self.written, self.written.lower())
        return "x"


class FormulaError(InputError):
    """`pointer` is the formula, with a line under it that marks the place."""

    def __init__(self, formula: str, token: Token, why: str) -> None:
        where = f"character {token.start + 1}, {quoted(token.written)}" if token.written else "the end"
        super().__init__(f"In {quoted(formula)}, at {where}: {why}")
        self.pointer = (
            re.sub(r"\s", " ", formula) + f"\n{' ' * token.start}{'^' * max(len(token.written), 1)}"
        )


def tokens_in(formula: str) -> list[Token]:
    return [Token(str(found.lastgroup), found.group(), found.start()) for found in _TOKEN.finditer(formula)]


def _column_tokens(formula: str) -> list[Token]:
    tokens = [*tokens_in(formula), Token("end", "", len(formula))]
    named = (token for token, then in pairwise(tokens) if token.kind == "name" and then.written != "(")
    return [token for token in named if not token.is_word]


def columns_in(formula: str) -> list[str]:
    return list(dict.fromkeys(token.meaning for token in _column_tokens(formula)))


def with_names(formula: str, names: Mapping[str, str]) -> str:
    """Replace the names of some columns."""
    for token in reversed(_column_tokens(formula)):
        if token.meaning in names:
            formula = (
                formula[: token.start]
                + as_written(names[token.meaning])
                + formula[token.start + len(token.written) :]
            )
    return formula


def as_written(name: str) -> str:
    """A column's name as a formula must have it."""
    return name if columns_in(name) == [name] else f"`{name.replace('`', '``')}`"


class Syntax:
    def __init__(self, formula: str) -> None:
        self._formula, tokens = formula, tokens_in(formula)
        self._tokens = [*tokens, Token("end", "", len(formula))]
        self._starts = list(accumulate((len(token.in_python) + 1 for token in tokens), initial=0))
        self._require_sound(tokens)
        try:
            self.tree = ast.parse(" ".join(token.in_python for token in tokens), mode="eval").body
        except (RecursionError, MemoryError) as error:  # how Python's parser refuses what is too deep
            raise FormulaError(formula, tokens[0], TOO_DEEP) from error
        except SyntaxError as error:
            token = self._at(error.offset - 1 if error.offset else self._starts[-1])
            raise FormulaError(
                formula, token, "a value is missing here, or a sign is out of place."
            ) from error

    def token(self, node: ast.expr) -> Token:
        """The first of the node."""
        return self._at(node.col_offset)

    def error(self, node: ast.expr, why: str) -> FormulaError:
        return FormulaError(self._formula, self.token(node), why)

    def _at(self, offset: int) -> Token:
        return self._tokens[bisect_right(self._starts, offset) - 1]

    def _require_sound(self, tokens: list[Token]) -> None:
        """The slips that can be named better than the parser would."""
        opened: list[Token] = []
        for at, token in enumerate(tokens):
            why = ""
            if token.kind == "stray":
                why = "this is never closed." if token.written in "`\"'“" else f"this is no sign. {_QUOTE_IT}"
            elif at and token.in_python == tokens[at - 1].in_python == "x":
                why = f"a sign is missing before this. {_QUOTE_IT}"
            elif token.written == ")" and not opened:
                why = "this bracket was never opened."
            if why:
                raise FormulaError(self._formula, token, why)
            opened = opened[:-1] if token.written == ")" else opened + [token] * (token.written == "(")
        if opened:
            raise FormulaError(self._formula, opened[-1], "this bracket is never closed.")
