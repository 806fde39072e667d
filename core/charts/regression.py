"""Charts of a regression fit."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..models.families.registry import outcome_of
from ..results.analysis import Analysis
from ..results.explain.what_if import slice_decisions, sweep
from .canvas import (
    GUIDE_COLOUR,
    MODEL_COLOUR,
    axis,
    column_axis,
    figure,
    figure_3d,
    guide,
    line,
    line_over,
    placed,
    trend,
)
from .edges import with_far_rows_at_the_edge
from .row_points import cloud, values_of
from .wire import Figure


def with_unit(title: str, analysis: Analysis) -> str:
    return f"{title} ({analysis.unit})" if analysis.unit else title


def on_model_scale(title: str, analysis: Analysis) -> str:
    return f"{title} (log scale)" if analysis.model.link.is_log else with_unit(title, analysis)


def residual_title(analysis: Analysis) -> str:
    is_count = outcome_of(analysis.spec).noise == "count"
    return "Pearson residual" if is_count else on_model_scale("Residual", analysis)


def residuals_against_fitted(analysis: Analysis) -> Figure:
    drawn = cloud(analysis, lambda part: analysis.part(part).eta, lambda part: analysis.part(part).residuals)
    average = line(*trend(analysis.train.eta, analysis.train.residuals), "training average", width=2)
    x, y = axis(on_model_scale("Fitted value", analysis)), axis(residual_title(analysis))
    return with_far_rows_at_the_edge(
        figure([*drawn.by_part(), guide(drawn.span(), [0, 0]), average], x, y, drawn.remark)
    )


def predicted_against_actual(analysis: Analysis) -> Figure:
    drawn = cloud(
        analysis, lambda part: analysis.part(part).actual, lambda part: analysis.part(part).predicted
    )
    traces = [*drawn.by_part(), guide(drawn.span(), drawn.span(), "perfect")]
    return with_far_rows_at_the_edge(
        figure(
            traces, axis(with_unit("Actual", analysis)), axis(with_unit("Predicted", analysis)), drawn.remark
        )
    )


def fitted_line(analysis: Analysis, name: str) -> Figure:
    """Each row is moved to where it would be with typical other features, so a segment is its true
    residual.
    """
    column, model = analysis.table[name], analysis.model
    drawn = cloud(
        analysis,
        values_of(analysis, name),
        lambda part: analysis.part(part).actual,
        lambda part: analysis.part(part).eta,
        most=400,
    )
    x, actual, eta = drawn.coordinates
    on_line = slice_decisions(analysis, {name: x})
    fitted, moved = model.link.predict(on_line), model.link.moved(actual, on_line - eta)
    dots = replace(drawn, coordinates=(x, moved)).by_part(column)
    at = np.concatenate([dot["x"] for dot in dots]) if dots else x
    segments = line(
        np.repeat(at, 3), _with_gaps(fitted, moved), "residual", GUIDE_COLOUR, 0.7, hoverinfo="skip"
    )

    grid = sweep(analysis, name)
    curve = line_over(column, grid, model.link.predict(slice_decisions(analysis, {name: grid})), "fitted")
    adjusted = ", adjusted for the other features" if len(analysis.spec.inputs) > 1 else ""
    y = axis(analysis.problem.target.column.title + adjusted)
    return with_far_rows_at_the_edge(
        figure([segments, *dots, curve], column_axis(column), y, drawn.remark, height=460)
    )


def _with_gaps(starts: Floats, ends: Floats) -> Floats:
    return np.column_stack([starts, ends, np.full(len(starts), np.nan)]).ravel()


def fitted_plane(analysis: Analysis) -> Figure:
    """Draw the plane of a model of exactly two quantities."""
    first, second = (analysis.table[name] for name in analysis.spec.explanatory)
    drawn = cloud(
        analysis,
        values_of(analysis, first.name),
        values_of(analysis, second.name),
        lambda part: analysis.part(part).actual,
        most=800,
    )
    xs, ys = sweep(analysis, first.name, 25), sweep(analysis, second.name, 25)
    x, y = np.meshgrid(xs, ys)
    z = analysis.model.link.predict(
        slice_decisions(analysis, {first.name: x.ravel(), second.name: y.ravel()})
    )
    surface = {"type": "surface", "x": placed(first, xs), "y": placed(second, ys), "z": z.reshape(x.shape)}
    surface |= {
        "opacity": 0.45,
        "showscale": False,
        "colorscale": [[0, MODEL_COLOUR], [1, MODEL_COLOUR]],
        "name": "fitted",
    }
    dots = []
    for dot, members in zip(drawn.by_part(first), drawn.parts.values(), strict=True):
        dot |= {
            "type": "scatter3d",
            "y": placed(second, drawn.coordinates[1][members]),
            "z": drawn.coordinates[2][members],
        }
        dots.append(dot | {"marker": dot["marker"] | {"size": 2.5, "opacity": 0.8}})
    target = axis(analysis.problem.target.column.title)
    return figure_3d([surface, *dots], column_axis(first), column_axis(second), target, drawn.remark)
