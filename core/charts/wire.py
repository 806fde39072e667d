"""A figure, and the forms in which it leaves: packed for a browser, or as a page of its own.

Traces are plain dicts and skip plotly's copying and validation, which cost more than the fit does. The
tests validate every chart instead.
"""

import base64
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import plotly.io

Trace = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Figure:
    data: list[Trace]
    layout: dict[str, Any]

    def with_layout(self, **settings: Any) -> "Figure":
        return replace(self, layout=self.layout | settings)

    def packed(self) -> dict[str, Any]:
        return {"data": _packed(self.data), "layout": self.layout}


def as_html(figure: Figure) -> str:
    packed = figure.with_layout(template=plotly.io.templates["plotly_white"].to_plotly_json()).packed()
    settings = {"full_html": False, "include_plotlyjs": False, "validate": False}
    return str(plotly.io.to_html(packed, {"displaylogo": False}, **settings))


def plotly_script() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def _packed(thing: Any) -> Any:
    """Arrays of numbers go as bytes, which are fewer than their digits."""
    if isinstance(thing, dict):
        return {key: _packed(value) for key, value in thing.items()}
    if isinstance(thing, list):
        return [_packed(item) for item in thing]
    if not isinstance(thing, np.ndarray) or thing.dtype.kind not in "fiu" or not thing.size:
        return thing
    form = _shortest_form(thing)
    shape = {"shape": ", ".join(map(str, thing.shape))} if thing.ndim > 1 else {}
    return {"dtype": form, "bdata": base64.b64encode(thing.astype(f"<{form}").tobytes()).decode(), **shape}


def _shortest_form(values: Any) -> str:
    low, high = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
    size = max(abs(low), abs(high))
    if values.dtype.kind != "f":
        return "i2" if size < 2**15 else "i4" if size < 2**31 else "f8"
    # Seven digits are plenty for a chart, unless the values are huge, tiny, or close together far from 0.
    return "f4" if 1e-9 < size < 1e9 and high - low > size / 100 else "f8"
