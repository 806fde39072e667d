import pytest

from core.share import store
from core.spec import Filter, Split
from tests.helpers import houses
from tests.pages.driver import Dashboard

HOUSES = houses().to_csv(index=False).encode()


def test_the_first_screen_is_a_fit_of_ames():
    board = Dashboard()
    rmse = board.work.analysis().metrics("validation")["rmse"]
    assert board.metrics["RMSE · :orange[validation]"] == f"${rmse:,.0f}"
    assert len(board.app.get("plotly_chart")) == 2


def test_an_upload_and_the_choices_survive_page_switches():
    board = Dashboard().upload("houses.csv", HOUSES)
    assert board.spec.target == "price"
    board.set("multiselect", "features", ["area"]).set("slider", "shares", (70, 90)).set(
        "number_input", "seed", 4
    )
    before = board.metrics
    assert board.go("data").metrics[":blue[Train]"] == "210"
    assert board.go("learn").go("fit").metrics == before
    assert (board.spec.features, board.spec.split) == (("area",), Split(70, 20, 10, 4))
    board.set("selectbox", "data 1", "penguins").set("selectbox", "data 1", "(upload)")
    assert board.metrics == before


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"price\n1\n2\n3\n", "no usable feature")])
def test_a_bad_upload_changes_nothing(content, cause):
    board = Dashboard("sacramento").set("multiselect", "features", ["sqft"])
    before = board.metrics
    board.upload("bad.csv", content)
    assert cause in board.alerts("error")
    assert (board.metrics, board.spec.features) == (before, ("sqft",))


def test_a_refused_file_can_be_read_another_way():
    board = Dashboard().upload("odd.csv", b"area,price\n1,2\n")
    assert board.alerts("error")
    assert board.set("number_input", "refused header_rows", 0).work.source.name == "odd.csv"


def test_a_reading_that_cannot_work_is_refused():
    board = Dashboard().upload("houses.csv", HOUSES).go("data").set("selectbox", "read separator", ";")
    assert "no usable feature" in board.alerts("error")
    assert board.spec.reading.separator is None


def test_a_choice_that_cannot_be_fitted_is_explained_and_can_be_undone():
    board = Dashboard("king_county").set("multiselect", "features", ["sqft_living", "id"])
    assert "“id” is an identifier" in board.alerts("error")
    assert board.press("Leave it out").spec.features == ("sqft_living",)
    board.set("multiselect", "features", [])
    assert "no usable feature" in board.alerts("error")
    assert board.press("Undo").spec.features == ("sqft_living",)


def test_kinds_orders_and_filters_go_into_the_spec():
    board = Dashboard().upload("houses.csv", HOUSES).go("data", "Columns")
    board.set("selectbox", "column", "district").set("selectbox", "kind", "numeric")
    assert "cannot be numeric" in board.alerts("error")
    board.set("selectbox", "kind", "ordinal").set("multiselect", "order", ["west", "east"])
    assert board.work.typed_table()["district"].levels == ("west", "east", "north")
    board.go("data", "Filter").set("number_input", "filter high numeric area", 100)
    assert board.spec.filters == (Filter("area", high=100),)
    assert board.metrics["Left out"] == str((houses()["area"] > 100).sum())


def test_the_test_score_is_sealed_resealed_and_counted():
    board = Dashboard("sacramento")
    assert "RMSE · :green[test]" not in board.metrics
    assert "RMSE · :green[test]" in board.press("Reveal").metrics
    assert "fair estimate" in board.alerts("success")
    assert "RMSE · :green[test]" not in board.set("multiselect", "features", ["sqft"]).metrics
    assert "2 different models" in board.press("Reveal").alerts("warning")
    assert "2 different models" in Dashboard(query=board.work.address()).alerts("warning")


def test_one_click_makes_a_classifier_and_another_mends_separation():
    board = Dashboard("ames", features=("Gr_Liv_Area", "Neighborhood")).set(
        "button_group", "model", "logistic"
    )
    assert board.spec.cuts == (160000,)
    assert "separation" in board.alerts("warning")
    assert not board.press("Add a penalty").alerts("warning")
    model, recall = board.work.analysis().model, board.metrics["Recall"]
    board.set("slider", "threshold", 0.9)
    assert board.work.analysis().model is model
    assert board.metrics["Recall"] < recall
    assert len(board.set("number_input", "bands", 3).work.analysis().model.classes) == 3


def test_pin_and_restore():
    board = Dashboard("sacramento").go("compare").press("Pin")
    first = board.spec
    board.set("multiselect", "features", ["beds"])
    assert board.app.dataframe[0].value["Verdict"].tolist() == ["best", "worse", "worse"]
    assert board.press("Restore").spec == first


def test_a_damaged_link_shows_no_analysis():
    token = Dashboard("sacramento").work.address()["s"]
    board = Dashboard(query={"s": token[:-9]})
    assert "damaged" in board.alerts("error")
    assert not board.metrics
    assert board.press("Start afresh").spec.target == "Sale_Price"


def test_an_upload_reaches_the_disk_only_when_shared(tmp_path):
    board = Dashboard().upload("houses.csv", HOUSES)
    numbers = board.metrics
    board.go("share")
    assert not list(tmp_path.rglob("*"))
    board.press("Share")
    recipient = Dashboard(query={"share": board.work.share_id})
    assert recipient.metrics == numbers
    recipient.set("multiselect", "features", ["age"])
    assert Dashboard(query=recipient.work.address()).spec.features == ("age",)
    assert Dashboard(query={"share": board.work.share_id}).metrics == numbers
    assert "Delete this share" not in [button.label for button in recipient.go("share").app.button]
    board.press("Delete this share")
    assert "no such share" in Dashboard(query=recipient.work.address()).alerts("error")


def test_a_full_store_loses_no_work(monkeypatch):
    monkeypatch.setenv("FITBOARD_STORE_MB", "0.15")
    store.put(b"earlier", "someone else")
    board = Dashboard().upload("houses.csv", HOUSES).go("share").press("Share")
    assert "full" in board.alerts("error")
    assert board.go("fit").spec.target == "price"
