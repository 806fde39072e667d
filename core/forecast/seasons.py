"""The seasons of a calendar, as sines and cosines."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..data.calendar import Calendar, year_phase

MOST_HARMONICS = {"day": 14, "week": 25}
FEWEST_CYCLES = 1.5


@dataclass(frozen=True, eq=False)
class Season:
    """A cycle of `length` periods, with the number of the harmonic that each of its columns belongs to."""

    name: Literal["week", "year"]
    length: float
    columns: Floats
    harmonics: Ints

    def usable(self, periods: int) -> Bools:
        """Mark the columns that so many periods can estimate."""
        return (self.harmonics <= (periods - 2) // 4 + (self.length <= 12)) & (
            periods >= FEWEST_CYCLES * self.length
        )


def seasons_of(calendar: Calendar, index: Ints, known: int) -> list[Season]:
    """Return those that `known` periods are enough for, at every period of the index."""
    week, year = sum(calendar.weekmask), calendar.per_year
    phase = year_phase(calendar.days(index)) if year > 12 else index / year
    found = [_season("year", year, phase, MOST_HARMONICS.get(calendar.period, int(year) // 2))]
    found += [_season("week", week, index / week, week // 2)] * (calendar.period == "day")
    return [season for season in found if season.usable(known).any()]


def _season(name: Literal["week", "year"], length: float, phase: Floats, harmonics: int) -> Season:
    numbers = np.repeat(np.arange(1, harmonics + 1), 2)
    columns = np.cos(2 * np.pi * np.outer(phase, numbers) - np.pi / 2 * (np.arange(len(numbers)) % 2))
    varies = np.abs(columns).max(axis=0) > 1e-6  # the sine of the quickest harmonic may be 0 at every period
    return Season(name, length, columns[:, varies], numbers[varies])
