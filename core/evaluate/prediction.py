"""Predictions as tables: for the rows of the analysis, and for a file of new rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..arrays import Ints
from ..data.encoding import encoding_notes
from ..data.files.cells import distinct_names
from ..data.files.reader import match_name, read_source
from ..data.table import Column, Source, Table
from ..notes import InputError, Note
from ..spec import Reading
from ..words import count, names, quoted
from .intervals import calibrate


@dataclass(frozen=True, eq=False)
class Predictions:
    frame: pd.DataFrame
    notes: tuple[Note, ...]


def predict_rows(analysis: Analysis, table: Table, rows: Ints) -> pd.DataFrame:
    """`prediction`, then `lower` and `upper` for regression, or each class's probability."""
    model, scores = analysis.model, analysis.model.scores(table, rows)
    if not model.classes:
        lower, upper = calibrate(analysis).around(analysis, table, rows, scores)
        return pd.DataFrame({"prediction": model.in_units(scores), "lower": lower, "upper": upper})
    columns = {
        "prediction": np.array(model.classes, dtype=object)[
            model.decide(scores, analysis.spec.view.threshold)
        ]
    }
    if (chances := model.probabilities(scores)) is not None:
        columns |= {
            f"probability {name}": chance for name, chance in zip(model.classes, chances.T, strict=True)
        }
    return pd.DataFrame(columns)


def predict_open_parts(analysis: Analysis) -> pd.DataFrame:
    """Every row in the table's order, but for sealed test rows. A row that took no part is "left out"."""
    part = np.full(len(analysis.table), "left out", dtype=object)
    for name in ("train", "validation", "test"):
        part[analysis.rows(name)] = name
    rows = np.flatnonzero((part != "test") | analysis.spec.view.reveal_test)
    return _beside(analysis.table, rows, predict_rows(analysis, analysis.table, rows).assign(part=part[rows]))


def predict_file(analysis: Analysis, trained_on: Table, source: Source, reading: Reading) -> Predictions:
    """`trained_on` is the training table as it was read, before the Spec changed any kinds."""
    given = read_source(source, reading, like=trained_on)
    matched = Table({name: _matching(given, trained_on[name], analysis) for name in analysis.spec.inputs})
    table = matched.with_kinds(tuple(kind for kind in analysis.spec.kinds if kind.column in matched.columns))
    table = table.with_columns(
        *(_ranked_as(column, analysis.table[name]) for name, column in table.columns.items())
    )
    rows = np.arange(len(table))
    notes = [*given.notes, *encoding_notes(analysis.model.encoding, table, rows, "new ")]
    notes += outside_notes(analysis, table)
    if not analysis.spec.classifies:
        notes.append(Note(calibrate(analysis).explanation))
    return Predictions(_beside(given, rows, predict_rows(analysis, table, rows)), tuple(notes))


def outside_notes(analysis: Analysis, table: Table) -> list[Note]:
    notes = []
    for name in analysis.spec.inputs:
        known = analysis.table[name]
        trained = known.numbers(analysis.rows("train"))
        if not known.is_quantity or np.isnan(trained).all():
            continue
        low, high, new = float(np.nanmin(trained)), float(np.nanmax(trained)), table[name].numbers()
        if outside := int(((new < low) | (new > high)).sum()):
            where = f" in {count(outside, 'row')}" if len(table) > 1 else ""
            message = (
                f"{quoted(name)} is outside the training data ({known.text(low)} "
                f"to {known.text(high)}){where}."
            )
            clipped = analysis.spec.shape(name).clip
            risk = "It is clipped to that range" if clipped else "The model has seen nothing like it"
            notes.append(Note(f"{message} {risk}, so the prediction may be far off.", name, warning=True))
    return notes


def _matching(given: Table, known: Column, analysis: Analysis) -> Column:
    """The new column of the same name, with its levels spelt as in training."""
    found = [known.name] if known.name in given.columns else _named_like(given, known.name)
    if len(found) > 1:
        raise InputError(f"The columns {names(found)} could each be {quoted(known.name)}. Keep one.")
    if not found:
        absent = [name for name in analysis.spec.inputs if not _named_like(given, name)]
        raise InputError(
            f"The new rows lack {names(absent, 20)}, which the model needs. They have {names(given.columns)}."
        )
    column = given[found[0]]
    if known.unit and column.unit and known.unit != column.unit and not analysis.table.credit:
        raise InputError(
            f"{quoted(known.name)} is in {column.unit} here, but was in {known.unit} in training."
        )
    if column.levels is None:
        return replace(column, name=known.name, kind=known.kind)
    spelling = {level.casefold(): level for level in known.levels or ()} | {
        level: level for level in known.levels or ()
    }
    respelt = [spelling.get(level) or spelling.get(level.casefold(), level) for level in column.levels]
    codes, levels = pd.factorize(np.array(respelt, dtype=object))
    return Column(known.name, known.kind, np.r_[codes, -1][column.values], tuple(levels))


def _named_like(table: Table, name: str) -> list[str]:
    return [other for other in table.columns if match_name(other) == match_name(name)]


def _ranked_as(column: Column, known: Column) -> Column:
    """An ordinal's rank is its place among the training table's levels. A new level has none."""
    if known.kind != "ordinal" or known.levels is None:
        return column
    return replace(column, values=column.in_levels(known.levels), levels=known.levels)


def _beside(table: Table, rows: Ints, predicted: pd.DataFrame) -> pd.DataFrame:
    """The given columns, then ours. If a name is taken, the given column gets a number."""
    given = table.to_frame(rows).reset_index(drop=True)
    given.columns = distinct_names([*predicted.columns, *given.columns])[len(predicted.columns) :]
    return pd.concat([given, predicted], axis=1)
