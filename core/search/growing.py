"""Growing a smooth model: its curves first, and then surfaces for pairs, a few at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table
from ..design.encoders import Category, Quantity, Surface
from ..design.learning import learn_encoding
from ..design.problem import Problem
from ..design.smoothing import coarse
from ..design.split import make_folds
from ..models.families.family import Task
from ..models.families.registry import outcome_of
from ..models.families.smooth import fit_smooth
from ..models.solvers.sparse_newton import BEND
from ..progress import report
from ..results.explain.importance import by_importance, features_by_importance
from ..results.training import Trained, finished, task_for, train
from ..settings import settings
from ..spec import MOST_PRODUCTS, Spec
from ..words import count
from .advice import held_out_loss
from .candidates import search_rows
from .surfaces import promising_pairs

FEWEST_ROWS, MOST_ROWS = 3000, 35_000
MOST_WORK = 1.5e9  # rows × classes × the square of a row's terms that are not 0
NEARLY_AS_GOOD = 1.05
ROUNDS, PAIRS_PER_ROUND = 3, 10
LEAST_DECIDED = 1.5


@dataclass(frozen=True, eq=False)
class Grown:
    """`spec` has the strengths that were learnt."""

    spec: Spec
    model: Trained
    task: Task
    rows: Ints

    @classmethod
    def of(cls, problem: Problem, spec: Spec, rows: Ints) -> "Grown":
        encoding = learn_encoding(problem.table, rows, spec)
        task = task_for(problem, spec, rows, encoding)
        model = finished(fit_smooth(task, retune=True), task, problem, encoding, rows)
        assert model.fit.smoothed is not None
        strengths = tuple(
            (label, float(f"{strength:.3g}")) for label, strength in model.fit.smoothed.strengths.items()
        )
        return cls(spec.but(strengths=strengths), model, task, rows)

    def error(self, problem: Problem) -> float:
        """The RMSE to expect on new rows, in the target's units, by generalised cross-validation."""
        fitted = outcome_of(self.spec).error(
            problem.truth(self.rows), self.model.link.predict(self.model.fitted), self.spec
        )
        return max(fitted, 1e-300) / max(
            1 - self.model.fit.statistics["effective_terms"] / self.task.rows.count, 0.01
        )

    def without_weak_surfaces(self, table: Table, keep: Collection[tuple[str, str]]) -> Spec:
        weak = {
            picture.columns
            for picture, size in by_importance(self.model, table, self.rows)
            if not picture.is_map and self._is_weak(picture.name, size)
        }
        return self.spec.but(
            surfaces=tuple(pair for pair in self.spec.surfaces if pair in keep or pair not in weak)
        )

    def _is_weak(self, surface: str, size: float) -> bool:
        """If the data decide hardly any of its weights, or it moves a quantity no more than chance would.

        Classes are spared the second test, because a small corner of a surface can settle a class.
        """
        smoothed = self.model.fit.smoothed
        assert smoothed is not None
        decided = smoothed.decided.get(f"surface of {surface}", 0.0)
        if self.task.classes:
            return decided < LEAST_DECIDED
        return self.task.rows.count * size**2 < (1 + decided) * (smoothed.bend / BEND) ** 2

    def residuals(self) -> tuple[Floats, Floats]:
        """Each row's residual for each score, and the variance that chance alone would give it."""
        y = self.task.rows.y
        smoothed = self.model.fit.smoothed
        weights = self.task.rows.without_X().whole().weights
        assert smoothed is not None
        roots = np.ones((len(y), 1)) if weights is None else np.sqrt(weights / weights.mean())[:, None]
        if (chances := self.model.link.probabilities(self.model.fitted)) is not None:
            first = int(chances.shape[1] == 2)
            residuals = (y[:, None] == np.arange(chances.shape[1])) - chances
            return roots * residuals[:, first:], (chances * (1 - chances))[:, first:]
        residuals = roots * np.clip(y - self.model.fitted, -smoothed.bend, smoothed.bend)[:, None]
        residuals /= residuals.std() or 1.0
        return residuals, np.ones_like(residuals)


