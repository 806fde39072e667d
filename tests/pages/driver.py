"""Drives the dashboard through AppTest."""

import json

import plotly.graph_objects as go
from streamlit.testing.v1 import AppTest

from core.data.catalog import bundled_source
from core.storage.links import encode_link
from core.workspace.opening import address
from tests.helpers import ROOT, plain_spec

PAGES = ["data", "fit", "features", "compare", "diagnose", "predict", "learn", "share"]
DRAWERS = [
    "settings",
    "split settings",
    "interval settings",
    "reading",
    "retry",
    "your data",
    "models",
    "more models",
    "more fields",
    "classes",
    "start from",
    "forecast settings",
    "event",
    "labels",
]


class Dashboard:
    def __init__(self, data=None, query=None, **changes):
        self.app = AppTest.from_file(ROOT / "tests" / "entry.py", default_timeout=300)
        if data:
            query = {"s": encode_link(data, bundled_source(data).digest, plain_spec(data).but(**changes))}
        self.app.query_params.update(query or {})
        self.page, self.tab = "fit", None
        self.run()

    def run(self):
        if self.tab:
            self.app.session_state[f"{self.page} tab"] = self.tab
        for drawer in DRAWERS:
            self.app.session_state[drawer] = True
        self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace
        return self

    def go(self, page, tab=None):
        self.page, self.tab = page, tab
        self.app.switch_page(str(ROOT / "pages" / f"{page}.py"))
        return self.run()

    def set(self, kind, key, value):
        getattr(self.app, kind)(key=key).set_value(value)
        return self.run()

    def press(self, label):
        next(
            button
            for button in self.app.button
            if plain(button.label).removeprefix(":small[").startswith(label)
        ).click()
        return self.run()

    def open(self, data_id):
        self.app.sidebar.selectbox[0].set_value(data_id)
        return self.run()

    @property
    def address(self):
        return address(self.work)

    @property
    def text(self):
        kinds = ("title", "markdown", "caption", "text", "code")
        return " ".join(plain(element.value) for kind in kinds for element in getattr(self.app, kind))

    def upload(self, name, content):
        self.app.sidebar.file_uploader[0].set_value((name, content, "text/csv"))
        return self.run()

    def every_tab(self, page):
        """Opens each tab, and has plotly validate each chart, which the app itself skips for speed."""
        self.go(page)
        for tab in [tab.label for tab in self.app.tabs] or [None]:
            self.go(page, tab)
            inner = [group for group in self.app.button_group if group.key == "coefficient view"]
            for view in inner[0].options[::-1] if inner else [None]:
                for chart in (self.set("button_group", "coefficient view", view) if view else self).app.get(
                    "plotly_chart"
                ):
                    go.Figure(json.loads(chart.proto.spec))
                yield tab

    @property
    def work(self):
        return self.app.session_state["visit"].work

    @property
    def spec(self):
        return self.work.spec

    @property
    def metrics(self):
        return {plain(metric.label): plain(metric.value) for metric in self.app.metric}

    def alerts(self, kind):
        return " ".join(plain(alert.value) for alert in getattr(self.app, kind))


def plain(markdown):
    return markdown.replace("\\", "").replace("\u2060", "")
