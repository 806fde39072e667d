import numpy as np
import pytest
from numpy.testing import assert_allclose

from core.export.case_page import case_page, explained
from core.notes import InputError
from core.results.explain.case import Entry, case_in_words, case_of, fields_of, find_row, typical_row
from core.results.explain.comparables import comparables
from core.results.explain.neighbours import strangeness
from core.results.explain.one_case import breakdown
from core.results.explain.places import km_between, map_of
from core.results.explain.what_if import what_if_table
from core.results.predict.form import FIRST
from core.spec import Location, Split
from tests.helpers import HOSTILE, bundled, fitted, houses, noted


def case_in(analysis, row=None, **typed):
    return case_of(analysis, fields_of(analysis), Entry(row, tuple(typed.items())), typical_row(analysis))


@pytest.fixture(scope="module")
def county():
    features = ("bedrooms", "sqft_living", "grade", "zipcode", "lat", "long", "date")
    return bundled("king_county", features=features, log_target=True, location=Location("lat", "long", 20))


@pytest.mark.parametrize(
    "choices",
    [
        {"products": (("area", "age"),)},
        {"log_target": True},
        {"model": "gamma"},
        {"model": "mixed", "group": "district", "features": ("area",)},
        {"model": "logistic"},
        {"model": "logistic", "cuts": (300.0, 400.0)},
        {"model": "ordinal", "cuts": (300.0, 400.0)},
    ],
)
def test_the_breakdown_ends_at_the_prediction(choices):
    analysis = fitted(houses(), **choices)
    why, answer = breakdown(analysis, case_in(analysis, 7).table), analysis.predict(houses()[7:8]).iloc[0]
    chances = answer.filter(like="probability")
    end = (
        answer["prediction"]
        if chances.empty
        else 100 * (chances.iloc[1] if len(chances) == 2 else chances.max())
    )
    assert why.start + why.steps.sum() == pytest.approx(end) == why.end


def test_a_plain_models_steps_are_weight_times_distance_from_the_mean():
    analysis = fitted(houses(), features=("area", "age"), split=Split(100, 0, 0))
    gaps = (houses().loc[7, ["area", "age"]] - houses()[["area", "age"]].mean()).astype(float)
    assert_allclose(
        breakdown(analysis, case_in(analysis, 7).table).steps[gaps.index],
        gaps * analysis.terms["estimate"][1:].to_numpy(),
    )


def test_the_first_case_is_a_real_and_typical_row(county):
    case = case_in(county)
    found = explained(county, case, map_of(county))
    assert case.row in county.rows("train") and not found.notes
    assert found.why.end == pytest.approx(np.median(county.train.actual), rel=0.1)
    assert set(found.why.steps.index) == {
        "location, with zipcode",
        "bedrooms",
        "sqft_living",
        "grade",
        "date",
    }
    names = [field.name for field in case.fields]
    assert names.index("sqft_living") < names.index("bedrooms")


def test_coordinates_outside_the_district_are_warned_of(county):
    assert noted(
        explained(county, case_in(county, zipcode="98039"), map_of(county)).notes, "strange place", "“98039”"
    )


def test_a_case_can_be_strange_only_in_combination():
    frame = houses().assign(rooms=lambda rows: rows["area"] / 25 + rows["noise"] / 5)
    analysis = fitted(frame, features=("area", "rooms"), split=Split(100, 0, 0))
    assert not strangeness(analysis, what_if_table(analysis, {"area": 100, "rooms": 4}))
    assert noted(strangeness(analysis, what_if_table(analysis, {"area": 50, "rooms": 7})), "strange case")


def test_comparables_are_near_and_keep_their_own_misses_once_adjusted(county):
    known = map_of(county)
    for row in county.rows("validation")[:5]:
        case = case_in(county, int(row), date=16_500.0)
        found = comparables(county, case, known)
        assert len(found.rows) == 5 and found.km.max() < 3 and np.isin(found.rows, county.rows("train")).all()
        prices = county.problem.target.values[found.rows]
        change = np.exp(
            county.model.decision_function(case.table, FIRST)
            - county.model.decision_function(county.table, found.rows)
        )
        assert_allclose(prices + found.adjustments.sum(), prices * change)
        assert not ((found.adjustments.abs() > 0) & (found.adjustments.abs() < 1e-6)).any(axis=None)


def test_distances_are_those_of_the_globe():
    assert km_between(np.array([[0.0, 0.0], [0.0, 90.0]]), np.array([90.0, 5.0])) == pytest.approx(
        10_007.5, abs=0.1
    )


def test_a_row_is_found_by_its_identifier_or_number():
    table = fitted(houses().assign(parcel=[f"P-{at:04}" for at in range(300)])).table
    assert [find_row(table, typed) for typed in ("P-0012", " p-0012 ", "Row 13")] == [12] * 3
    for typed in ("P-9999", "13", "row 0", "row 301"):
        with pytest.raises(InputError, match="No row has"):
            find_row(table, typed)


def test_looking_up_a_test_row_keeps_its_outcome_sealed():
    analysis = fitted(houses())
    for part in ("validation", "test"):
        words = case_in_words(analysis, case_in(analysis, int(analysis.rows(part)[0])), False)
        assert ("Its own price" in words) == (part != "test")


def test_the_page_says_what_was_filled_in_and_keeps_text_as_text():
    analysis = fitted(houses().rename(columns={"age": HOSTILE}).replace({"district": {"east": "<script>"}}))
    case = case_in(analysis, area=None, district="<script>")
    page = case_page(analysis, case, explained(analysis, case, None))
    assert "fills in a typical value. The interval is wider" in page
    assert "<img" not in page and "<script" not in page and "&lt;script&gt;" in page


def test_a_district_of_few_rows_is_warned_of_too():
    analysis = bundled("sacramento", features=("sqft", "zip", "latitude", "longitude"))
    known, zips = map_of(analysis), analysis.table["zip"].levels
    rare = [level for level in range(len(zips)) if 0 < len(known.within("zip", level)) < 5]
    farthest = max(rare, key=lambda level: km_between(known.within("zip", level), known.points[0]).min())
    assert not known.mismatches(case_in(analysis, int(known.rows[0])).table)
    assert noted(
        known.mismatches(case_in(analysis, int(known.rows[0]), zip=zips[farthest]).table), "strange place"
    )
