"""Share: a link, or files to take away."""

import json
from collections.abc import Callable

import streamlit as st

from core.data.catalog import is_distributed
from core.export.findings import findings
from core.export.forecast_report import forecast_report
from core.export.paragraph import paragraph
from core.export.predictions import as_file, file_name, predict_open_parts
from core.export.r_script import r_script, why_no_r_script
from core.export.report import report
from core.export.script import SAVED_NAME, script, statsmodels_half
from core.export.spreadsheet import to_csv
from core.export.tables import every_term
from core.forecast.forecast import Forecast
from core.notes import InputError
from core.results.analysis import Analysis
from core.search.questions import question_of
from core.settings import MEGABYTE, settings
from core.words import number
from core.workspace import keeping, opening, sharing
from core.workspace.contents import OwnShare
from pages.parts import display, state
from pages.parts.share_views import link, model_alone, other_shares, own_share

Downloads = dict[str, tuple[str, str, Callable[[], str | bytes]]]

work = state.work()
workspace, file = work.workspace, work.data.file


def same_numbers() -> None:
    revealed = work.spec.view.reveal_test
    sealed = "The test score is revealed, and will show." if revealed else "The test score stays sealed."
    st.caption(f"Whoever opens it sees the same numbers, and can carry on without changing yours. {sealed}")


def by_link() -> None:
    if file.bundled and (query := opening.link(work)):
        st.markdown(
            "This link holds the whole analysis, and needs nothing stored. The address bar holds it too."
            + " It has no pins: to pass those on, download the saved analysis." * bool(work.state.pins)
        )
        link(query)
        same_numbers()
    elif on_screen := sharing.share_of(work):
        with st.container(border=True):
            same_numbers()
            own_share(on_screen, file.name)
    else:
        st.markdown(
            f"Sharing stores a copy of **your whole file** ({display.literal(file.name)}, "
            f"{number(file.size / MEGABYTE, 2)} MB) with your choices and pins on this server for "
            f"**{keeping.duration(settings().share_days)}**. Anyone with the link can see and download both."
        )
        state.button("Share", sharing.share, work, state.visitor(), type="primary", icon=":material/link:")


def files_of_forecast(found: Forecast) -> Downloads:
    return {
        "Report": (
            "report.html",
            "The forecast, its parts and its back-tests, in one page that opens offline.",
            lambda: forecast_report(found, work.table()),
        ),
        "Saved analysis": (
            SAVED_NAME,
            "The data, your choices and plans. For an upload here, or `fitboard forecast`.",
            work.saved,
        ),
        "Forecast": (
            "forecast.csv",
            "Each future period, with its interval.",
            lambda: to_csv(found.to_frame()),
        ),
    }


def files_of_fit(analysis: Analysis) -> Downloads:
    of_rows = file_name(work.table().conventions.workbook)
    downloads: Downloads = {
        "Report": (
            "report.html",
            "Cards, charts and the cross-check in one page that opens offline.",
            lambda: report(findings(analysis)),
        ),
        "Saved analysis": (
            SAVED_NAME,
            "The data, your choices, pins and fitted model. For an upload here, or `fitboard predict`.",
            work.saved,
        ),
        "Python script": (
            "analysis.py",
            "Reproduces the "
            f"numbers{', beside the same fit in statsmodels' * bool(statsmodels_half(analysis))}."
            + " It reads your file, or the saved analysis."
            * (not file.bundled),
            lambda: script(analysis, file.bundled or file.name),
        ),
        "Choices": (
            "spec.json",
            "Your choices alone, for `fitboard fit DATA --spec spec.json`.",
            lambda: json.dumps(analysis.spec.to_dict(), indent=2, ensure_ascii=False),
        ),
        "Coefficients": (
            "coefficients.csv",
            "The coefficient table, at full precision.",
            lambda: to_csv(every_term(analysis)),
        ),
        "Predictions": (
            of_rows,
            "Each row with its part and its prediction.",
            lambda: as_file(predict_open_parts(analysis, workspace.source(file)), of_rows),
        ),
    }
    if question_of(analysis.spec) == "Explain" or analysis.spec.survival:
        downloads["Paragraph"] = (
            "methods.txt",
            "The methods and results of this fit, in words.",
            lambda: paragraph(analysis),
        )
        if not why_no_r_script(analysis):
            about = "Gives the same estimates and errors in R. It holds the rows that were used."
            downloads["R script"] = ("analysis.R", about, lambda: r_script(analysis))
    if is_distributed(file.bundled):  # the others hold or read every row
        downloads = {title: downloads[title] for title in ("Report", "Choices", "Coefficients")}
    return downloads


def as_files(downloads: Downloads) -> None:
    grid = st.grid(3, min_column_width=240)
    for title, (name, about, content) in downloads.items():
        with grid.container(border=True, height="stretch"):
            state.download(title, content, name)
            st.caption(about)


def whole_analysis() -> OwnShare | None:
    downloads = files_of_forecast(work.forecast()) if work.spec.forecast else files_of_fit(work.analysis())
    st.subheader("By link", anchor=False)
    by_link()
    st.subheader("As files", anchor=False)
    as_files(downloads)
    return sharing.share_of(work)


def with_other_shares(view: Callable[[], OwnShare | None]) -> Callable[[], None]:
    """They can be deleted even if the model cannot be fitted."""

    def both() -> None:
        shown = None
        try:
            shown = view()
        except InputError as error:
            display.problem(error)
        other_shares(shown)

    return both


st.title("Share", anchor=False)
views = {"The whole analysis": whole_analysis} | (
    {} if work.spec.forecast else {"The model, without its data": model_alone}
)
display.tabs("share tab", {label: with_other_shares(view) for label, view in views.items()})
