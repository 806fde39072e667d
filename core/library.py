"""The names that the `fitboard` package exports."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from .data import catalog
from .data.catalog import open_source
from .data.table import Table
from .design.learning import Remember, forget
from .distributed.pipeline import analyse_whole
from .distributed.whole import open_whole
from .export.model_table import model_table, numbered
from .export.table_files import table_file
from .models.solvers.plain_arrays import fit_least_squares, fit_logistic, fit_perceptron
from .notes import InputError
from .results import analysis
from .results.analysis import Analysis
from .results.predict.predictor import Predictor
from .spec import Reading, Spec
from .storage.saved import open_saved, predictor_in

__all__ = [
    "InputError",
    "Spec",
    "analyse",
    "fit_least_squares",
    "fit_logistic",
    "fit_perceptron",
    "load",
    "read_table",
    "write_table",
]


def analyse(table: Any, spec: Spec, remember: Remember = forget) -> Analysis:
    """Splits the rows, learns from the training rows, and scores the validation rows.

    `table` is what `read_table` returns, or a pandas or Dask DataFrame.
    """
    if hasattr(table, "to_delayed"):
        return analyse_whole(open_whole(table, Reading()), spec)
    return analysis.analyse(table, spec, remember)


def read_table(data: "str | PathLike[str]", reading: Reading | Mapping[str, Any] | None = None) -> Table:
    """Reads a file, a bundled data set such as "ames", or the data in a saved analysis."""
    if Path(data).suffix.lower() != ".fitboard":
        return catalog.read_table(data, reading)
    stored = open_saved(open_source(data).content)
    reading = stored.spec.reading if reading is None else reading
    return catalog.load(stored.source, reading if isinstance(reading, Reading) else Reading(**reading))


def load(path: "str | PathLike[str]") -> Predictor:
    """The model in a .fitboard file, ready to `predict`."""
    return predictor_in(open_source(Path(path)).content)[0]


def write_table(models: Sequence[Analysis], path: "str | PathLike[str]", stars: bool = False) -> None:
    """The models side by side, as .docx, .tex, .html or .csv."""
    Path(path).write_bytes(table_file(model_table(numbered(models), stars), Path(path)))
