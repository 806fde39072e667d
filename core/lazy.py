"""An attribute that is worked out when it is first read.

Before Python 3.12, `functools.cached_property` has one lock for all instances, so one visitor's slow
attribute would hold up the same attribute for everyone else.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, _type: object = None) -> Value:
        if owner is None:
            raise AttributeError("It belongs to an instance.")
        value = vars(owner)[self._compute.__name__] = self._compute(owner)
        return value
