"""A spline's coefficients mean nothing one by one, so tables give it one line with its joint test."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Ints
from ...design.encoders import Quantity
from ...words import number
from ..analysis import Analysis


@dataclass(frozen=True, eq=False)
class Spline:
    """`rows` are its places in the table of terms."""

    name: str
    rows: Ints
    test: str
    p_value: float


def splines_of(analysis: Analysis) -> Iterator[Spline]:
    reporting = analysis.inference.reporting
    for at, (encoder, group) in enumerate(
        zip(reporting.encoding.encoders, reporting.encoding.groups, strict=True)
    ):
        if isinstance(encoder, Quantity) and encoder.knots:
            is_own = reporting.placed(np.isin(np.arange(len(reporting.encoding.terms)), group), False)
            rows = np.flatnonzero(np.resize(is_own, len(analysis.terms)))
            if analysis.anova.empty:
                yield Spline(encoder.name, rows, "a curve", np.nan)
            else:
                test = analysis.anova.iloc[at]
                yield Spline(
                    encoder.name,
                    rows,
                    f"{test['test']}({test['df']}) = {number(test['statistic'], 3)}",
                    test["p_value"],
                )
