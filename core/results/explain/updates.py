"""The perceptron's updates one by one, with the numbers that would stand on a blackboard."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...words import number
from ..analysis import Analysis

MOST_TERMS_SHOWN = 6
STANDARDISED = (
    "Standardise is on, so what is added to w is not plain y·x. Press Textbook rule to check "
    "the steps by hand."
)
TEXTBOOK_RULE_IN_WORDS = (
    "The textbook rule takes the rows in their order and as they are: "
    "no standardising, shuffling or averaging."
)


@dataclass(frozen=True, eq=False)
class Update:
    """`row` is its position in the table. `before` and `after` are w, then b."""

    epoch: int
    row: int
    x: Floats
    y: int
    before: Floats
    after: Floats
    has_bias: bool

    @property
    def score(self) -> float:
        terms = self.before * np.r_[self.x, 1]
        return float(terms.sum()) if abs(terms.sum()) > 1e-13 * np.abs(terms).sum() else 0.0

    @property
    def why(self) -> str:
        wrong = "A score of 0 counts as a mistake" if self.score == 0 else "That is the wrong sign"
        result = (
            "but x is 0, so there is nothing to add to w"
            if (self.before == self.after).all()
            else "so the weights change"
        )
        return (
            f"Epoch {self.epoch}, row {self.row + 1}: x = {vector(self.x)} and y = {_signed(self.y)}. "
            f"The score w·x{' + b' * self.has_bias} is {number(self.score)}. "
            f"{wrong}, {result}."
        )

    @property
    def change(self) -> str:
        return "\n".join(
            f"{name:<6} w = {vector(coefficients[:-1])}" + f", b = {number(coefficients[-1])}" * self.has_bias
            for name, coefficients in (("before", self.before), ("after", self.after))
        )


def updates(analysis: Analysis, run: int = 0) -> list[Update]:
    """Those that were recorded. Of several perceptrons, `run` is the class that one tells from the rest."""
    model = analysis.model
    history, positive = model.fit.runs[run], run if len(model.fit.runs) > 1 else 1
    rows = analysis.rows("train")[history.rows]
    X, signs = model.encoding.matrix(analysis.table, rows), analysis.problem.target.values[rows] == positive
    epochs = 1 + np.searchsorted(np.cumsum(history.mistakes), np.arange(len(rows)), side="right")
    coefficients = np.vstack([np.zeros(X.shape[1] + 1), history.coefficients])
    return [
        Update(
            int(epochs[at]),
            int(analysis.table.origins(row)),
            X[at],
            1 if signs[at] else -1,
            coefficients[at],
            coefficients[at + 1],
            model.fit.has_intercept,
        )
        for at, row in enumerate(rows)
    ]


def as_table(steps: list[Update]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Update": at,
            "Epoch": step.epoch,
            "Row": step.row + 1,
            "x": vector(step.x),
            "y": _signed(step.y),
            "Score": number(step.score),
            "w before": vector(step.before[:-1]),
            "b before": number(step.before[-1]),
            "w after": vector(step.after[:-1]),
            "b after": number(step.after[-1]),
        }
        for at, step in enumerate(steps, start=1)
    )


def why_no_line(coefficients: Floats) -> str:
    """Nothing, if there is a line."""
    return (
        ""
        if np.nan_to_num(coefficients).any()
        else "w = 0, so every row gets the same score: there is no line to draw."
    )


def how_to_read(analysis: Analysis, run: int = 0) -> str:
    """Say where the steps differ from the textbook's."""
    spec, history, terms = analysis.spec, analysis.model.fit.runs[run], analysis.model.encoding.names
    said = {
        f"x is {_bracketed(terms)}. Rows that it gets right change nothing, and are not listed.": True,
        f"These are the first {len(history.rows)} of {sum(history.mistakes):,} updates.": (
            len(history.rows) < sum(history.mistakes)
        ),
        "Each update is multiplied by the row's weight.": bool(spec.weights),
        "The model is the average of the weights on the way.": spec.perceptron.average
        and not history.converged,
    }
    return " ".join(sentence for sentence, applies in said.items() if applies)


def vector(values: Floats) -> str:
    """With no thousands commas, which would pass for further entries."""
    return _bracketed([number(value).replace(",", "") for value in values[: MOST_TERMS_SHOWN + 1]])


def _bracketed(texts: list[str]) -> str:
    return f"({', '.join(texts[:MOST_TERMS_SHOWN] + ['…'] * (len(texts) > MOST_TERMS_SHOWN))})"


def _signed(y: int) -> str:
    return "+1" if y > 0 else "−1"
