"""Training, step by step."""

import numpy as np

from ..arrays import Floats
from ..models.solvers.fit import Fit
from ..results.analysis import Analysis
from ..results.explain.updates import Update
from ..results.explain.what_if import typical_case, what_if_table
from .boundary import CLEAR, Plane, class_cloud, class_points
from .canvas import ALERT_COLOUR, GUIDE_COLOUR, PART_COLOURS, axis, class_colour, figure, line, points
from .edges import with_far_rows_at_the_edge
from .wire import Figure


def perceptron_step(analysis: Analysis, names: tuple[str, str], update: Update, run: int = 0) -> Figure:
    """The row that was got wrong, and the boundary before and after the update that it caused."""
    plane, model = Plane.over(analysis, names, 16), analysis.model

    def margin(coefficients: Floats) -> Floats:
        def score(varied: dict[str, Floats]) -> Floats:
            grid = what_if_table(analysis, typical_case(analysis), varied)
            return np.asarray(
                model.encoding.matrix(grid, np.arange(len(grid))) @ coefficients[:-1] + coefficients[-1]
            )

        return plane.decision_function(score)

    before = plane.region(margin(update.before), CLEAR)
    before |= {
        "line": {"color": GUIDE_COLOUR, "width": 1.5, "dash": "dash", "smoothing": 0},
        "name": "before",
    }
    after = plane.region(margin(update.after), class_colour(run if len(model.fit.runs) > 1 else 1, 0.18))
    x, y = (analysis.table[name].numbers(np.array([update.row])) for name in names)
    ring = {"color": ALERT_COLOUR, "symbol": "circle-open", "size": 22, "line": {"width": 3}}
    drawn = class_cloud(analysis, names, 500)
    traces = [before, after, *class_points(analysis, drawn, mark_mistakes=False)]
    traces.append(points(x, y, "the row it got wrong", ring, hoverinfo="skip"))
    return with_far_rows_at_the_edge(figure(traces, *plane.axes(analysis), drawn.remark))


def mistakes_by_epoch(analysis: Analysis, fit: Fit) -> Figure:
    several = len(fit.runs) > 1
    traces = [
        line(
            np.arange(1, len(run.mistakes) + 1),
            list(run.mistakes),
            f"{analysis.classes[k]} against the rest" if several else "",
            class_colour(k) if several else PART_COLOURS["train"],
            2,
            mode="lines+markers" if len(run.mistakes) <= 30 else "lines",
        )
        for k, run in enumerate(fit.runs)
    ]
    return figure(traces, axis("Epoch"), axis("Mistakes on the training rows", rangemode="tozero"))


def likelihood_by_iteration(fit: Fit) -> Figure:
    history = list(fit.log_likelihoods)
    trace = line(np.arange(len(history)), history, "", PART_COLOURS["train"], mode="lines+markers")
    return figure([trace], axis("Newton iteration"), axis("Log-likelihood of the training rows"))
