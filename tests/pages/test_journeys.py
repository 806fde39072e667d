import pytest

from core.spec import Filter, Location, Split
from core.storage import store
from tests.helpers import houses
from tests.pages.driver import PAGES, Dashboard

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
    own = board.work.id
    board.open("penguins").open(own)
    assert board.metrics == before


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"price\n1\n2\n3\n", "no usable feature")])
def test_a_bad_upload_changes_nothing(content, cause):
    board = Dashboard("sacramento").set("multiselect", "features", ["sqft"])
    before = board.metrics
    board.upload("bad.csv", content)
    assert cause in board.alerts("error")
    assert (board.metrics, board.spec.features) == (before, ("sqft",))


def test_a_refused_file_can_be_read_another_way():
    board = Dashboard().upload("odd.csv", b"2019,2020\n1,2\n2,3\n")
    assert board.alerts("error")
    assert board.set("number_input", "refused header_rows", 0).work.data.file.name == "odd.csv"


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
    assert "2 different models" in Dashboard(query=board.address).alerts("warning")


def test_one_click_makes_a_classifier_and_another_mends_separation():
    board = Dashboard("ames", features=("Gr_Liv_Area", "Neighborhood")).set("radio", "model", "logistic")
    assert board.spec.cuts == (160000,)
    assert "separation" in board.alerts("warning")
    assert not board.press("Add a penalty").alerts("warning")
    model, recall = board.work.analysis().model, board.metrics["Recall · :orange[validation]"]
    board.set("slider", "threshold", 0.9)
    assert board.work.analysis().model is model
    assert board.metrics["Recall · :orange[validation]"] < recall
    assert len(board.set("number_input", "bands", 3).work.analysis().model.classes) == 3


def test_pin_and_restore():
    board = Dashboard("sacramento").go("compare").press("Pin")
    first = board.spec
    board.set("multiselect", "features", ["beds"])
    assert board.app.dataframe[0].value["Verdict"].tolist() == ["best", "worse", "worse"]
    assert board.press("Restore").spec == first


def test_a_damaged_link_shows_no_analysis():
    token = Dashboard("sacramento").address["s"]
    board = Dashboard(query={"s": token[:-9]})
    assert "damaged" in board.alerts("error")
    assert not board.metrics
    assert board.press("Start afresh").spec.target == "Sale_Price"


def test_without_a_cookie_an_upload_reaches_the_store_only_when_shared(tmp_path):
    board = Dashboard().upload("houses.csv", HOUSES)
    numbers = board.metrics
    board.go("share")
    assert not list(tmp_path.rglob("*"))
    board.press("Share")
    recipient = Dashboard(query={"share": board.work.data.share_id})
    assert recipient.metrics == numbers
    recipient.set("multiselect", "features", ["age"])
    assert Dashboard(query=recipient.address).spec.features == ("age",)
    assert Dashboard(query={"share": board.work.data.share_id}).metrics == numbers
    assert "Delete this share" not in [button.label for button in recipient.go("share").app.button]
    board.press("Delete this share")
    assert "no such share" in Dashboard(query=recipient.address).alerts("error")


def test_a_full_store_loses_no_work(monkeypatch):
    monkeypatch.setenv("FITBOARD_STORE_MB", "0.15")
    store.put(b"earlier", "someone else")
    board = Dashboard().upload("houses.csv", HOUSES).go("share").press("Share")
    assert "full" in board.alerts("error")
    assert board.go("fit").spec.target == "price"


def test_a_pin_is_scored_on_the_current_split_and_can_be_renamed():
    board = Dashboard("sacramento").go("compare").press("Pin").set("multiselect", "features", ["beds"])
    board.set("number_input", "seed", 3)
    assert "Not compared" not in board.text
    name = board.work.state.pins[0].name
    assert board.app.dataframe[0].value["Model"][0] == name
    board.app.session_state[f"details {name}"] = True
    assert "Features: sqft, beds, baths and type" in board.run().text
    board.app.session_state[f"details {name}"] = True
    board.set("text_input", f"name {name}", "Mine")
    assert board.app.dataframe[0].value["Model"][0] == "Mine"
    assert (board.press("Restore").spec.split.seed, len(board.spec.chosen)) == (3, 4)
    assert "another target" in board.set("selectbox", "target", "sqft").text


def test_undo_and_redo_are_on_every_page_and_name_their_step():
    board = Dashboard("sacramento").set("multiselect", "features", ["sqft", "beds", "baths"])
    for page in PAGES:
        assert "type" in board.go(page).press("Undo: remove “type”").spec.chosen
        assert "type" not in board.press("Redo: remove “type”").spec.chosen


def test_select_applies_the_model_that_it_scored_and_says_what_that_drops():
    extras = {"location": Location("latitude", "longitude", 5), "products": (("sqft", "beds"),)}
    board = Dashboard("sacramento", **extras).go("features", "Select")
    assert "remove the location effect" in board.alerts("info")
    assert (board.press("Use the best").spec.location, board.spec.products) == (None, ())


