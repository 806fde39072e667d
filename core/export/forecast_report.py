"""A forecast as tables, as plain data and as a report."""

from typing import Any

import numpy as np
import pandas as pd

from ..charts.forecasts import backtest_chart, effects_chart, history_and_forecast, season_charts, trend_chart
from ..charts.wire import Figure, as_html, plotly_script
from ..data.table import Table
from ..forecast.forecast import Forecast, Outlook
from ..forecast.parts import feature_effects
from ..forecast.scores import backtest_scores, scores_on_test, sealed_from
from ..forecast.sentences import (
    assumptions,
    effect_name,
    next_periods,
    part_sentences,
    scores_sentence,
    total_texts,
)
from ..words import one_format, percent
from .pages import rendered
from .records import note_records


def outlook_table(found: Forecast, outlook: Outlook) -> pd.DataFrame:
    columns = {"Forecast": outlook.prediction, "From": outlook.lower, "To": outlook.upper}
    precision = float(np.nan_to_num(outlook.upper - outlook.lower).min()) / 20
    write = one_format(np.concatenate(list(columns.values())), found.panel.target.unit, precision)
    period = {found.panel.calendar.period.capitalize(): found.panel.labels(outlook.index).astype(str)}
    return pd.DataFrame(
        period
        | {title: list(map(write, values)) for title, values in columns.items() if not np.isnan(values).all()}
    )


def is_test_open(found: Forecast) -> bool:
    return found.spec.view.reveal_test and sealed_from(found) < found.panel.end


def summary_sentences(found: Forecast) -> list[str]:
    total, interval = total_texts(found, found.outlook())
    said = [
        f"The total of {found.spec.target} in {next_periods(found)} is forecast at {total}"
        + f", with a {percent(found.spec.view.level)} interval of {interval}" * bool(interval)
        + ".",
        scores_sentence(found, backtest_scores(found)),
        scores_sentence(found, scores_on_test(found), is_test=True) if is_test_open(found) else "",
        *part_sentences(found),
        assumptions(found),
    ]
    return list(filter(None, said))


def forecast_record(found: Forecast) -> dict[str, Any]:
    scores = {"backtest": backtest_scores(found)} | (
        {"test": scores_on_test(found)} if is_test_open(found) else {}
    )
    return {
        "target": found.spec.target,
        "period": found.panel.calendar.period,
        "horizon": found.options.horizon,
        "series": len(found.models),
        "total": dict(zip(["prediction", "lower", "upper"], found.outlook().total, strict=True)),
        "metrics": {part: each.metrics() for part, each in scores.items()},
        "naive": {part: each.metrics(naive=True) for part, each in scores.items()},
        "effects": [
            {
                "term": effect_name(e).rstrip(","),
                "estimate": e.size,
                "lower": e.size - e.reach,
                "upper": e.size + e.reach,
            }
            for e in feature_effects(found)
        ],
        "notes": note_records(found.notes),
    }


def forecast_charts(found: Forecast) -> dict[str, Figure]:
    effects = list(feature_effects(found))
    return {"Trend": trend_chart(found), **season_charts(found)} | (
        {"Features": effects_chart(found, effects)} if effects else {}
    )


def forecast_report(found: Forecast, data: Table) -> str:
    outlook, scores = found.outlook(), backtest_scores(found)
    charts = {"Forecast": history_and_forecast(found, outlook), **forecast_charts(found)}
    charts |= {"Back-tests": backtest_chart(found, scores)} if scores.cases else {}
    return rendered(
        "forecast.html",
        title=f"Forecasting {found.spec.target}",
        data=f"Data: {data.name}. {data.credit}",
        sentences=summary_sentences(found),
        notes=found.notes,
        periods=outlook_table(found, outlook),
        charts={name: as_html(chart) for name, chart in charts.items()},
        plotly=plotly_script(),
    )
