"""A model's check-up on new rows, as tables and as plain data."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..models.families.registry import outcome_of
from ..notes import InputError, Note
from ..results.checks.group_metrics import by_period, members, metrics_by_group
from ..results.monitor.checkup import Checkup
from ..results.monitor.drift import NOTABLE
from ..results.predict.predictor import Output
from ..results.predict.profile import Profile
from ..results.summary.headline import shown
from ..words import amount, listed, number, percent
from .records import note_records


def checkup_groups(
    found: Checkup, by: str | None, with_ratios: bool = False, trim: float | None = None
) -> pd.DataFrame:
    """Score the new rows, and then each month, level or band of a column."""
    if (held := found.held) is None:
        raise InputError("Scores by group need rows that have the target.")
    column = held.problem.table[by] if by else None
    groups = (by_period if column.kind == "date" else members)(column, held.rows) if column else {}
    table = metrics_by_group(held, groups, with_ratios, trim)
    if found.covered is None:
        return table
    every = [np.arange(len(held.rows)), *groups.values()]
    return table.assign(coverage=[held[at].truth.mean(found.covered[at] * 1.0) for at in every])


def checkup_cards(found: Checkup, profile: Profile, output: Output) -> list[tuple[str, str, str]]:
    """Give each score's title, its value on the new rows, and what it was or should be."""
    if found.held is None:
        return []
    now, outcome, then = found.metrics, outcome_of(profile.question), profile.scored_on
    cards = [
        (
            card.title,
            shown(card.key, now[card.key], output.unit),
            f"{then} {shown(card.key, np.nan if was is None else was, output.unit)}",
        )
        for card in outcome.cards
        if card.key not in outcome.lesser
        for was in [profile.metrics.get(card.key)]
    ]
    writers: dict[str, tuple[str, Callable[[float], str]]] = {
        "bias": ("Predicted − actual", partial(_size, output, scale=100)),
        "ratio": ("Median ratio", "{:.3f}".format),
    }
    for key, (title, write) in writers.items():
        if key in found.gauges and key in profile.gauges:
            cards.append(
                (title, write(found.gauges[key].value), f"{then} {write(profile.gauges[key].value)}")
            )
    if "coverage" in found.gauges:
        cards.append(
            ("In the interval", percent(found.gauges["coverage"].value, 1), f"aim {percent(output.level)}")
        )
    return cards


def _size(output: Output, value: float, scale: float = 1) -> str:
    if not output.model.classes:
        return amount(value, output.unit)
    return number(value * scale, 2) + " points" * output.model.has_probabilities


def readable_drifts(found: Checkup, output: Output) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "Feature": drift.bins.column,
            "Moves predictions by": _size(output, drift.shift),
            "PSI": f"{drift.psi:.3f}",
            "Drift": "yes"
            if drift.has_drifted
            else "time has moved on" * (drift.bins.is_time and drift.psi > NOTABLE),
            "New levels": listed(drift.new_levels, 4),
            "Gaps": f"{percent(drift.gaps[1], 1)}, was {percent(drift.gaps[0], 1)}" * any(drift.gaps),
        }
        for drift in found.drifts
    )
    return table.loc[:, (table != "").any()]


def checkup_record(found: Checkup, groups: pd.DataFrame | None, notes: Iterable[Note]) -> dict[str, Any]:
    gauges = {key: gauge.value for key, gauge in found.gauges.items()}
    return {
        "rows": found.rows,
        "verdict": found.verdict,
        "reason": found.reason,
        "metrics": found.metrics,
        "coverage": gauges.get("coverage"),
        "bias": gauges.get("bias"),
        "median_ratio": gauges.get("ratio"),
        "drift": [
            {
                "column": drift.bins.column,
                "psi": drift.psi,
                "shift": drift.shift,
                "drifted": drift.has_drifted,
                "new_levels": drift.new_levels,
                "missing": drift.gaps[1],
            }
            for drift in found.drifts
        ],
        "groups": [] if groups is None else groups.to_dict("records"),
        "notes": note_records(notes),
    }
