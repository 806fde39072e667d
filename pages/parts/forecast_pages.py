"""What the pages show when the question is Forecast."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from core.charts.forecasts import backtest_chart, history_and_forecast, misses_by_step
from core.export.forecast_report import forecast_charts, is_test_open, outlook_table
from core.export.spreadsheet import to_csv
from core.forecast.forecast import Forecast
from core.forecast.scores import backtest_scores, held_in_test, rows_in_test, scores_on_test, sealed_from
from core.forecast.sentences import (
    SCORE_TITLES,
    assumptions,
    next_periods,
    part_sentences,
    score_text,
    scores_sentence,
    total_texts,
)
from core.results.summary.headline import is_fair, looks_verdict
from core.spec import MOST_HORIZON
from core.spec.records import Period
from core.words import percent

from . import cards, display, plans, question, state

PERIODS: tuple[Period, ...] = ("day", "week", "month", "quarter", "year")


def _shown() -> tuple[Forecast, str | None]:
    """Return the forecast of the series that is looked at, and its name unless that is all of them."""
    found = state.work().forecast()
    if len(found.models) == 1:
        return found, None
    series = [model.series.name for model in found.models]
    name = display.choose(
        "Series", series, "series", "Each is forecast by itself.", index=None, placeholder="all together"
    )
    return found.of(name), name


def fit() -> None:
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    heading.title(display.literal(f"Forecasting {state.spec().target}"), anchor=False, width="stretch")
    with st.container(horizontal=True, vertical_alignment="center"):
        question.draw()
        display.drawer(st.popover, "Periods", "forecast settings", _settings, icon=":material/tune:")
    found, series = _shown()
    if sealed_from(found) < found.panel.end:
        with heading:
            cards.seal_button(found.spec.view)
    _cards(found)
    with st.container():
        display.notes([*(note for note in state.work().typed_table().notes if note.warning), *found.notes])
    views = {"Forecast": partial(_outlook, found), "Trend and season": partial(_parts, found)}
    views |= {"Plans": partial(plans.draw, found, series)} if found.panel.features else {}
    display.tabs("fit tab", views | {"Back-tests": partial(_backtests, found)})


def _settings() -> None:
    spec, table = state.spec(), state.work().typed_table()
    options, timeline = spec.forecast, spec.timeline
    assert options is not None and timeline is not None

    def option(widget: Callable[..., Any], label: str, name: str, **more: Any) -> None:
        state.bind(
            widget,
            label,
            getattr(options, name),
            lambda old, new: old.but(forecast=replace(options, **{name: new})),
            name,
            **more,
        )

    option(st.number_input, "Periods ahead", "horizon", min_value=1, max_value=MOST_HORIZON)
    about = "Sums the rows of each period, as for a list of transactions."
    option(
        st.selectbox, "Total by", "total_by", options=PERIODS, index=None, placeholder="nothing", help=about
    )
    others = [name for name in table.columns if name not in (spec.target, timeline.time, timeline.within)]
    state.bind(
        st.selectbox,
        "One series for each",
        timeline.series,
        lambda old, new: old.without(new).but(timeline=replace(timeline, series=new)),
        "series column",
        options=others,
        index=None,
        placeholder="nothing",
    )
    state.bind_view(
        st.slider,
        "Level of the intervals",
        "level",
        min_value=0.5,
        max_value=0.99,
        step=0.01,
        format="percent",
    )


def _cards(found: Forecast) -> None:
    is_test = is_test_open(found)
    scores = scores_on_test(found) if is_test else backtest_scores(found)
    (total, interval), ours, naive = (
        total_texts(found, found.outlook()),
        scores.metrics(),
        scores.metrics(naive=True),
    )
    part, card = (
        ":green[test]" if is_test else ":orange[back-test]",
        partial(st.metric, delta_color="off", delta_arrow="off", border=True, height="stretch"),
    )
    with st.grid(3, min_column_width=160, gap="small", key="cards"):
        below = (
            f"{percent(found.spec.view.level)}: {interval}"
            if interval
            else "too short a history for an interval"
        )
        card(f"Total in {next_periods(found)}", display.literal(total), display.literal(below))
        for key in ("mae", "wape") if scores.cases else ():
            value, other = (display.literal(score_text(found, key, each[key])) for each in (ours, naive))
            card(f"{SCORE_TITLES[key]} · {part}", value, f"{scores.naive_rule} {other}")
    st.markdown(display.literal(scores_sentence(found, scores, is_test)))
    if is_test:
        view, held = found.spec.view, f"The intervals held {percent(held_in_test(found))} of those periods."
        (st.success if is_fair(view) else st.warning)(
            f"{held} {looks_verdict(view, len(rows_in_test(found, state.work().typed_table())))}"
        )


def _outlook(found: Forecast) -> None:
    outlook, (wide, narrow) = found.outlook(), st.columns([3, 2], gap="medium")
    with narrow:
        st.markdown("\n".join(f"- {display.literal(sentence)}" for sentence in part_sentences(found)))
    with wide:
        display.chart(
            history_and_forecast(found, outlook), "History and forecast", assumptions(found), is_titled=False
        )
    _table(found)


def _table(found: Forecast) -> None:
    table = outlook_table(found, found.outlook())
    display.table(table, height=display.table_height(len(table), 440))
    state.download("Download the forecast", lambda: to_csv(found.to_frame()), "forecast.csv")


def _parts(found: Forecast) -> None:
    cells = display.side_by_side()
    for title, figure in forecast_charts(found).items():
        with next(cells):
            display.chart(figure, title)


def _backtests(found: Forecast) -> None:
    if not (scores := backtest_scores(found)).cases:
        st.info(scores_sentence(found, scores))
        return
    cells = display.side_by_side()
    with next(cells):
        display.chart(
            backtest_chart(found, scores),
            "Earlier forecasts",
            "Each was made from the periods before it alone.",
        )
    with next(cells):
        display.chart(
            misses_by_step(found, scores), "Miss by how far ahead", "The intervals come from these misses."
        )


def predict() -> None:
    st.title("Predict", anchor=False)
    found, series = _shown()
    if found.panel.features:
        plans.draw(found, series)
    else:
        st.caption("To plan prices or promotions, add those columns as features in the sidebar.")
        display.chart(history_and_forecast(found, found.outlook()), "History and forecast")
    _table(found)


def _page(title: str, words: str, view: Callable[[Forecast], None]) -> Callable[[], None]:
    def draw() -> None:
        st.title(title, anchor=False)
        st.caption(words)
        view(_shown()[0])

    return draw


PAGES: dict[str, Callable[[], None]] = {
    "Fit": fit,
    "Predict": predict,
    "Features": _page(
        "Features",
        "A forecast finds its own trend and seasons. In the sidebar, "
        "add features that you will know beforehand.",
        _parts,
    ),
    "Compare": _page("Compare", "The forecast beside a naive one, on the same back-tests.", _backtests),
    "Diagnose": _page(
        "Diagnose",
        "Look for stretches in which the earlier forecasts were all too high or too low.",
        _backtests,
    ),
}