def test_a_second_click_on_drop_hits_nothing_else():
    board = Dashboard("sacramento").go("features", "Best model").press("Build")
    rows = [button.key for button in board.app.button if button.label == "Drop"]
    board.app.button(key=rows[-1]).click()
    assert board.run().spec.strengths == ()
    assert [(b.key, b.disabled) for b in board.app.button if b.label == "Drop"] == [
        (key, key == rows[-1]) for key in rows
    ]


def test_what_one_looks_at_outlasts_a_change_of_tab():
    board = Dashboard("penguins", features=("bill_length_mm", "bill_depth_mm", "body_mass_g"))
    board.go("fit", "Boundary").set("selectbox", "boundary x", "body_mass_g").go("fit", "Errors")
    board.go("learn", "2. Generalisation").set("slider", "lesson degree", 7).go("learn", "1. Least squares")
    assert board.go("learn", "2. Generalisation").app.slider(key="lesson degree").value == 7
    assert board.go("fit", "Boundary").app.selectbox(key="boundary x").value == "body_mass_g"


def test_new_rows_outlast_a_change_of_tab():
    board = Dashboard().upload("houses.csv", HOUSES).go("predict", "A file of rows")
    board.app.main.file_uploader[0].set_value(("new.csv", houses(7).to_csv(index=False).encode(), "text/csv"))
    board.run().go("predict", "One case").go("fit").go("predict", "A file of rows")
    assert len(board.app.dataframe[0].value) == 7


def test_a_table_with_no_time_or_place_is_offered_neither():
    board = Dashboard().upload("houses.csv", HOUSES).set("selectbox", "method", "time")
    assert "It needs dates" in board.alerts("error")
    assert board.spec.split.method == "random"
    assert "Smooth location effect" not in [
        toggle.label for toggle in board.go("features", "Shape").app.toggle
    ]
    assert "Split by time, on “date”" in Dashboard("king_county").set("selectbox", "method", "time").text


def test_a_log_target_shows_in_the_title_and_in_statsmodels_summary():
    board = Dashboard("sacramento", log_target=True).go("fit", "Cross-check")
    assert "Predicting price, through its log" in board.text
    assert "Predicting price, through its log" in board.text
    assert "log(price)" in board.app.code[0].value


def test_an_old_link_is_not_said_to_show_the_same_numbers():
    board = Dashboard().upload("houses.csv", HOUSES).go("share").press("Share")
    assert "same numbers" in board.text and "Your other shares" not in board.text
    board.set("multiselect", "features", ["age"])
    assert "same numbers" not in board.text and "Your other shares" in board.text
    link = {"share": board.work.data.share_id}
    assert "no usable feature" in board.set("multiselect", "features", []).alerts("error")
    assert "The share is deleted" in board.press("Delete this share").alerts("success")
    assert "no such share" in Dashboard(query=link).alerts("error")


@pytest.mark.parametrize(("days", "cause"), [("0", "keeps no work"), ("1", "Cookies do not reach")])
def test_where_nothing_is_kept_the_page_says_so_before_and_after(monkeypatch, days, cause):
    monkeypatch.setenv("FITBOARD_WORKSPACE_DAYS", days)
    board = Dashboard()
    assert "A reload will lose an upload" in board.text and cause in board.text
    reloaded = Dashboard(query=board.upload("houses.csv", HOUSES).address)
    assert "Your upload was lost" in reloaded.alerts("warning")


def test_remove_and_forget():
    board = Dashboard().upload("a.csv", HOUSES).upload("b.csv", houses(seed=1).to_csv(index=False).encode())
    assert board.press("Remove b.csv").press("Yes, remove b.csv").app.sidebar.selectbox[0].options[7:] == [
        "a.csv"
    ]
    assert board.press("Forget my data").press("Yes, forget").app.sidebar.selectbox[0].options[7:] == []
    assert not board.work.workspace.keeper.in_memory


def test_a_stale_tab_cannot_discard_what_another_tab_did():
    board = Dashboard("sacramento", features=("sqft",))
    board.work.change(board.spec.with_features(["sqft", "beds"]))  # as another tab would
    assert "changed in another tab" in board.set("multiselect", "features", ["sqft", "baths"]).alerts("error")
    assert board.spec.features == ("sqft", "beds")
    assert len(board.set("multiselect", "features", ["sqft", "beds", "baths"]).spec.features) == 3


def test_odd_cells_and_codes_are_the_users_to_decide():
    frame = houses().astype({"area": object})
    frame.loc[:3, "area"], frame.loc[4, "age"] = "<40", 999
    board = Dashboard().upload("odd.csv", frame.to_csv(index=False).encode()).go("data", "Columns")
    assert "999" in board.alerts("warning")
    assert "999" not in board.press("Mark it as missing").alerts("warning")
    board.set("selectbox", "column", "area").set("selectbox", "meaning", "zero")
    assert board.work.analysis().table["area"].values[0] == 0
    board.set("selectbox", "column", "age").set("multiselect", "missing age", [])
    assert "999" in board.alerts("warning")
