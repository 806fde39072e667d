"""What is believed of the weights before the data are seen."""

from dataclasses import dataclass

from ...arrays import Floats


@dataclass(frozen=True, eq=False)
class Roughness:
    """One group's penalty. `matrix` is for its standardised weights, and is positive definite."""

    label: str
    kind: str
    columns: slice
    matrix: Floats
    strength: float | None  # None if it has yet to be learnt


@dataclass(frozen=True, eq=False)
class Prior:
    """Each row of `rising`, times the weights, must be at least 0."""

    groups: tuple[Roughness, ...]
    rising: Floats
