"""The rows of an analysis on Dask. Each piece is scored as rows in memory are, and the sums are added."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..data.table import Table
from ..design.encoders import MISSING_LEVEL, Category, Quantity
from ..design.encoding import Encoding
from ..design.notes import gap_notes, unseen_notes
from ..design.panels import endogenous_terms
from ..design.problem import Problem
from ..design.smoothing import prior_of
from ..design.split import PARTS, Part
from ..models.families.family import Task
from ..models.families.registry import takes
from ..models.outcomes.outcome import Context, Tally, Truth
from ..models.rows import Block, added
from ..models.solvers.moments import Moments, Spread, moments_in, origin_of
from ..notes import Note
from ..results.population import Learnt
from ..results.predict.intervals import CalibrationRows
from ..results.scored_rows import ScoredRows
from ..results.training import Trained
from ..spec import Spec, Split
from .dask_rows import DaskRows, Recipe
from .learning import span_of
from .plan import Plan
from .survey import Share, Survey
from .whole import PartOfWhole

MOST_MISSES = 200_000  # of each part, that intervals are calibrated on
MOST_RANKED = (
    2_000_000  # rows × classes. Past this, predictions are rounded before they are ranked for the AUC
)
RANKING_STEPS = 100_000  # to a standard deviation

# A part's tally, its rows to calibrate on and, for the training rows, the moments of the terms and of y.
Sums = tuple[Tally, list[CalibrationRows], tuple[Moments, ...]]


@dataclass(frozen=True, eq=False)
class OnDask:
    """`learn` fits another Spec to the same table."""

    sample: PartOfWhole
    survey: Survey
    plan: Plan
    problem: Problem
    learn: Callable[[Spec], Learnt]
    _known: dict[tuple[Part, float], Sums] = field(default_factory=dict)  # by part and threshold

    def size(self, part: Part) -> int:
        return int(self.survey.sizes[PARTS.index(part)])

    def task(self, _spec: Spec, encoding: Encoding, /) -> Task:
        spec, recipe = self.plan.spec, Recipe(self.plan, encoding)
        some, cases = recipe.rows(self.problem), float(sum(piece[0] for piece in self.survey.cases))
        assert some is not None
        rows = DaskRows.like(some, self.sample.whole, recipe, self.size("train"), cases)
        return Task(
            rows,
            spec,
            len(self.plan.classes),
            encoding.unit_scale,
            list,
            partial(prior_of, encoding, spec),
            endogenous_terms(encoding, spec),
        )

    def tally(self, part: Part, sample: ScoredRows) -> Tally:
        return self._sums(part, sample)[0]

    def calibration_rows(self, part: Part, sample: ScoredRows) -> CalibrationRows:
        pieces = self._sums(part, sample)[1] if self.size(part) else [sample.calibration_rows(sample.rows)]
        return CalibrationRows(
            *map(np.concatenate, zip(*(vars(piece).values() for piece in pieces), strict=True))
        )

    def spread(self, trained: ScoredRows) -> Spread:
        moments = self._sums("train", trained)[2][0]
        return Spread(moments.mean + self._origins(trained.model)[0], np.sqrt(moments.covariance))

    def target_sd(self, trained: ScoredRows) -> float:
        return float(np.sqrt(self._sums("train", trained)[2][1].covariance))

    def span(self, name: str) -> tuple[float, float] | None:
        low, high = span_of(name, self.survey, self.plan) if name in self.survey.ranges else (1, 0)
        return (low, high) if low <= high else None

    def mean_precision(self) -> float:
        return self.survey.precision / self.size("train")

    def filling_notes(self, model: Trained, parts: tuple[Part, ...]) -> list[Note]:
        said = (
            f"Scores, coefficients and tests use all {self.sample.whole.rows:,} rows. "
            f"Effects, checks and charts use a random sample of {len(self.sample):,}."
        )
        notes = [Note("sample", said)] * (len(self.problem.parts.train) < self.size("train"))
        for encoder in model.encoding.encoders:
            if isinstance(encoder, Quantity):
                gaps = self.survey.ranges[encoder.name].gaps[list(map(PARTS.index, parts))]
                notes += gap_notes(encoder, self.problem.table[encoder.name], int(gaps.sum()))
            elif isinstance(encoder, Category):
                counts = self.survey.levels[encoder.name].counts
                unseen = counts.loc[counts["train"] == 0, list(parts)].sum(axis=1)
                levels = [level or MISSING_LEVEL for level in unseen.index[unseen > 0]]
                notes += unseen_notes(encoder.name, levels, int(unseen.sum()))
        return notes

    def all_for_training(self, spec: Spec) -> Learnt:
        return self.learn(spec.but(split=Split(100, 0, 0), also=()))

    def _origins(self, model: Trained) -> tuple[Floats, Floats]:
        first = self.task(self.plan.spec, model.encoding).rows.sample(101).whole()
        return origin_of(first.design), origin_of(first.y)

    def _sums(self, part: Part, sample: ScoredRows) -> Sums:
        """Make one pass for every part that may be shown."""
        model, spec, threshold = sample.model, sample.spec, sample.spec.view.threshold
        if (part, threshold) not in self._known:
            shown = [name for name in PARTS[: 2 + spec.view.reveal_test] if self.size(name)]
            plans = {
                name: self._plan(name, model)
                for name in [part, *shown]
                if (name, threshold) not in self._known
            }
            light = replace(model, fitted=model.fitted[:0])
            work = partial(
                _of_piece, Recipe(self.plan, model.encoding), light, spec, plans, self._origins(model)
            )
            found = self.sample.reduce("Scoring", work, self.survey.pieces[0], _merged)
            self._known.update({(name, threshold): sums for name, sums in found.items()})
        return self._known[part, threshold]

    def _plan(self, part: Part, model: Trained) -> tuple[Context, Share]:
        at, step = PARTS.index(part), ranking_step(self.size(part), model.fitted)
        whole, trained = (as_one_row(*self.survey.totals[k]) for k in (at, 0))
        return Context(whole, trained, step), self.survey.positions(
            [c[at] for c in self.survey.cases], MOST_MISSES
        )


def ranking_step(rows: int, eta: Floats) -> float:
    """`eta` is the linear predictor of a sample of the rows."""
    is_exact = rows * (1 if eta.ndim == 1 else eta.shape[1]) <= MOST_RANKED
    return 0.0 if is_exact else (float(eta.std()) if eta.ndim == 1 else 0.2) / RANKING_STEPS


def as_one_row(mass: float, y: float, exposure: float) -> Truth:
    return Truth(np.array([y / mass]), None, np.array([exposure / mass]))


def _of_piece(
    recipe: Recipe,
    model: Trained,
    spec: Spec,
    plans: dict[Part, tuple[Context, Share]],
    origins: tuple[Floats, Floats],
    table: Table,
    at: int,
) -> dict[Part, Sums]:
    def of_block(block: Block) -> tuple[list[Floats], tuple[Moments, ...]]:
        """The training terms are made once, for their predictions and for their spread."""
        columns = zip((block.design, block.y), origins, strict=True)
        moments = tuple(moments_in(block, Z, origin, products=False) for Z, origin in columns)
        return [model.link.completed(model.fit.linear_predictor_in(block))], moments

    problem, found = recipe.plan.prepare(table), {}
    for part, (context, share) in plans.items():
        if len(rows := problem.parts[part]):
            trained = recipe.rows(problem) if part == "train" else None
            etas, moments = trained.reduce(of_block) if trained else ([], ())
            scored = ScoredRows(problem, model, spec, rows, np.concatenate(etas) if etas else None)
            frequency = problem.roles[rows].frequency
            chosen = share.within(at, np.ones(len(rows)) if frequency is None else frequency)
            found[part] = (
                scored.tally(context),
                [scored.calibration_rows(chosen)] if takes(spec, "level") else [],
                moments,
            )
    return found


def _merged(left: dict[Part, Sums], right: dict[Part, Sums]) -> dict[Part, Sums]:
    return left | {part: added(left[part], sums) if part in left else sums for part, sums in right.items()}
