"""A report as one HTML file that opens offline."""

from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ..analysis import Analysis
from ..charts import boundary, classification, coefficients, regression
from ..charts.canvas import PART_COLOURS, Figure, as_html, plotly_script
from ..evaluate.cases import held_at, plane_features
from ..evaluate.cross_check import CrossCheck
from ..evaluate.headline import equation, headline, looks_verdict, title
from ..notes import Note
from .results import choices, readable_terms

TEMPLATE = Path(__file__).with_name("report.html")


def report(analysis: Analysis, check: CrossCheck, notes: Iterable[Note]) -> str:
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        TEMPLATE.read_text(encoding="utf-8")
    )
    revealed = "test" in analysis.open_parts
    return template.render(
        title=title(analysis.spec),
        lead=analysis.lead,
        data=analysis.table.name,
        credit=analysis.table.credit,
        headline=headline(analysis),
        test=looks_verdict(analysis) if revealed else "No test score is shown: it is sealed.",
        colours=PART_COLOURS,
        choices=choices(analysis),
        charts={name: as_html(chart) for name, chart in _charts(analysis).items()},
        equation=equation(analysis),
        terms=readable_terms(analysis),
        check=check,
        notes=list(notes),
        plotly=plotly_script(),
    )


def _charts(analysis: Analysis) -> dict[str, Figure]:
    charts = {}
    if not analysis.spec.classifies:
        charts["Residuals against fitted"] = regression.residuals_against_fitted(analysis)
        charts["Predicted against actual"] = regression.predicted_against_actual(analysis)
    else:
        if analysis.model.has_probabilities:
            charts["Sigmoid"] = classification.sigmoid(analysis, None)
        charts["Confusion matrix"] = classification.confusion(analysis)
        if len(names := plane_features(analysis)) >= 2:
            name = f"Decision boundary. {held_at(analysis, *names[:2])}".strip(". ")
            charts[name] = boundary.boundary(analysis, (names[0], names[1]))
    return charts | {"Standardised effects": coefficients.effects(analysis)}
