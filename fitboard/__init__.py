"""Linear models that are cross-checked against statsmodels. `core/library.py` lists the public names."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING


def _core_package() -> str:
    """Installed, `core` is inside this package. In a checkout it is next door, and is loaded by its plain
    name, as the pages load it, unless the user has a `core` of their own.
    """
    here = Path(__file__).resolve().parent
    if not (here / "core").is_dir():
        plain = find_spec("core")
        if plain and plain.origin and Path(plain.origin).resolve().parents[1] == here.parent:
            return "core"
        __path__.append(str(here.parent))
    return f"{__name__}.core"


_CORE = _core_package()
if TYPE_CHECKING:
    from core.library import InputError as InputError
    from core.library import Spec as Spec
    from core.library import analyse as analyse
    from core.library import fit_least_squares as fit_least_squares
    from core.library import fit_logistic as fit_logistic
    from core.library import fit_perceptron as fit_perceptron
    from core.library import load as load
    from core.library import read_table as read_table
    from core.library import write_table as write_table
else:
    import_module(_CORE)

    def __getattr__(name: str) -> object:
        """Load the library at its first use, so that the command starts without it."""
        if name == "__all__" or (not name.startswith("_") and not find_spec(f"{__name__}.{name}")):
            library = import_module(f"{_CORE}.library")
            globals().update({each: getattr(library, each) for each in ["__all__", *library.__all__]})
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
