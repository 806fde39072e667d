"""The check on a Cox model's one assumption."""

from ....notes import Fix
from ....words import names, p_value
from ...analysis import Analysis
from .check import Check, unknown

MOST_STRATA = 20


def proportional_hazards(analysis: Analysis) -> Check:
    title, found = "Proportional hazards", analysis.inference.proportionality
    if found is None:
        return unknown(title, "This fit has no standard errors, so it has no such test.")
    tests = found.tests.sort_values("p_value")
    failing, figure = (
        tests["feature"][tests["p_value"] < 0.05 / len(tests)].tolist(),
        f"p: {p_value(found.p_value)}",
    )
    if not failing:
        return Check(title, figure, "No feature's hazard ratio clearly changes over time.", False)
    said = f"The hazard ratio of {names(failing)} changes over time, so the one shown is only an average."
    has_room = not analysis.spec.absorb and len(analysis.spec.chosen) > 1
    few = (
        name
        for name in failing
        if name in analysis.spec.chosen and len(analysis.table[name].as_levels().levels or ()) <= MOST_STRATA
    )
    strata = next(few, None) if has_room else None
    return Check(title, figure, said, True, Fix("strata", (strata,), on_trial=False) if strata else None)
