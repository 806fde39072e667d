"""What matters most, in the target's units."""

from collections.abc import Sequence
from dataclasses import astuple
from textwrap import shorten

import numpy as np

from ..results.analysis import Analysis
from ..results.explain.drivers import Driver
from ..results.summary.found import driver_name, setting_text
from .canvas import GUIDE_COLOUR, LOWERS, RAISES, axis, figure, labelled_axis, literal
from .wire import Figure

MOST_BARS = 6


def ranked_drivers(analysis: Analysis, drivers: Sequence[Driver]) -> Figure:
    """Each bar spans a feature's usual range, so that features in different units can be compared."""
    drivers = drivers[:MOST_BARS]
    values, lower, upper = np.array([astuple(driver.change) for driver in drivers]).T * (
        100 if analysis.classes else 1
    )
    colours = [
        GUIDE_COLOUR if driver.is_clear is False else RAISES if driver.change.value > 0 else LOWERS
        for driver in drivers
    ]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": np.arange(len(drivers)),
        "marker": {"color": colours, "opacity": 0.75},
        "error_x": {
            "type": "data",
            "array": upper - values,
            "arrayminus": values - lower,
            "width": 0,
            "color": GUIDE_COLOUR,
        },
        "hovertemplate": "%{x:,.4~r}",
        "name": "",
    }
    y = labelled_axis("", map(driver_name, drivers), autorange="reversed")
    y["ticktext"] = [
        f"<b>{name}</b><br>{literal(_settings(analysis, driver))}"
        for name, driver in zip(y["ticktext"], drivers, strict=True)
    ]
    x = axis(_title(analysis), zeroline=True)
    return figure([bars], x, y, height=80 + 38 * len(drivers), margin={"l": 10, "r": 30, "t": 5, "b": 10})


def _settings(analysis: Analysis, driver: Driver) -> str:
    ends = (shorten(setting_text(analysis, end), 24, placeholder="…") for end in (driver.start, driver.to))
    return " → ".join(ends) + (f": {analysis.classes[driver.outcome]}" if len(analysis.classes) > 2 else "")


def _title(analysis: Analysis) -> str:
    classes = analysis.classes
    if not classes:
        return f"Change in {analysis.problem.target.column.title}"
    return f"Change in the chance of {classes[1] if len(classes) == 2 else 'that class'} (points)"
