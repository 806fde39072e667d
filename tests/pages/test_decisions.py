from core.export.model_alone import calculator_of, written
from tests.helpers import fitted, houses
from tests.pages.driver import Dashboard

HOUSES = houses().assign(parcel=lambda rows: "P" + rows.index.astype(str)).to_csv(index=False).encode()


def field(board, name):
    return next(own.key for own in board.app.number_input if own.key.endswith(f"numeric {name}"))


def test_a_case_is_looked_up_changed_and_kept():
    board = Dashboard().upload("houses.csv", HOUSES).go("predict").set("text_input", "look up", "p7")
    assert "row 8 (parcel P7)" in board.text
    before = board.set("number_input", field(board, "area"), 150.0).metrics
    assert "You changed area" in board.text
    assert board.go("data").go("predict").metrics == before
    assert "No row has" in board.set("text_input", "look up", "nobody").alerts("error")
    assert board.metrics == before != board.press("A typical row").metrics


def test_a_model_file_opens_as_a_calculator_beside_the_other_data():
    alone = calculator_of(fitted(houses(), features=("area",)))
    board = Dashboard("penguins").upload("model.fitboard", written(alone, "model"))
    board.set("number_input", field(board, "area"), 100.0)
    expected = alone.predictor.predict(houses()[:1].assign(area=100))["prediction"][0]
    assert board.metrics["Predicted price"] == f"{expected:.1f}"
    assert "holds no rows" in board.text
    assert "Findings" in [tab.label for tab in board.open("penguins").app.tabs]


def test_a_shared_calculator_holds_no_rows():
    owner = Dashboard().upload("houses.csv", HOUSES).go("share", "The model, without its data")
    (shared,) = owner.press("Share a calculator").work.workspace.contents.shares
    visitor = Dashboard(query={"share": shared.share.id})
    assert "Predicted price" in visitor.metrics and visitor.work.data.file.is_model
    assert visitor.address == {"share": shared.share.id}


def test_costs_offer_their_threshold():
    board = Dashboard("sacramento", model="logistic").go("fit", "Costs").set("number_input", "miss_cost", 5.0)
    assert "less than 0.5" in board.text
    assert board.press("Use the threshold").spec.view.threshold < 0.4
    assert "The best threshold is in use" in board.text


def test_the_ratio_study_is_offered_only_for_a_positive_target():
    board = Dashboard("sacramento").go("diagnose", "By group").set("toggle", "ratio study", True)
    assert {"Median ratio", "COD", "PRD", "PRB"} <= board.metrics.keys()
    toggles = Dashboard("penguins").go("diagnose", "By group").app.toggle
    assert "ratio study" not in [toggle.key for toggle in toggles]
