"""How a file as a whole is written, which settles what a column's own values leave open."""

from dataclasses import dataclass, field

from ...spec import Reading
from .numbers import Mark


@dataclass(frozen=True)
class Conventions:
    told: Reading = field(default_factory=Reading)
    decimal: Mark = "."
    day_first: bool = False
    typed_cells: bool = False  # its numbers were never text
    workbook: bool = False