def most_terms(problem: Problem) -> int:
    """What the host allows, and what can be fitted in seconds."""
    rows, classes, limits = len(problem.parts.train), len(problem.target.classes), settings()
    return int(
        min(limits.max_terms / (classes**0.5 if classes > 2 else 1), limits.max_cells // rows, 2000) * 0.98
    )


def growing_rows(problem: Problem, spec: Spec) -> Ints:
    """Strengths that are learnt on a sample suit the whole table, because they describe the curves."""
    each = (3 * len(spec.chosen) + 4 * ROUNDS * PAIRS_PER_ROUND) ** 2 * max(
        len(problem.target.classes) - 1, 1
    )
    return search_rows(problem, int(np.clip(MOST_WORK / each, FEWEST_ROWS, MOST_ROWS)))


def with_surfaces(problem: Problem, grown: Grown) -> Spec:
    """Tries the most promising pairs, keeps those that earn their room, and looks again."""
    spec, surfaces = grown.spec, grown.spec.surfaces
    tried = set(map(frozenset, (*surfaces, *spec.products)))
    for done in range(ROUNDS):
        report("Trying pairs of features", 0.3 + 0.7 * done / ROUNDS)
        if not (
            new := list(
                islice(
                    _untried_pairs(problem, grown, spec, tried),
                    min(PAIRS_PER_ROUND, MOST_PRODUCTS - len(spec.surfaces)),
                )
            )
        ):
            break
        tried |= set(map(frozenset, new))
        grown = Grown.of(problem, spec.but(surfaces=(*spec.surfaces, *new)), grown.rows)
        spec = grown.without_weak_surfaces(problem.table, surfaces)
        if not set(new) & set(spec.surfaces):
            break
    return spec


def _untried_pairs(
    problem: Problem, grown: Grown, spec: Spec, tried: set[frozenset[str]]
) -> Iterator[tuple[str, str]]:
    """The most promising first, for as long as there is room."""
    table, rows, encoders = problem.table, grown.rows, grown.model.encoding.encoders
    free = [
        name for name in features_by_importance(grown.model, table, rows) if name not in dict(spec.directions)
    ]
    mains = {main.name: main for main in encoders if isinstance(main, Quantity | Category)}
    side = cache(lambda name: coarse(mains[name], table, rows, spec.knots))
    room = most_terms(problem) - sum(
        encoder.width
        for encoder in encoders
        if not isinstance(encoder, Surface) or encoder.columns in spec.surfaces
    )
    for pair in promising_pairs(grown.model, table, rows, *grown.residuals(), free):
        if (
            frozenset(pair) not in tried
            and 0 < (width := Surface(side(pair[0]), side(pair[1])).width) <= room
        ):
            room -= width
            yield pair


def shortened(problem: Problem, spec: Spec) -> tuple[Spec, float]:
    """The fewest features that are nearly as good, and their loss as a share of the whole model's.

    The least important go first, many at a time and then singly. A third of the training rows are the judge.
    """
    rows = growing_rows(problem, spec)
    fitting, held = (rows[at] for at in make_folds(problem.table, rows, spec.split, 3)[-1])

    def tried(candidate: Spec) -> tuple[float, list[str]]:
        report(
            f"Trying {count(len(candidate.chosen), 'feature')}", 1 - len(candidate.chosen) / len(spec.chosen)
        )
        model = train(problem, candidate, fitting)
        ranked = features_by_importance(model, problem.table, fitting)
        return held_out_loss(problem, model, held, candidate), [
            name for name in ranked if name in candidate.chosen
        ]

    (whole, ranked), best, share, spared = tried(spec), spec, 1.0, 0
    at_once = max(len(ranked) // 3, 1)
    while spared < 3 and len(ranked) > max(at_once, spared + 1):
        trial = best.without(*ranked[len(ranked) - spared - at_once : len(ranked) - spared])
        loss, order = tried(trial)
        if loss <= NEARLY_AS_GOOD * whole:
            best, ranked, share, at_once = trial, order, loss / whole, min(at_once, max(len(order) // 3, 1))
        else:
            at_once, spared = max(at_once // 2, 1), spared + (at_once == 1)
    return best, share
