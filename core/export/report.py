"""A report as one HTML file that opens offline."""

from typing import Any

from ..charts import boundary, classification, coefficients, regression
from ..charts.canvas import PART_COLOURS
from ..charts.drivers import ranked_drivers
from ..charts.effects import prediction_band, stacked_chances
from ..charts.smooth_effects import importance_bars, picture_chart
from ..charts.survival import forest, survival_curves
from ..charts.wire import Figure, as_html, plotly_script
from ..design.follow_up import time_title
from ..models.families.registry import learns_curves
from ..results.analysis import Analysis
from ..results.explain.drivers import Driver, drivers_of
from ..results.explain.importance import ranked_pictures
from ..results.explain.survival import kaplan_meier
from ..results.explain.what_if import held_at, plane_features
from ..results.summary.description import choices_in_words, effects_in_words
from ..results.summary.equation import equation, joint_sentence, statistics_in_words
from ..results.summary.found import MOST_SENTENCES, found_sentences, how_to_read_drivers
from ..results.summary.hazards import ABOUT_HAZARDS, hazard_ratios, hazard_sentences
from ..results.summary.headline import headline, looks_verdict, side_by_side, title
from ..results.summary.splines import splines_of
from .findings import Findings
from .pages import rendered
from .tables import readable, readable_anova, readable_effects, readable_terms

MOST_PICTURES = 12


def report(found: list[Findings]) -> str:
    first = found[0].analysis
    return rendered(
        "report.html",
        data=first.table.name,
        credit=first.table.credit,
        colours=PART_COLOURS,
        overview=side_by_side(first) if first.also else None,
        sections=[_section(target) for target in found],
        plotly=plotly_script(),
    )


def _section(found: Findings) -> dict[str, Any]:
    analysis, drivers = found.analysis, drivers_of(found.analysis)
    return {
        "title": title(analysis.spec, analysis.problem.target.column),
        "lead": analysis.lead,
        "headline": headline(analysis),
        "found": hazard_sentences(hazard_ratios(analysis), MOST_SENTENCES)
        if analysis.spec.survival
        else found_sentences(analysis, drivers),
        "about_found": ABOUT_HAZARDS if analysis.spec.survival else how_to_read_drivers(analysis, drivers),
        "test": looks_verdict(analysis.spec.view, len(analysis.rows("test")))
        if "test" in analysis.open_parts
        else "No test score is shown: it is sealed.",
        "choices": choices_in_words(analysis),
        "charts": {name: as_html(chart) for name, chart in _charts(analysis, drivers).items()},
        "equation": equation(analysis),
        "terms": None if learns_curves(analysis.spec) else readable_terms(analysis),
        "statistics": statistics_in_words(analysis),
        "anova": readable_anova(analysis),
        "first_stage": readable(analysis, analysis.inference.first_stage)
        if analysis.spec.instruments
        else None,
        "joint": joint_sentence(analysis),
        "effects": readable_effects(analysis),
        "about_effects": effects_in_words(analysis),
        "check": found.check,
        "notes": found.notes,
    }


def _charts(analysis: Analysis, drivers: list[Driver]) -> dict[str, Figure]:
    if analysis.spec.survival:
        curves = survival_curves(kaplan_meier(analysis.problem, None)[0], time_title(analysis.spec))
        return {"Hazard ratios": forest(hazard_ratios(analysis)), "Survival curve": curves}
    charts = {"The largest effects": ranked_drivers(analysis, drivers)} if drivers else {}
    if not analysis.classes:
        charts["Residuals against fitted"] = regression.residuals_against_fitted(analysis)
        charts["Predicted against actual"] = regression.predicted_against_actual(analysis)
    else:
        if len(analysis.model.link.cuts) > 1:
            charts["Probability of each class"] = stacked_chances(analysis, None)
        elif analysis.model.has_probabilities:
            charts["Sigmoid"] = classification.sigmoid(analysis, None)
        charts["Confusion matrix"] = classification.confusion(analysis)
        if len(names := plane_features(analysis)) >= 2:
            name = f"Decision boundary. {held_at(analysis, *names[:2])}".strip(". ")
            charts[name] = boundary.boundary(analysis, (names[0], names[1]))
    charts |= {
        f"The curve of {each.name}": prediction_band(analysis, each.name) for each in splines_of(analysis)
    }
    if analysis.model.groups:
        charts["Group effects"] = coefficients.group_effects(analysis)
    if learns_curves(analysis.spec):
        ranked = ranked_pictures(analysis)
        pictures = {
            f"The effect of {picture.name}": picture_chart(analysis, picture)
            for picture, _ in ranked[:MOST_PICTURES]
        }
        return charts | {"What matters": importance_bars(analysis, ranked)} | pictures
    return charts | {"Standardised effects": coefficients.effects(analysis)}
