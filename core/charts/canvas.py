"""What every chart shares: colours, escaping, axes, and thinning long tables to a fixed size."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, sample_of
from ..data.column import Column
from ..data.days import as_dates
from ..design.split import Part
from ..words import listed
from .wire import Figure, Trace

# Told apart with any common form of colour blindness, on light and dark backgrounds alike.
PART_COLOURS: dict[Part, str] = {"train": "#4C8DF6", "validation": "#EE8A1D", "test": "#14A37F"}
PALE_PART_COLOURS: dict[Part, str] = {"train": "#EAF1FE", "validation": "#FDF1E3", "test": "#E3F5EF"}
_CLASS_COLOURS = ("#7B61E0", "#D9A400", "#D6527C", "#1BA3B8", "#7A9A2E", "#A9714B", "#5B7FA6", "#C869D6")
_CLASS_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "triangle-down")
MODEL_COLOUR, GUIDE_COLOUR, ALERT_COLOUR = "#D6336C", "#8A8FA0", "#E5484D"
RAISES, LOWERS = "#E5484D", "#2F6FDE"
DIVERGING = [[0, LOWERS], [0.5, "#E9EAF0"], [1, RAISES]]
MOST_POINTS = 1200
EXTREMES = 10
FEW_POINTS = 40


def literal(text: object) -> str:
    """Plotly reads tags, `%{…}` and `$…$` in any text."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def class_colour(at: int, opacity: float = 1.0) -> str:
    code = _CLASS_COLOURS[at % len(_CLASS_COLOURS)]
    return f"rgba({int(code[1:3], 16)},{int(code[3:5], 16)},{int(code[5:], 16)},{opacity})"


def class_marker(at: int) -> dict[str, Any]:
    return {
        "color": class_colour(at),
        "symbol": _CLASS_SYMBOLS[at % len(_CLASS_SYMBOLS)],
        "size": 6,
        "opacity": 0.75,
    }


def axis(title: str, **settings: Any) -> dict[str, Any]:
    return {"title": {"text": literal(title)}, "zeroline": False, "automargin": True, **settings}


def labelled_axis(title: str, labels: Any, **settings: Any) -> dict[str, Any]:
    """Labels at 0, 1, 2…, so that plotly never takes a label for a number or a date."""
    texts = [literal(label if len(label) <= 36 else f"{label[:20]}…{label[-15:]}") for label in labels]
    step = -(-len(texts) // 45) or 1
    return axis(title, tickvals=list(range(len(texts)))[::step], ticktext=texts[::step], **settings)


def column_axis(column: Column, **settings: Any) -> dict[str, Any]:
    if column.levels is None:
        return axis(column.title, **settings)
    return labelled_axis(column.title, column.levels, **settings)


def map_axis(title: str, latitudes: Floats) -> dict[str, Any]:
    """A degree north is longer than a degree east."""
    stretch = 1 / np.cos(np.radians(np.clip(np.median(latitudes), -80, 80))) if len(latitudes) else 1.0
    return axis(title, scaleanchor="x", scaleratio=float(stretch))


def placed(column: Column, values: Floats, jitter: bool = False) -> Any:
    """Place values on the column's axis. Rows at one level are spread out so that all show."""
    if column.kind == "date":
        return as_dates(values)
    return values + scatter_noise(len(values), 0.25) if jitter and column.levels is not None else values


def scatter_noise(count: int, reach: float) -> Floats:
    return np.random.RandomState(0).uniform(-reach, reach, count)


def thinned(*coordinates: Floats, most: int = MOST_POINTS) -> Ints:
    """An even sample of the positions, plus the extremes of each coordinate."""
    count = len(coordinates[0])
    if count <= max(most, 2 * EXTREMES):
        return np.arange(count)
    chosen = np.zeros(count, dtype=bool)
    chosen[sample_of(count, most)] = True
    for values in coordinates:
        chosen[_extremes(values)] = True
    return np.flatnonzero(chosen)


def _extremes(values: Floats) -> Ints:
    """Find the extreme values. Only what lies beyond a sample's extremes need be sorted."""
    some = np.sort(values[sample_of(len(values), 1000)])
    some = some[~np.isnan(some)]
    low, high = (some[EXTREMES], some[-EXTREMES]) if len(some) > EXTREMES else (np.inf, -np.inf)
    beyond = np.flatnonzero((values <= low) | (values >= high))
    ordered = beyond[np.argsort(values[beyond])]
    return np.concatenate([ordered[:EXTREMES], ordered[-EXTREMES:]])


def rows_remark(shown: int, total: int, parts: tuple[Part, ...] = ("train",)) -> str:
    """Names the rows on a chart."""
    which = listed("training" if part == "train" else part for part in parts)
    return (
        f"{shown:,} of {total:,} {which} rows, with the extremes"
        if shown < total
        else f"{total:,} {which} rows"
    )


def points(
    x: Any, y: Any, name: str, marker: Mapping[str, Any], rows: Ints | None = None, **more: Any
) -> Trace:
    """`rows` are positions in the table.

    They travel with the points, counted from 1, for hover and selection.
    """
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": literal(name),
        "marker": dict(marker),
    }
    if rows is not None:
        trace |= {
            "customdata": (rows + 1).astype(np.int32),
            "hovertemplate": "row %{customdata}<br>%{x}, %{y}",
        }
    return trace | more


