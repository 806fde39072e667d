"""Advice is tried before it is given: a fix that changes the model is offered only if it does no harm."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..arrays import Floats, Ints, sample_of
from ..data.table import Table
from ..design.problem import Problem, prepare_problem
from ..design.split import PARTS, make_folds
from ..models.families.registry import outcome_of
from ..notes import Fix, InputError, Note
from ..progress import report
from ..results.analysis import Analysis
from ..results.checks.diagnostics.check import Check
from ..results.training import Trained, train_on_fold
from ..spec import Spec
from ..words import percent
from .comparison import common_ground
from .fixes import applied

Remark = TypeVar("Remark", Note, Check)
MOST_ROWS = 5000
MOST_CELLS = 3_000_000
NOTICEABLE, HARMFUL = 0.005, 0.02
# The validation rows are few, and may only veto what goes badly wrong on them.
BADLY_WRONG = 0.15


def held_out_loss(problem: Problem, model: Trained, rows: Ints, judge: Spec) -> float:
    """Log loss where the judge has probabilities, and otherwise the error that Compare shows."""
    truth, eta = problem.truth(rows), model.decision_function(problem.table, rows)
    if _by_log_loss(judge) and model.has_probabilities:
        return outcome_of(judge).loss(truth, eta, model.link, judge)
    return outcome_of(judge).error(truth, model.link.predict(eta, judge.view.threshold), judge)


def _by_log_loss(spec: Spec) -> bool:
    return outcome_of(spec).selected_by == "log_loss"


def with_tried_fixes(analysis: Analysis, table: Table, remarks: Iterable[Remark]) -> list[Remark]:
    """`table` is as it was read. Each fix that is left says what it would gain."""
    trial = _Trial(analysis, table)
    return [
        replace(remark, fix=trial.tried(remark.fix), other_fix=trial.tried(remark.other_fix))
        for remark in remarks
    ]


class _Trial:
    def __init__(self, analysis: Analysis, table: Table) -> None:
        self._analysis, self._table, self._spec = analysis, table, analysis.spec.but(also=())
        self._losses: dict[Spec, Floats] = {}

    def tried(self, fix: Fix | None) -> Fix | None:
        spec = self._spec
        if (
            fix is None
            or not fix.on_trial
            or (fixed := applied(fix, spec)).without_view() == spec.without_view()
            or common_ground(fixed) != common_ground(spec)
        ):
            return fix
        try:
            before = self._losses_of(spec)
        except InputError:  # there is nothing to hold it against
            return fix
        try:
            after = self._losses_of(fixed)
        except InputError:
            return None
        change, on_validation = (after + 1e-300) / (before + 1e-300) - 1
        if not change <= HARMFUL or on_validation > BADLY_WRONG:
            return None
        loss = "log loss" if _by_log_loss(spec) else outcome_of(spec).compared_by.title
        gain = (
            f"{percent(abs(change), 1)} {'lower' if change < 0 else 'higher'}"
            if abs(change) > NOTICEABLE
            else "about the same"
        )
        return replace(fix, gain=f"Tried by cross-validation: {loss} {gain}.")

    def _losses_of(self, spec: Spec) -> Floats:
        """Over the folds of the training rows, and on the validation rows."""
        if spec not in self._losses:
            judged = self._analysis.problem.for_any_features()
            problem = prepare_problem(self._table, spec.but(left_out=()))
            most = int(np.clip(MOST_CELLS / len(self._analysis.model.encoding.terms), 1000, MOST_ROWS))
            rows, validation = (np.intersect1d(judged.parts[part], problem.parts[part]) for part in PARTS[:2])
            rows, validation = rows[sample_of(len(rows), most)], validation[sample_of(len(validation), most)]
            losses, folds = [], make_folds(problem.table, rows, spec.split, spec.folds)
            for done, (fitting, held) in enumerate(folds):
                report("Trying the advice", done / len(folds))
                model = train_on_fold(problem, spec, rows[fitting])
                losses.append(
                    [
                        held_out_loss(problem, model, at, self._spec) if len(at) else 1.0
                        for at in (rows[held], validation)
                    ]
                )
            self._losses[spec] = np.mean(losses, axis=0)
        return self._losses[spec]
