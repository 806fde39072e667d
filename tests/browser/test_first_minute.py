"""A newcomer at a laptop, on a phone and at the keyboard."""

import pytest
from playwright.sync_api import expect

from tests.helpers import houses
from tests.services import dashboard

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {
    "viewport": {"width": 390, "height": 844},
    "has_touch": True,
    "is_mobile": True,
    "user_agent": "Mobile",
}
HOUSES = houses().to_csv(index=False).encode()


def test_the_verdict_follows_the_cards_and_one_click_builds_a_better_model(server, visit):
    visitor = visit(server, **LAPTOP).sees("statsmodels agrees")
    expect(visitor.chart("Residuals against fitted")).to_be_in_viewport(ratio=0.4)
    visitor.upload("houses.csv", HOUSES).press("Build the best model").sees("Undo: build the best model")
    assert visitor.tabs()[0] == "Curves"
    expect(visitor.page.get_by_role("tab", selected=True)).to_have_text("Curves")
    visitor.sees("statsmodels agrees").press("Undo").model("Perceptron").sees("statsmodels: not comparable")


def test_the_verdicts_timer_stops(server, visit):
    visitor, sent = visit(server), []
    visitor.page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    visitor.reload().sees("statsmodels agrees").settle()
    sent.clear()
    visitor.page.wait_for_timeout(3000)
    assert len(sent) <= 2


def test_a_second_request_before_the_answer_undoes_nothing(server, visit):
    visitor = visit(server)
    for title in ("Gamma", "Huber", "Logistic"):
        visitor.model(title).sees(f"Undo: set the model to {title.lower()}"[:24])
        expect(visitor.page.locator(".st-key-model").get_by_role("radio", name=title)).to_be_checked()


@pytest.mark.parametrize("width", [1280, 1366])
def test_nothing_on_a_card_is_cut_or_wrapped(server, visit, width):
    visitor = visit(server, viewport={"width": width, "height": 800}).pick("data-", "Palmer penguins")
    expect(visitor.card("f1")).to_be_visible()
    heights = visitor.page.locator(".st-key-cards [data-testid=stMetricDelta] p > span").evaluate_all(
        "spans => spans.map(span => span.getBoundingClientRect().height)"
    )
    assert max(heights) < 1.5 * min(heights)
    lines = visitor.page.locator(".st-key-cards p")
    assert lines.evaluate_all("lines => lines.every(line => line.scrollWidth <= line.clientWidth)")


def test_selected_rows_and_the_reading_panel_stay_in_view(server, visit):
    visitor = visit(server + "diagnose", **LAPTOP).tab("Residuals").drew("Q-Q")
    box, mouse = visitor.chart("Q-Q").locator(".nsewdrag").bounding_box(), visitor.page.mouse
    mouse.move(box["x"] + 5, box["y"] + 5)
    mouse.down()
    mouse.move(box["x"] + box["width"] - 5, box["y"] + box["height"] / 2, steps=5)
    mouse.up()
    expect(visitor.page.get_by_test_id("stDataFrame")).to_be_in_viewport(ratio=0.9)
    visitor.go("Data").switch("Read it another way").pick("read-decimal", "comma (1,5)").sees("decimal comma")
    expect(visitor.page.get_by_text("Lines skipped above")).to_be_visible()


@pytest.mark.parametrize(
    ("lesson", "chart"),
    [("1. Least", "Squared residuals"), ("2. Gen", "The fit and the truth"), ("3. The sig", "The sigmoid")],
)
def test_on_a_phone_a_lessons_chart_and_sliders_share_the_screen(server, visit, lesson, chart):
    visitor = visit(server + "learn", **PHONE).tab(lesson).drew(chart)
    top, sliders = (
        visitor.chart(chart).bounding_box()["y"],
        visitor.page.get_by_test_id("stMain").get_by_test_id("stSlider"),
    )
    assert top < sliders.last.bounding_box()["y"] < top + 600


def test_a_swipe_over_a_chart_scrolls_the_page_and_the_toolbar_is_off_the_legend(server, visit):
    visitor = visit(server + "diagnose", **PHONE).tab("Residuals").drew("Q-Q")
    chart, touch = visitor.chart("Q-Q"), visitor.page.context.new_cdp_session(visitor.page)
    legend, toolbar = (chart.locator(part).bounding_box() for part in (".legend", ".modebar"))
    assert legend["x"] + legend["width"] <= toolbar["x"]
    before = chart.bounding_box()["y"]
    for kind, up in [("touchStart", 0), *(("touchMove", up) for up in range(20, 160, 20))]:
        touch.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 200, "y": before + 200 - up}]}
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert visitor.settle().chart("Q-Q").bounding_box()["y"] < before - 50


def test_rows_are_left_out_by_keyboard_and_no_name_has_a_backslash(server, visit):
    visitor = visit(server + "diagnose")
    keys = visitor.page.keyboard
    visitor.page.get_by_role("tab", name="Checks").focus()
    keys.press("End")
    keys.press("Enter")
    visitor.settle().page.get_by_role("combobox", name="Training rows to leave out").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter", "Escape"):
        keys.press(key)
        visitor.settle()
    visitor.page.locator(".st-key-leave-out button:visible").first.focus()
    keys.press("Enter")
    visitor.sees("left out by hand").go("Predict").sees("Gr_Liv_Area (sq ft)")
    assert not visitor.page.locator("[aria-label*='\\\\']").count()


def test_browsers_at_one_address_have_a_share_quota_each(visit, tmp_path):
    with dashboard({"FITBOARD_STORE": str(tmp_path), "FITBOARD_SHARES_PER_VISITOR": "1"}) as url:
        first, second = (visit(url).upload("houses.csv", HOUSES) for _ in range(2))
        assert first.share() != second.share()
        first.upload("other.csv", houses(50).to_csv(index=False).encode())
        first.page.get_by_test_id("stMain").get_by_role("button", name="Share").first.click()
        first.sees("which is the limit")
