"""The names that the `fitboard` package exports."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from .analysis import Analysis, analyse
from .export.model_table import model_table, numbered
from .export.table_files import table_file
from .notes import InputError
from .predict.predictor import Predictor
from .reading.catalog import open_source, read_table
from .share.saved import open_saved
from .solvers.plain_arrays import fit_least_squares, fit_logistic, fit_perceptron
from .spec import Spec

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


def load(path: "str | PathLike[str]") -> Predictor:
    """The model in a .fitboard file, ready to `predict`."""
    return open_saved(open_source(Path(path)).content).predictor()[0]


def write_table(models: Sequence[Analysis], path: "str | PathLike[str]", stars: bool = False) -> None:
    """The models side by side, as .docx, .tex, .html or .csv."""
    Path(path).write_bytes(table_file(model_table(numbered(models), stars), Path(path)))
