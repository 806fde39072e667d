import numpy as np
import pandas as pd
import pytest

from core.design.split import assign_parts, make_folds
from core.spec import Split
from tests.helpers import fitted, houses, table_of


def parts_of(frame, split, classes=None):
    return assign_parts(table_of(frame), split, np.ones(len(frame), dtype=bool), classes)


def dated():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.RandomState(0).randint(0, 60, 300), "D")
    return houses().assign(day=days, street=[f"s{row % 23}" for row in range(300)])


@pytest.mark.parametrize(
    ("split", "classes", "expected"),
    [
        (Split(), None, "200210110100200200110200020000"),
        (Split(seed=7), np.arange(30) % 3, "000220101000002200011112020000"),
        (Split(method="group", column="street"), None, "000002001121201210010020000020"),
    ],
)
def test_links_rebuild_these_splits_for_ever(split, classes, expected):
    assert "".join(map(str, parts_of(dated()[:30], split, classes))) == expected


def test_a_rows_part_does_not_depend_on_the_features():
    frame = houses().assign(area=lambda rows: rows["area"].where(rows.index % 7 > 0))
    with_gaps, without = (
        fitted(frame, features=(name,), missing="drop").rows("test") for name in ("area", "age")
    )
    assert with_gaps.tolist() == [row for row in without if row % 7]


def test_classes_are_stratified():
    analysis = fitted(houses().assign(sold=np.arange(300) < 30), "sold", model="logistic")
    assert [analysis.part(part).actual.sum() for part in ("train", "validation", "test")] == [18, 6, 6]


def test_a_split_by_time_and_its_folds_never_look_ahead():
    frame, split = dated(), Split(method="time", column="day")
    parts = parts_of(frame, split)
    spans = frame.groupby(parts)["day"].agg(["min", "max"])
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()
    days = frame["day"][parts == 0].to_numpy()
    folds = make_folds(table_of(frame), np.flatnonzero(parts == 0), split, 5)
    assert [days[fit].max() < days[held].min() for fit, held in folds] == [True] * 5


def test_a_split_by_group_and_its_folds_keep_groups_whole():
    frame, split = dated(), Split(method="group", column="street")
    parts = parts_of(frame, split)
    assert pd.Series(parts).groupby(frame["street"]).nunique().max() == 1
    streets = frame["street"][parts == 0].to_numpy()
    folds = make_folds(table_of(frame), np.flatnonzero(parts == 0), split, 5)
    assert [set(streets[fit]) & set(streets[held]) for fit, held in folds] == [set()] * 5


def test_a_split_by_hash_follows_the_row_alone():
    frame, split = houses(5000), {"method": "hash", "seed": 4}

    def prices(rows, **choices):
        analysis = fitted(rows, split=split, **choices)
        return [sorted(analysis.part(part).actual) for part in ("train", "validation", "test")]

    parts = prices(frame)
    assert [len(own) / 5000 for own in parts] == pytest.approx([0.6, 0.2, 0.2], abs=0.02)
    assert prices(frame.sample(frac=1, random_state=0)[list(frame)[::-1]]) == parts
    assert (
        prices(
            frame,
            features=("area",),
            kinds=[{"column": "age", "kind": "nominal"}],
            derived=[{"name": "d", "formula": "area * 2"}],
        )
        == parts
    )
    assert fitted(houses(30), split=split).rows("test").tolist() == [6, 13, 29]
