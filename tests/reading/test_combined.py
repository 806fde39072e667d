"""Rows that are added, and columns that are looked up."""

import numpy as np
import pandas as pd
import pytest

from core.data.catalog import load
from core.data.combined.join import likely_keys
from core.data.combined.sources import Member, with_member
from core.data.table import Source
from core.notes import InputError
from core.spec import Reading
from tests.helpers import csv_source, houses, noted, table_of


def combined(first, second, **member):
    sources = [
        part if isinstance(part, Source) else csv_source(part, name)
        for part, name in ((first, "a.csv"), (second, "b.csv"))
    ]
    return load(with_member(sources[0], Member("b.csv", **member), sources[1].content), Reading())


def test_rows_are_stacked_by_name_however_each_file_is_written():
    frame = houses()
    later = frame[200:].iloc[:, ::-1].rename(columns=str.upper).assign(DISTRICT=frame["district"].str.title())
    table = combined(frame[:200], Source("b.csv", later.to_csv(index=False, sep=";", decimal=",").encode()))
    pd.testing.assert_frame_equal(table.to_frame(), table_of(frame).to_frame())


@pytest.mark.parametrize(("skip", "rows"), [(False, 350), (True, 300)])
def test_exact_repeats_are_counted(skip, rows):
    table = combined(houses()[:200], houses()[150:], skip_repeats=skip)
    assert len(table) == rows
    assert noted(table.notes, "appended", "50 exact repeats")


def test_a_column_of_one_file_is_blank_in_the_other_and_odd_cells_stay_odd():
    rooms = pd.DataFrame({"rooms": [*"12312312312312312312", "ask"]})
    table = combined(rooms.assign(a=1.5), rooms.assign(b="x"))
    assert table["rooms"].odd.counts.tolist() == [2]
    assert (table["a"].missing.sum(), table["b"].missing.sum()) == (21, 21)
    assert noted(table.notes, "unshared columns", "“a” and “b”")


@pytest.mark.parametrize(("first", "second"), [("5%", "0.05"), ("$5", "€5")])
def test_other_units_are_refused(first, second):
    with pytest.raises(InputError, match="“x”"):
        combined(*(pd.DataFrame({"x": [cell] * 3, "y": [1, 2, 3]}) for cell in (first, second)))


@pytest.mark.parametrize("summary", ["first", "last", "mean", "sum"])
def test_a_join_is_pandas_left_merge(summary):
    random = np.random.RandomState(0)
    left, right = (
        pd.DataFrame(
            {
                "town": random.choice(list("abc"), rows),
                "lot": random.randint(40, size=rows),
                name: random.normal(size=rows).round(3),
            }
        )
        for rows, name in ((300, "price"), (150, "area"))
    )
    table = combined(left, right, keys=(("town", "town"), ("lot", "lot")), summary=summary)
    expected = left.merge(right.groupby(["town", "lot"], as_index=False).agg(summary), how="left")
    np.testing.assert_allclose(table["area"].values, expected["area"])
    assert noted(table.notes, "joined", f"{expected['area'].notna().sum()} of 300 rows", "such as")


def test_repeated_keys_are_refused_and_a_blank_key_matches_nothing():
    left, keys = pd.DataFrame({"k": [1, 2, None], "y": [1, 2, 3]}), (("k", "k"),)
    with pytest.raises(InputError, match="several rows for the key of 1 row, such as “2”"):
        combined(left, pd.DataFrame({"k": [1, 2, 2], "x": [4, 5, 6]}), keys=keys)
    table = combined(left, pd.DataFrame({"k": [1, None, 3, 3], "x": [4, 5, 6, 7]}), keys=keys)
    assert table["x"].missing.tolist() == [False, True, True]


def test_the_key_is_suggested_and_leading_zeros_do_not_count():
    sales = pd.DataFrame(
        {"price": np.arange(40) * 7.5, "rooms": np.arange(40) % 4, "parcel": np.arange(2139, 2179)}
    )
    parcels = pd.DataFrame(
        {"pin": [f"0{n}" for n in range(2100, 2200)], "rooms": np.arange(100) % 4, "area": np.arange(100)}
    )
    keys = likely_keys(table_of(sales), table_of(parcels))
    assert keys == (("parcel", "pin"),)
    table = combined(sales, parcels, keys=keys)
    assert table["area"].values.tolist() == list(range(39, 79))
    assert "rooms (2)" in table.columns


def test_corrected_rows_are_known_by_their_id():
    frame = houses().assign(id=np.arange(300))
    assert noted(combined(frame, frame.round(0)).notes, "recurring ids", "300 added rows")
