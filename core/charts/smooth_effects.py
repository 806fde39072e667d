"""A smooth model in pictures: what matters most, and each curve, surface and map."""

from typing import Any

import numpy as np

from ..arrays import Floats, Ints, sample_of
from ..results.analysis import Analysis
from ..results.explain.importance import Picture, effect_at, link_unit
from .canvas import (
    DIVERGING,
    MODEL_COLOUR,
    PART_COLOURS,
    axis,
    column_axis,
    figure,
    guide,
    labelled_axis,
    line,
    literal,
    map_axis,
    part_marker,
    placed,
    points,
)
from .wire import Figure

MOST_BARS, MOST_DOTS, MOST_PLACES = 15, 400, 3000
HEIGHT = 300
REACH = 1.96


def importance_bars(analysis: Analysis, ranked: list[tuple[Picture, float]]) -> Figure:
    shown = ranked[:MOST_BARS]
    bars = {"type": "bar", "orientation": "h", "x": [size for _, size in shown], "y": np.arange(len(shown))}
    bars |= {"marker": {"color": PART_COLOURS["train"]}, "hovertemplate": "%{x:.3g}", "name": ""}
    y = labelled_axis("", [picture.name for picture, _ in shown], autorange="reversed")
    remark = f"The {len(shown)} largest of {len(ranked)}" * (len(shown) < len(ranked))
    return figure(
        [bars], axis(f"SD of its effect ({link_unit(analysis)})"), y, remark, height=110 + 22 * len(shown)
    )


def picture_chart(analysis: Analysis, picture: Picture, focus: int = 1) -> Figure:
    draw = _map if picture.is_map else _curve if len(picture.columns) == 1 else _surface
    return draw(analysis, picture, focus)


def _some_rows(analysis: Analysis, picture: Picture, most: int) -> tuple[Ints, dict[str, Floats]]:
    """Positions among the training rows, and the picture's columns there."""
    columns = {name: analysis.training_column(name) for name in picture.columns}
    known = np.flatnonzero(~np.isnan(list(columns.values())).any(axis=0))
    shown = known[sample_of(len(known), most)]
    return shown, {name: values[shown] for name, values in columns.items()}


def _steps(analysis: Analysis, name: str, how_many: int) -> Floats:
    """Across the training rows. A number gets more steps where its rows are dense."""
    values = analysis.training_column(name)
    values = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
    if analysis.table[name].levels is not None:
        return np.unique(values)
    even = np.linspace(values.min(), values.max(), how_many // 2)
    return np.union1d(
        even, np.quantile(values[sample_of(len(values), 20_000)], np.linspace(0, 1, how_many // 2))
    )


def _curve(analysis: Analysis, picture: Picture, focus: int) -> Figure:
    column, grid = analysis.table[picture.columns[0]], _steps(analysis, picture.columns[0], 160)
    effect, error = effect_at(analysis, picture, {column.name: grid}, focus)
    shown, values = _some_rows(analysis, picture, MOST_DOTS)
    if analysis.classes:  # a class has no residual worth drawing, so the rows lie along the foot
        heights = np.full(len(shown), (effect - REACH * error).min() - 0.1 * np.ptp(effect))
    else:
        heights = effect_at(analysis, picture, values, focus)[0] + analysis.train.residuals[shown]
    x = placed(column, grid)
    marker = part_marker("train") | {"size": 4, "opacity": 0.3}
    traces = [
        points(placed(column, values[column.name], True), heights, "", marker, analysis.train.origins[shown])
    ]
    if column.is_quantity:
        shade = {"fill": "tonexty", "fillcolor": "rgba(214,51,108,0.2)"}
        traces += [
            line(x, effect - REACH * error, width=0, hoverinfo="skip"),
            line(x, effect + REACH * error, width=0, hoverinfo="skip", **shade),
            line(x, effect),
        ]
    else:
        traces.append(
            points(
                x,
                effect,
                "",
                {"color": MODEL_COLOUR, "size": 8},
                error_y={"type": "data", "array": REACH * error, "width": 0},
            )
        )
    y, remark = axis(f"Effect ({link_unit(analysis)})"), f"{len(shown):,} training rows"
    return figure(
        [guide(x[[0, -1]], [0, 0]), *traces], column_axis(column), y, remark, height=HEIGHT, showlegend=False
    )


def _colours(analysis: Analysis, effects: Floats) -> tuple[float, dict[str, Any]]:
    bar = {"title": {"text": literal(link_unit(analysis)), "side": "right"}, "thickness": 10}
    return float(np.abs(effects).max(initial=1e-12)), {"colorscale": DIVERGING, "colorbar": bar}


def _surface(analysis: Analysis, picture: Picture, focus: int) -> Figure:
    first, second = (analysis.table[name] for name in picture.columns)
    xs, ys = (_steps(analysis, name, 40) for name in picture.columns)
    grid = dict(zip(picture.columns, (mesh.ravel() for mesh in np.meshgrid(xs, ys)), strict=True))
    effect = effect_at(analysis, picture, grid, focus)[0].reshape(len(ys), len(xs))
    reach, colours = _colours(analysis, effect)
    heat = {
        "type": "heatmap",
        "x": placed(first, xs),
        "y": placed(second, ys),
        "z": effect,
        "zmin": -reach,
        "zmax": reach,
    }
    shown, values = _some_rows(analysis, picture, MOST_DOTS)
    x, y = placed(first, values[first.name], True), placed(second, values[second.name][::-1], True)[::-1]
    dots = points(x, y, "", {"color": "#333", "size": 3, "opacity": 0.35}, hoverinfo="skip")
    return figure(
        [heat | colours | {"name": ""}, dots],
        column_axis(first),
        column_axis(second),
        f"{len(shown):,} training rows",
        height=HEIGHT,
        showlegend=False,
    )


def _map(analysis: Analysis, picture: Picture, focus: int) -> Figure:
    (latitude, longitude), (shown, values) = picture.columns, _some_rows(analysis, picture, MOST_PLACES)
    effect = effect_at(analysis, picture, values, focus)[0]
    reach, colours = _colours(analysis, effect)
    marker = {"color": effect, "cmin": -reach, "cmax": reach, "size": 4} | colours
    dots = points(values[longitude], values[latitude], "", marker, analysis.train.origins[shown])
    y = map_axis(latitude, values[latitude])
    return figure([dots], axis(longitude), y, f"{len(shown):,} training rows", height=HEIGHT)
