"""Cox's partial likelihood, with Efron's rule for ties.

Within each stratum the rows run from the longest time down, so a risk set is a running sum.
Sorting is then the
only work that grows faster than the rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ...lazy import lazy
from ...progress import checkpoint
from ..rows.coded import cross_gram, gram


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Rows in that `order`. A step is one time of one stratum. `events` are the rows that ended in one."""

    order: Ints
    time: Floats
    weights: Floats
    step: Ints
    strata: list[slice]  # of the steps
    events: Ints

    @classmethod
    def of(cls, follow_up: Floats, strata: Ints, weights: Floats | None) -> "RiskSets":
        order = np.lexsort((-follow_up[:, 0], strata)) if strata.any() else np.argsort(-follow_up[:, 0])
        time, is_new = follow_up[order, 0], np.diff(strata[order], prepend=-1) != 0
        step = np.cumsum(is_new | (np.diff(time, prepend=np.inf) != 0)) - 1
        slices = list(map(slice, step[is_new], np.r_[step[is_new][1:], step[-1] + 1]))
        weights = np.ones(len(order)) if weights is None else weights[order]
        return cls(order, time, weights, step, slices, np.flatnonzero(follow_up[order, 1]))

    @lazy
    def of_event(self) -> Ints:
        return self.step[self.events]

    @lazy
    def ties(self) -> tuple[Floats, Floats]:
        """For each event, the share of its ties that Efron takes as gone, and their mean weight."""
        at, sizes = self.of_event, np.bincount(self.of_event)
        before = np.arange(len(at)) - (np.cumsum(sizes) - sizes)[at]
        return before / sizes[at], np.bincount(at, self.weights[self.events])[at] / sizes[at]

    def by_step(self, values: Floats, of_events: bool = False) -> Floats:
        return np.bincount(self.of_event if of_events else self.step, values, self.step[-1] + 1).astype(float)

    def adder(self, rows: Ints, weights: Floats) -> sparse.csr_array:
        """Return the matrix that sums these rows by step, with a weight for each."""
        starts = np.r_[0, np.cumsum(np.bincount(self.step[rows], minlength=self.step[-1] + 1))]
        return sparse.csr_array((weights, rows, starts), (len(starts) - 1, len(self.step)))

    def running(self, sums: Floats, from_start: bool = False) -> Floats:
        """Add up the steps in place: those still at risk or, `from_start`, those that have passed."""
        for stratum in self.strata:
            own = sums[stratum][::-1] if from_start else sums[stratum]
            np.cumsum(own, axis=0, out=own)
        return sums


@dataclass(frozen=True, eq=False)
class AtRisk:
    """The sums over the risk sets, at one linear predictor. `X` and `eta` are in the sets' order."""

    sets: RiskSets
    X: Floats
    eta: Floats

    @lazy
    def risk(self) -> Floats:
        return self.sets.weights * np.exp(self.eta)

    @lazy
    def totals(self) -> Floats:
        """Return the risk that each event is set against."""
        sets, at = self.sets, self.sets.of_event
        tied = sets.by_step(self.risk[sets.events], of_events=True)
        return np.asarray(sets.running(sets.by_step(self.risk))[at] - sets.ties[0] * tied[at])

    @lazy
    def means(self) -> Floats:
        """Return the mean of X over each event's risk set, weighted by risk."""
        checkpoint()
        sets, at, gone = self.sets, self.sets.of_event, self.sets.ties[0]
        sums = sets.running(sets.adder(np.arange(len(self.X)), self.risk) @ self.X)[at]
        if gone.any():
            sums -= gone[:, None] * (sets.adder(sets.events, self.risk[sets.events]) @ self.X)[at]
        sums /= self.totals[:, None]
        return np.asarray(sums)

    @property
    def log_likelihood(self) -> float:
        events = self.sets.events
        return float(self.sets.weights[events] @ self.eta[events] - self.sets.ties[1] @ np.log(self.totals))

    @lazy
    def hazards(self) -> Floats:
        """Return what each event adds to the baseline's cumulative hazard."""
        return self.sets.ties[1] / self.totals

    def exposure(self, hazards: Floats) -> Floats:
        """Sum these, one for each event, over the events that each row was at risk for."""
        sets = self.sets
        passed = sets.running(sets.by_step(hazards, of_events=True), from_start=True)[sets.step]
        passed[sets.events] -= sets.by_step(hazards * sets.ties[0], of_events=True)[sets.of_event]
        return passed

    def derivatives(self, by_event: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the gradient and the information. Each event's part may be multiplied by a number."""
        sets, times = self.sets, 1.0 if by_event is None else by_event
        expected = self.risk * self.exposure(self.hazards * times)
        residuals = -expected
        residuals[sets.events] += sets.weights[sets.events] * times
        products = gram if by_event is None else cross_gram
        return residuals @ self.X, products(
            self.X, np.maximum(expected, 0) if by_event is None else expected
        ) - products(self.means, sets.ties[1] * times)

    @lazy
    def schoenfeld(self) -> Floats:
        """Return each event's row of X, less what its risk set would lead one to expect."""
        at = self.sets.of_event
        tied = np.column_stack([np.bincount(at, column)[at] for column in self.means.T])
        return np.asarray(self.X[self.sets.events] - tied / np.bincount(at)[at, None])

    def score_residuals(self) -> Floats:
        """Return each row's part of the gradient, before its weight, in the order that the rows came in."""
        expected = np.column_stack([self.exposure(self.hazards * column) for column in self.means.T])
        found = np.exp(self.eta)[:, None] * (expected - self.X * self.exposure(self.hazards)[:, None])
        found[self.sets.events] += self.schoenfeld
        return np.asarray(found[np.argsort(self.sets.order)])
