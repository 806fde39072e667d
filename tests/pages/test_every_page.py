import random
import re

import pytest

from core.data.catalog import catalog
from core.models.families.registry import FAMILIES
from tests.helpers import HOSTILE, ONE_COLUMN, houses, swept
from tests.pages.driver import PAGES, Dashboard

NEEDS = {"mixed": {"group": "zip"}}
QUICK = [("penguins", "logistic"), ("penguins", "least-squares"), ("sacramento", "smooth")]
COMBINATIONS = [
    *((data, model, {}) for data in catalog().datasets for model in ("logistic", "perceptron")),
    *(
        (data, model, {})
        for data in catalog().datasets
        for model in ("least-squares", "ridge")
        if data != "penguins"
    ),
    *(
        ("sacramento", model, NEEDS.get(model, {}))
        for model in ONE_COLUMN
        if model not in ("logistic", "perceptron", "least-squares", "ridge")
    ),
    ("penguins", "least-squares", {"target": "body_mass_g", "cluster": "island", "weights": "year"}),
    ("penguins", "lasso", {"target": "body_mass_g", "frequency": "year"}),
    ("breast_cancer", "cox", {}),
    ("penguins", "firth", {"positive": "Gentoo"}),
    ("sacramento", "poisson", {"target": "beds", "features": ("baths", "type"), "exposure": "sqft"}),
]


@pytest.mark.parametrize(("data", "model", "choices"), swept(COMBINATIONS, lambda *case: case[:2] in QUICK))
def test_every_tab_of_every_page_opens(data, model, choices):
    board = Dashboard(data, model=model, **choices)
    for page in PAGES:
        if page == "learn" and model != "logistic":  # the lessons do not depend on the model
            assert not board.go(page).alerts("error")
            continue
        for tab in board.every_tab(page):
            assert not board.alerts("error"), (page, tab)


@pytest.mark.parametrize("model", swept(ONE_COLUMN, lambda model: model == "perceptron"))
def test_every_tab_opens_for_a_further_target(model):
    further = "latitude" if model == "ordinal" else "baths"  # few houses have five baths, too few for a class
    board = Dashboard(
        "sacramento", model=model, features=("sqft", "longitude"), also=(further,), **NEEDS.get(model, {})
    )
    assert not board.alerts("error")
    assert board.app.dataframe[0].value["Target"].tolist() == ["price", further]
    assert board.set("selectbox", "shown target", further).app.title[0].value.endswith(further)
    for page in set(PAGES) - {"learn", "data"}:
        for tab in board.every_tab(page):
            assert not board.alerts("error"), (page, tab)
    assert f"Predicted {further}" in board.go("predict", "One case").metrics


def awkward_upload():
    frame = houses(40).rename(columns={"noise": HOSTILE})
    frame["day"] = [f"2021-03-{1 + row % 28:02}" for row in range(40)]
    frame["part"] = ["train", "train", "validation", "test"] * 10
    frame.loc[::5, ["age", "district"]] = None
    return (
        frame.assign(same=1, empty=None, once=[1] + [0] * 39, who=[f"p{row}" for row in range(40)])
        .to_csv(index=False)
        .encode()
    )


def touch_something(board, rng):
    app = board.app
    kinds = [
        "selectbox",
        "multiselect",
        "toggle",
        "slider",
        "number_input",
        "button",
        "button_group",
        "radio",
    ]
    widgets = [
        (kind, widget) for kind in kinds for widget in getattr(app.main if rng.random() < 0.75 else app, kind)
    ]
    widgets = [
        (kind, w)
        for kind, w in widgets
        if not w.disabled and not re.match("data |delete$|delete_forever", w.key or w.label)
    ]
    if not widgets:
        return None
    kind, widget = rng.choice(widgets)
    if kind == "button":
        widget.click()
    elif kind == "toggle":
        widget.set_value(not widget.value)
    elif kind == "multiselect":
        widget.set_value(rng.sample(widget.options, min(len(widget.options), rng.randint(0, 4))))
    elif kind == "slider":
        ends = sorted(
            widget.min + widget.step * rng.randint(0, int((widget.max - widget.min) / widget.step))
            for _ in "ab"
        )
        widget.set_value(
            tuple(map(int, ends)) if isinstance(widget.value, tuple) else type(widget.value)(ends[0])
        )
    elif kind == "number_input":
        low, high = (
            default if end is None else end for end, default in ((widget.min, -9), (widget.max, 999))
        )
        value = min(max(rng.choice([0, 1, 3, 7, 150, -2]), low), high)
        widget.set_value(int(value) if widget.proto.data_type == 0 else float(value))
    elif choices := choices_of(widget):
        widget.set_value(rng.choice(choices))
    return widget.label


def choices_of(widget):
    """AppTest knows a widget's labels, but must be given its values."""
    known = [*FAMILIES, "random", "time", "group", "column", "fill", "drop", ",", ";", ".", True, False]

    def label_of(value):
        try:
            return widget.format_func(value)
        except (KeyError, TypeError):
            return None

    return [value for value in [*known, *widget.options] if label_of(value) in widget.options]


@pytest.mark.parametrize("seed", swept(range(6), lambda seed: seed == 2))
def test_a_random_walk_through_the_controls_raises_nothing(seed):
    rng = random.Random(seed)
    board = Dashboard(["penguins", "sacramento"][seed % 2])
    if seed >= 2:
        board.upload("awkward.csv", awkward_upload())
    specs = set()
    for _ in range(80):
        if rng.random() < 0.35:
            board.go(rng.choice([*PAGES, "fit", "fit", "features"]))
            board.go(board.page, rng.choice([tab.label for tab in board.app.tabs] or [None]))
        touch_something(board, rng)
        specs.add(board.run().spec)
    assert len(specs) > 5
