"""Small tables for the tests."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.data.catalog import catalog, load, read_table
from core.data.table import Source
from core.models.families.registry import FAMILIES
from core.results.analysis import analyse
from core.spec import Reading, Spec
from core.workspace.opening import open_upload
from core.workspace.workspace import Workspace

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
# The models whose target is one column. Cox regression has tests of its own.
ONE_COLUMN = [name for name in FAMILIES if name != "cox"]
HOSTILE = "=cmd|' /C calc'!A0 ![x](/x.png) <img src=/probe.png> <b>b</b> $a$ *c* %{y} :smile:"


def read(content, name="test.csv", **reading):
    return load(Source(name, content.encode() if isinstance(content, str) else content), Reading(**reading))


def table_of(frame):
    return read(frame.to_csv(index=False))


def fitted(frame, target="price", **choices):
    return analyse(table_of(frame), Spec(target=target, **choices))


def houses(rows=300, seed=0):
    """A linear truth with normal errors of SD 15."""
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(
        {
            "area": random.uniform(40, 200, rows).round(1),
            "age": random.randint(0, 80, rows),
            "noise": random.normal(size=rows).round(4),
            "district": random.choice(["east", "north", "west"], rows),
        }
    )
    effect = frame["district"].map({"east": 0, "north": 30, "west": -20})
    return frame.assign(
        price=(150 + 2 * frame["area"] - 0.8 * frame["age"] + effect + random.normal(0, 15, rows)).round(3)
    )


def shop(weeks=104):
    """A promotion adds 750."""
    random = np.random.RandomState(3)
    price, promoted = random.choice([3.99, 4.49, 4.99, 5.49], weeks), random.uniform(size=weeks) < 0.3
    sales = 6000 - 600 * price + 750 * promoted + 4 * np.arange(weeks) + random.normal(0, 250, weeks)
    return pd.DataFrame(
        {
            "Week": np.arange(weeks) + 1,
            "Price": price,
            "Promotion": np.where(promoted, "Yes", "No"),
            "Sales": sales.round(),
        }
    )


def weekly_sales(weeks=156, seed=0, start="2023-01-02"):
    """A promotion adds 750, and the weeks before Christmas add 2,000."""
    random, dates = np.random.RandomState(seed), pd.date_range(start, periods=weeks, freq="7D")
    price, promoted = random.choice([3.99, 4.49, 4.99], weeks), random.uniform(size=weeks) < 0.25
    level = 7000 + 4 * np.arange(weeks) + np.cumsum(random.normal(0, 30, weeks))
    sales = level - 600 * price + 750 * promoted + 2000 * (dates.month == 12) + random.normal(0, 200, weeks)
    return pd.DataFrame(
        {"Week": dates, "Price": price, "Promotion": np.where(promoted, "Yes", "No"), "Sales": sales.round()}
    )


@cache
def bundled_table(name):
    return read_table(name)


def plain_spec(name):
    """With no logs, filters or wide category, so that any model can take its place."""
    spec = catalog().datasets[name].spec.but(log_target=False, shapes=(), filters=())
    few = ("Gr_Liv_Area", "Year_Built", "Total_Bsmt_SF", "Garage_Cars", "Overall_Cond", "Bldg_Type")
    return spec.but(features=few) if name == "ames" else spec


def bundled(name, **changes):
    return analyse(bundled_table(name), plain_spec(name).but(**changes))


def noted(notes, kind, *facts):
    """Is there a note of this kind, with these names and numbers in it?"""
    return any(note.kind == kind and all(fact in note.message for fact in facts) for note in notes)


def said(notes):
    return " ".join(note.message for note in notes)


def csv_source(frame, name="houses.csv"):
    return Source(name, frame.to_csv(index=False).encode())


def uploaded(frame=None, workspace=None, name="houses.csv"):
    source = csv_source(houses() if frame is None else frame, name)
    return open_upload(workspace or Workspace(), source, Reading())


def with_fit(analysis, **changes):
    """As if the solver had gone wrong."""
    return replace(analysis, model=replace(analysis.model, fit=replace(analysis.model.fit, **changes)))


def about(predictions, rel):
    """Classes must be equal, and numbers close."""
    return predictions if isinstance(predictions[0], str) else pytest.approx(predictions, rel=rel)


def swept(cases, is_quick):
    """Parameters of which `make test` takes only the quick ones."""
    rows = (case if isinstance(case, tuple) else (case,) for case in cases)
    return [pytest.param(*row, marks=() if is_quick(*row) else pytest.mark.matrix) for row in rows]