def part_marker(part: Part) -> dict[str, Any]:
    return {"color": PART_COLOURS[part], "size": 5, "opacity": 0.55}


def line(
    x: Any, y: Any, name: str = "", colour: str = MODEL_COLOUR, width: float = 2.5, **more: Any
) -> Trace:
    style = {"color": colour, "width": width, "dash": more.pop("dash", "solid")}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": literal(name), "line": style}
    return trace | {"showlegend": bool(name)} | more


def line_over(column: Column, x: Floats, y: Any, name: str, width: float = 2.5) -> Trace:
    """A line over a quantity, and a mark for each level of a category, which has nothing in between."""
    if column.is_quantity:
        return line(placed(column, x), y, name, width=width)
    return points(x, y, name, {"color": MODEL_COLOUR, "size": 11, "symbol": "diamond"})


def guide(x: Any, y: Any, name: str = "") -> Trace:
    return line(x, y, name, GUIDE_COLOUR, 1.5, dash="dash", hoverinfo="skip")


def trend(x: Floats, y: Floats, bins: int = 15) -> tuple[Floats, Floats]:
    """Means of x and y in bins of x, from every row. A handful of rows have none: they are the picture."""
    known = ~np.isnan(x) & ~np.isnan(y)
    x, y = x[known], y[known]
    some = np.sort(x[sample_of(len(x), 3000)])
    distinct = some[np.diff(some, prepend=-np.inf) > 0]
    if len(distinct) <= min(bins, len(x) / 2):
        return distinct, np.array([y[x == value].mean() for value in distinct])
    if (bins := min(bins, len(x) // 10)) < 2:
        return x[:0], y[:0]
    group = np.searchsorted(some[np.arange(1, bins) * len(some) // bins], x, side="right")
    sizes = np.bincount(group)
    filled = sizes > 0
    return np.bincount(group, x)[filled] / sizes[filled], np.bincount(group, y)[filled] / sizes[filled]


def figure(
    traces: list[Trace],
    x: dict[str, Any],
    y: dict[str, Any],
    remark: str = "",
    **layout: Any,
) -> Figure:
    base: dict[str, Any] = {
        "xaxis": x,
        "yaxis": y,
        "height": 380,
        "margin": {"l": 10, "r": 30, "t": 30, "b": 10},
        "modebar": {"orientation": "v"},  # in the right margin, clear of the legend
        "dragmode": False,  # so that a swipe scrolls the page. The toolbar has zoom and pan
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "annotations": layout.pop("annotations", []),
    }
    if remark:
        corner = {
            "xref": "x domain",
            "yref": "y domain",
            "x": 1,
            "y": 0,
            "xanchor": "right",
            "yanchor": "bottom",
        }
        base["annotations"].append(
            {"text": remark, "showarrow": False, "font": {"size": 11, "color": GUIDE_COLOUR}, **corner}
        )
    return Figure(_enlarged_if_few(traces), base | layout)


def _enlarged_if_few(traces: list[Trace]) -> list[Trace]:
    """Dots are small and pale so that a crowd of them shows its shape. A few need not be, and go on top."""
    dots = [trace for trace in traces if "customdata" in trace]
    if sum(len(trace["customdata"]) for trace in dots) > FEW_POINTS:
        return traces
    return [trace for trace in traces if "customdata" not in trace] + [
        trace | {"marker": trace["marker"] | {"size": 1.8 * trace["marker"]["size"], "opacity": 0.9}}
        for trace in dots
    ]


def _scene_axis(flat: dict[str, Any]) -> dict[str, Any]:
    """WebGL text has no maths or templates, and would show numbered entities as they are."""

    def plain(text: str) -> str:
        return text.replace("&#36;", "$").replace("&#37;", "%")

    ticks = (
        {"tickvals": flat["tickvals"], "ticktext": list(map(plain, flat["ticktext"]))}
        if "tickvals" in flat
        else {}
    )
    return {"title": {"text": plain(flat["title"]["text"])}, "gridcolor": GUIDE_COLOUR, **ticks}


def figure_3d(
    traces: list[Trace], x: dict[str, Any], y: dict[str, Any], z: dict[str, Any], remark: str
) -> Figure:
    axes = {"xaxis": _scene_axis(x), "yaxis": _scene_axis(y), "zaxis": _scene_axis(z)}
    scene = axes | {
        "aspectmode": "cube",
        "dragmode": "turntable",
        "camera": {"eye": {"x": 1.4, "y": -1.5, "z": 0.6}, "center": {"z": -0.2}},
    }
    return figure(traces, {"visible": False}, {"visible": False}, remark, scene=scene, height=540)


def for_a_phone(chart: Figure) -> Figure:
    """Give the plot the width of the toolbar and, where they are numbers, of the vertical axis's labels."""
    y = chart.layout["yaxis"]
    inside = (
        {}
        if "tickvals" in y
        else {"ticklabelposition": "inside", "title": y.get("title", {}) | {"standoff": 4}}
    )
    return chart.with_layout(margin=chart.layout["margin"] | {"l": 0, "r": 4}, yaxis=y | inside)
