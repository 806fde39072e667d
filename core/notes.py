"""What Fitboard tells the user: notes about a result, and the one error for bad input."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError


@dataclass(frozen=True)
class Fix:
    """A change to the Spec that a button can make. `search/fixes.py` has the label and effect of each kind.

    Advice is `on_trial`: it is offered only if it does the predictions no harm.
    """

    kind: str
    arguments: tuple[Any, ...] = ()
    on_trial: bool = True
    gain: str = ""  # what it did when it was tried


@dataclass(frozen=True)
class Note:
    """What happened and what to do, in plain text. It may quote users' text, so pages escape it.

    `kind` names what it is about, whatever its wording. A `decision` says what Fitboard chose for the user,
    and its fix chooses otherwise.
    """

    kind: str
    message: str
    column: str | None = None
    warning: bool = False
    fix: Fix | None = None
    other_fix: Fix | None = None
    decision: bool = False


class InputError(ValueError):
    """The data or the choices cannot work. The message says why, and is safe to show."""

    def __init__(self, message: str, fix: Fix | None = None) -> None:
        super().__init__(message)
        self.fix = fix


class NoRowsError(InputError):
    """One file of many may be empty."""


def leave_out(column: str) -> Fix:
    return Fix("leave out", (column,))


def use(model: str) -> Fix:
    return Fix("use", (model,))


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    what = problem["msg"].removeprefix("Value error, ")
    return f"{where}: {what}" if where else what
