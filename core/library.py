"""The names that the `fitboard` package exports."""

from os import PathLike
from pathlib import Path

from .analysis import analyse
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
]


def load(path: "str | PathLike[str]") -> Predictor:
    """The model in a .fitboard file, ready to `predict`."""
    return open_saved(open_source(Path(path)).content).predictor()[0]
