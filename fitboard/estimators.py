"""Estimators for scikit-learn. They have a module of their own, because scikit-learn is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _CORE

__all__ = ["Classifier", "Regressor"]

if TYPE_CHECKING:
    from core.estimators import Classifier, Regressor
else:
    globals().update({name: getattr(import_module(f"{_CORE}.estimators"), name) for name in __all__})
