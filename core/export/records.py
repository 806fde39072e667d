"""Results as plain data, for --json."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..data.column import Column
from ..data.table import Table
from ..notes import Note
from .findings import Findings


def plain(value: Any) -> Any:
    """What JSON can hold: an undefined number becomes null."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def note_records(notes: Iterable[Note]) -> list[dict[str, Any]]:
    return [{"message": note.message, "column": note.column, "warning": note.warning} for note in notes]


def inspection(table: Table) -> dict[str, Any]:
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "missing": int(column.missing.sum()),
            "mean": _mean(column),
        }
        for column in table.columns.values()
    ]
    return {"rows": len(table), "columns": columns, "notes": note_records(table.notes)}


def _mean(column: Column) -> float | None:
    has_mean = column.levels is None and column.kind != "date" and not column.missing.all()
    return float(np.nanmean(column.values)) if has_mean else None


def fit_results(first: Findings, *further: Findings) -> dict[str, Any]:
    analysis, check, notes = first.analysis, first.check, first.notes
    return {
        "model": analysis.spec.model,
        "target": analysis.spec.target,
        "classes": analysis.classes,
        "alpha": analysis.alpha,
        "rows": {part: analysis.size(part) for part in ("train", "validation", "test")},
        "terms": analysis.terms.to_dict("records"),
        "metrics": {part: analysis.metrics(part) for part in analysis.open_parts},
        "statistics": analysis.statistics,
        "anova": analysis.anova.to_dict("records"),
        "effects": analysis.effects.to_dict("records"),
        "first_stage": analysis.inference.first_stage.to_dict("records") if analysis.spec.instruments else [],
        "groups": [] if first.groups is None else first.groups.to_dict("records"),
        "cross_check": {"verdict": check.verdict, "explanation": check.explanation},
        "notes": note_records(notes),
        "also": [fit_results(target) for target in further],
    }
