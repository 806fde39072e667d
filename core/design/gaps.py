"""What is done about training rows that lack a feature.

Filling a gap with the median hands that feature's effect to those that go with it. That costs a
prediction little, but it makes standard errors and p-values wrong.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..arrays import Bools, Ints
from ..data.table import Table
from ..models.families.errors import reports_errors
from ..notes import Fix, Note
from ..spec import Spec
from ..words import count, names

# "withheld" is filled, with no standard errors or p-values.
Treatment = Literal["filled", "dropped", "withheld", "imputed"]
COSTLY = 0.1  # the share of rows from which imputing is offered


@dataclass(frozen=True)
class Gaps:
    """How many training rows lack a feature, and how many lack each."""

    rows: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    treatment: Treatment = "filled"
    can_impute: bool = False

    def __add__(self, other: "Gaps") -> "Gaps":
        return replace(self, rows=self.rows + other.rows, by_column=self.by_column + other.by_column)

    @property
    def columns(self) -> list[str]:
        """The one with the most gaps first."""
        return [name for name, _ in self.by_column.most_common()]


def wants_complete_rows(spec: Spec) -> bool:
    return spec.missing == "auto" and reports_errors(spec)


def gaps_in(table: Table, spec: Spec, rows: Ints) -> tuple[Gaps, Bools]:
    """Count the gaps, and mark the complete rows. A gap that the model has a flag for is a value."""
    complete, by_column = np.ones(len(rows), dtype=bool), Counter[str]()
    for name in spec.explanatory:
        if table[name].has_gaps and not spec.shape(name).flag_missing:
            missing = table[name].missing[rows]
            by_column[name] = int(missing.sum())
            complete &= ~missing
    return Gaps(len(rows) - int(complete.sum()), +by_column), complete


def gap_decision(gaps: Gaps, trained: int) -> list[Note]:
    """`trained` is how many rows the model learnt from."""
    if not gaps.rows or gaps.treatment == "filled":
        return []
    lack = f"lack{'s' * (gaps.rows == 1)} {names(gaps.columns, 3).replace('” and ', '” or ')}"
    fill = Fix("fill gaps", on_trial=False)
    impute = Fix("impute", on_trial=False) if gaps.can_impute else None
    if gaps.treatment == "imputed":
        said = (
            f"{gaps.rows:,} of the {count(trained, 'training row')} {lack}. "
            "The gaps are imputed, and the fits pooled."
        )
        return [Note("imputed", said, gaps.columns[0], fix=Fix("no imputing", on_trial=False), decision=True)]
    if gaps.treatment == "dropped":
        said = f"Trained on the {count(trained, 'complete row')}, without {gaps.rows:,} that {lack}."
        better = impute if gaps.rows >= COSTLY * (gaps.rows + trained) else None
        return [
            Note(
                "complete rows",
                said,
                gaps.columns[0],
                fix=better or fill,
                other_fix=better and fill,
                decision=True,
            )
        ]
    said = (
        f"{gaps.rows:,} of the {count(trained, 'training row')} {lack}: too many to leave out unasked. The "
        "gaps are filled, and standard errors and p-values are withheld, since filling makes them wrong."
    )
    drop = Fix("complete rows", on_trial=False)
    return [
        Note(
            "errors withheld",
            said,
            gaps.columns[0],
            fix=impute or drop,
            other_fix=drop if impute else replace(fill, kind="show errors"),
            decision=True,
        )
    ]
