"""The last pass over a table in pieces: the scores, and all else that needs the fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from ..data.table import Table
from ..design.gaps import gaps_in
from ..design.problem import Problem
from ..design.split import PARTS, Part
from ..models.rows import Block, added
from ..models.solvers.moments import Moments, moments_in, origin_of
from ..results.predict.model import Model
from ..results.training import Trained
from ..spec import Spec
from .dask_rows import ClusterRows, Recipe
from .survey import Share, Survey
from .tallies import Errors, Verdicts, ranking_step

MOST_MISSES = 200_000  # of each part, that intervals are calibrated on


@dataclass(frozen=True, eq=False)
class Scored:
    """Of one part. `spreads` are those of the training rows' terms and of their y."""

    tally: Any  # Errors or Verdicts
    scores: list[Floats]
    actual: list[Floats]
    complete: list[Bools]
    spreads: tuple[Moments, ...]

    def __add__(self, other: "Scored") -> "Scored":
        return Scored(
            self.tally + other.tally,
            self.scores + other.scores,
            self.actual + other.actual,
            self.complete + other.complete,
            added(self.spreads, other.spreads),
        )


@dataclass(frozen=True, eq=False)
class _Scorer:
    recipe: Recipe
    model: Model
    spec: Spec
    totals: Floats
    shares: dict[Part, Share]
    steps: dict[Part, float]
    origins: tuple[Floats, Floats]

    def __call__(self, table: Table, at: int) -> dict[Part, Scored]:
        problem = self.recipe.question.posed(table)
        return {part: self._scored(problem, part, at) for part in self.shares if len(problem.parts[part])}

    def _scored(self, problem: Problem, part: Part, at: int) -> Scored:
        rows, link = problem.parts[part], self.model.link
        scores, spreads = (
            self._trained(problem) if part == "train" else (self.model.scores(problem.table, rows), ())
        )
        truth, frequency = problem.truth(rows), problem.roles[rows].frequency
        if self.model.classes:
            return Scored(Verdicts.of(truth, scores, link, self.spec, self.steps[part]), [], [], [], spreads)
        some = self.shares[part].within(at, np.ones(len(rows)) if frequency is None else frequency)
        tally = Errors.of(
            truth, link.predict(scores), self.totals[0], self.totals[PARTS.index(part)], self.spec
        )
        complete = gaps_in(problem.table, self.spec, rows[some])[1]
        return Scored(tally, [scores[some]], [truth.actual[some]], [complete], spreads)

    def _trained(self, problem: Problem) -> tuple[Floats, tuple[Moments, ...]]:
        """The terms are made once, for both."""
        fit, rows = self.model.fit, self.recipe.rows(problem)
        assert rows is not None

        def of_block(block: Block) -> tuple[list[Floats], tuple[Moments, ...]]:
            columns = zip((block.design, block.y), self.origins, strict=True)
            spreads = tuple(moments_in(block, Z, origin, products=False) for Z, origin in columns)
            return [fit.link.completed(fit.own_scores(block.design, block.offset))], spreads

        scores, spreads = rows.reduce(of_block)
        return np.concatenate(scores), spreads


def score_parts(
    rows: ClusterRows, survey: Survey, model: Trained, spec: Spec, parts: Sequence[Part]
) -> dict[Part, Scored]:
    first = rows.sample(101).whole()
    origins = origin_of(first.design), origin_of(first.y)
    scorer = _Scorer(
        rows.recipe,
        replace(model, fitted=model.fitted[:0]),
        spec,
        survey.totals,
        {
            part: survey.positions([own[PARTS.index(part)] for own in survey.cases], MOST_MISSES)
            for part in parts
        },
        {part: ranking_step(model.fitted, int(survey.sizes[PARTS.index(part)])) for part in parts},
        origins,
    )
    found = rows.table.reduce("Scoring", scorer, _merged)
    if "train" in found:
        spreads = tuple(
            replace(own, mean=own.mean + origin)
            for own, origin in zip(found["train"].spreads, origins, strict=True)
        )
        found["train"] = replace(found["train"], spreads=spreads)
    return found


def _merged(left: dict[Part, Scored], right: dict[Part, Scored]) -> dict[Part, Scored]:
    return left | {part: left[part] + own if part in left else own for part, own in right.items()}
