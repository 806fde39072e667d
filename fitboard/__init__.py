"""Linear models that are cross-checked against statsmodels. These names are the whole public interface."""

from pathlib import Path
from typing import TYPE_CHECKING

# Installed, `core` is inside this package. In a checkout it is next door.
if not (Path(__file__).parent / "core").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

if TYPE_CHECKING:
    from core.analysis import analyse
    from core.data.catalog import read_table
    from core.models.least_squares import fit_least_squares
    from core.models.logistic import fit_logistic
    from core.models.perceptron import fit_perceptron
    from core.notes import InputError
    from core.spec import Spec
else:
    from .core.analysis import analyse
    from .core.data.catalog import read_table
    from .core.models.least_squares import fit_least_squares
    from .core.models.logistic import fit_logistic
    from .core.models.perceptron import fit_perceptron
    from .core.notes import InputError
    from .core.spec import Spec

__all__ = [
    "InputError",
    "Spec",
    "analyse",
    "fit_least_squares",
    "fit_logistic",
    "fit_perceptron",
    "read_table",
]
