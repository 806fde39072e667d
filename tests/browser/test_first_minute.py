"""A newcomer at a laptop, on a phone and at the keyboard."""

import re

import pytest
from playwright.sync_api import expect

from tests.helpers import houses, shop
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
    visitor = visit(server, **LAPTOP).sees("Arithmetic checked")
    expect(visitor.chart("Residuals against fitted")).to_be_in_viewport(ratio=0.4)
    visitor.upload("houses.csv", HOUSES).press("Build the best model").sees("Undo: build the best model")
    expect(visitor.page.get_by_role("tab", selected=True)).to_have_text("Curves")
    visitor.sees("Arithmetic checked").press("Undo").model("Perceptron").sees("Arithmetic not checked")


def test_the_verdicts_timer_stops(server, visit):
    visitor, sent = visit(server), []
    visitor.page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    visitor.reload().sees("Arithmetic checked").settle()
    sent.clear()
    visitor.page.wait_for_timeout(3000)
    assert len(sent) <= 2


def test_a_second_request_before_the_answer_undoes_nothing(server, visit):
    visitor = visit(server)
    for title in ("Gamma", "Huber", "Logistic"):
        visitor.model(title).sees(f"Undo: set the model to {title.lower()}"[:24])
        expect(visitor.page.locator(".st-key-models button").first).to_contain_text(title)


@pytest.mark.parametrize("width", [1280, 1366])
def test_nothing_on_a_card_is_cut_or_wrapped(server, visit, width):
    visitor = visit(server, viewport={"width": width, "height": 800}).pick("data-", "Palmer penguins")
    expect(visitor.card("recall")).to_be_visible()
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


def test_a_swipe_over_a_chart_scrolls_the_page_and_no_toolbar_is_in_the_way(server, visit):
    visitor = visit(server + "diagnose", **PHONE).tab("Residuals").drew("Q-Q")
    chart, touch = visitor.chart("Q-Q"), visitor.page.context.new_cdp_session(visitor.page)
    assert not chart.locator(".modebar").count()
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


def test_on_a_phone_the_sidebar_gives_way_to_the_answer(server, visit):
    visitor = visit(server, **PHONE)
    page, sidebar = visitor.page, visitor.page.get_by_test_id("stSidebar")
    menu = page.get_by_test_id("stExpandSidebarButton")
    assert "upload" in menu.evaluate("button => getComputedStyle(button, '::after').content")
    for name, content, words in [
        ("letter.txt", b"Dear Sir\n", "Nothing was changed"),
        ("shop.csv", shop().to_csv(index=False).encode(), "Predicting Sales"),
    ]:
        menu.click()
        sidebar.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "text/csv", "buffer": content}
        )
        expect(sidebar).to_have_attribute("data-collapsed", "true")
        expect(page.get_by_text(words)).to_be_in_viewport()
    menu.click()
    visitor.go("Learn")
    expect(sidebar).to_have_attribute("data-collapsed", "true")
    plot = visitor.tab("4. The").drew("Training replay").chart("Training replay").locator(".nsewdrag")
    assert plot.bounding_box()["width"] >= 300


def test_back_leads_to_the_last_page_in_one_step(server, visit):
    visitor = visit(server).go("Data").pick("target", "Lot_Area").go("Compare").pick("target", "Gr_Liv_Area")
    for title in ("Data", "Fit"):
        visitor.page.go_back()
        expect(visitor.settle().page).to_have_title(title)


def test_a_classifier_shows_a_chart_on_a_laptop_and_labels_every_class(server, visit):
    visitor = visit(server, **LAPTOP).pick("data-", "Palmer penguins").drew("Decision boundary")
    expect(visitor.chart("Decision boundary")).to_be_in_viewport(ratio=0.5)
    labels = visitor.tab("Sigmoid").chart("Confusion matrix").locator(".xtick text:visible")
    expect(labels).to_have_text(["Adelie", "Chinstrap", "Gentoo"])


def test_white_text_on_the_accent_can_be_read_in_the_dark(server, visit):
    visitor = visit(server + "compare", color_scheme="dark")
    for element in (
        visitor.page.get_by_role("button", name="Pin this model"),
        visitor.page.locator("[data-tag]").first,
    ):
        colour = element.evaluate("element => getComputedStyle(element).backgroundColor")
        channels = [(int(part) / 255 + 0.055) / 1.055 for part in re.findall(r"\d+", colour)[:3]]
        light = sum(
            weight * channel**2.4 for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=True)
        )
        assert 1.05 / (light + 0.05) >= 4.5
