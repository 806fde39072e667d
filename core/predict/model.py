"""From rows of a table to scores and predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..design.encoding import Encoding
from ..reading.table import Table
from ..solvers.fit import Linear
from ..solvers.links import Link


@dataclass(frozen=True, eq=False)
class Model:
    """A score is the linear part: the prediction, its log, the log odds or the perceptron's w·x."""

    encoding: Encoding
    fit: Linear
    classes: tuple[str, ...]

    @property
    def link(self) -> Link:
        return self.fit.link

    @property
    def has_probabilities(self) -> bool:
        return self.link.has_probabilities

    def scores(self, table: Table, rows: Ints) -> Floats:
        return self.per_row(table, rows, self.fit.scores)

    def per_row(self, table: Table, rows: Ints, of_matrix: Callable[[Floats], Floats]) -> Floats:
        if not len(rows):
            return of_matrix(self.encoding.matrix(table, rows))
        encoded = self.encoding.rows(table, rows, np.empty(len(rows)), passes=1)
        return encoded.gather(lambda block: of_matrix(block.X))

    def labelled(self, scores: Floats, threshold: float) -> NDArray[Any]:
        """Predictions in the target's units, or as the names of classes."""
        predicted = self.link.predict(scores, threshold)
        return np.array(self.classes, dtype=object)[predicted.astype(int)] if self.classes else predicted
