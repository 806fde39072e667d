"""A visitor's work through reloads, restarts, slow networks and long jobs."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from core.data.catalog import catalog
from tests.browser.visitor import Visitor
from tests.helpers import houses
from tests.services import dashboard, free_port

HOUSES = houses().to_csv(index=False).encode()
OTHERS = houses(seed=1).rename(columns={"price": "rent"}).to_csv(index=False).encode()


def test_two_uploads_and_their_history_outlast_a_reload_and_stay_in_their_browser(server, visit):
    visitor = visit(server).upload("first.csv", HOUSES).features("area")
    score = visitor.card("rmse").inner_text()
    visitor.upload("second.csv", OTHERS).reload().sees("Predicting rent").pick("data-", "first.csv")
    expect(visitor.card("rmse")).to_have_text(score)
    visitor.press("Undo: add “area”").sees("no usable feature").press("Redo")
    expect(visitor.card("rmse")).to_have_text(score)

    (cookie,) = [one for one in visitor.page.context.cookies() if one["name"] == "fitboard_workspace"]
    assert cookie["httpOnly"] and cookie["value"] not in visitor.page.url
    stranger = visit(visitor.page.url).sees("an upload that is not here")
    stranger.data.click()
    expect(stranger.page.get_by_role("option")).to_have_count(len(catalog().datasets))
    assert not re.search(
        r"first\.csv|second\.csv|district", stranger.page.content().replace("California d", "")
    )

    visitor.press("Your data").press("Forget my data").sees("“first.csv” and “second.csv”")
    visitor.press("Yes, forget my data").sees("are deleted from this server")
    assert "first.csv" not in visitor.reload().page.content()


def test_work_and_delete_keys_outlast_a_killed_server(visit, tmp_path):
    settings, port = {"FITBOARD_STORE": str(tmp_path)}, free_port()
    with dashboard(settings, port) as url:
        sender = visit(url).upload("houses.csv", HOUSES).features("area")
        score, link = sender.card("rmse").inner_text(), sender.share()
        stale = (
            Visitor(sender.page.context.new_page(), url).pick("data-", "Sacramento homes").features("sqft")
        )
        newer = Visitor(sender.page.context.new_page(), stale.page.url).pick("features", "beds")
    with dashboard(settings, port):
        expect(visit(link).card("rmse")).to_have_text(score)
        sender.press("Delete this share").sees("The share is deleted")  # in the page that was left open
        visit(link).sees("no such share")
        expect(sender.go("Fit").reload().card("rmse")).to_have_text(score)
        sender.sees("Undo: add “area”")
        for tab in (stale, newer):  # the older tab's address does not roll the work back
            tab.sees("Undo: add “beds”")
    assert not list(tmp_path.glob("*.fitboard"))


def test_widgets_that_load_late_change_nothing(server, visit):
    link = visit(server).pick("data-", "Sacramento homes").go("Compare").page.url
    visitor, held = visit(server + "learn"), []
    visitor.page.context.clear_cookies()
    visitor.page.route(
        re.compile(r"(Selectbox|Multiselect|Slider)\.[\w-]+\.js"), lambda route: held.append(route)
    )
    visitor.page.goto(link)
    visitor.tab("Test score")
    score = visitor.card("rmse").inner_text()
    assert len(held) >= 3
    for route in held:
        route.continue_()
    expect(visitor.data).to_have_value("Sacramento homes")
    expect(visitor.tab("Leaderboard").tab("Test score").card("rmse")).to_have_text(score)
    assert visitor.page.url.partition("&own=")[0] == link.partition("&own=")[0]


def test_looks_are_counted_by_rows_and_model(server, visit):
    visitor = visit(server).upload("houses.csv", HOUSES).features("area", "age").press("Reveal test score")
    visitor.sees("first model scored").reload().sees("first model scored")
    visitor.features("age", "area").press("Reveal test score").sees("first model scored")
    visitor.pick("data-", "Sacramento homes").pick("data-", "houses.csv")
    visitor.page.get_by_test_id("stSidebar").get_by_role("slider").first.press("ArrowRight")
    visitor.sees("train 65%").press("Reveal test score").sees("2 different models").sees("On 60 test rows")


def test_a_long_job_shows_progress_and_can_be_cancelled(server, visit):
    random = np.random.RandomState(0)
    frame = pd.DataFrame(random.normal(size=(20_000, 25)).round(3)).add_prefix("x")
    frame["label"] = [f"class {k}" for k in frame.iloc[:, :20].to_numpy().argmax(axis=1)]
    frame.loc[::3, "label"] = "class 0"
    visitor = visit(server).upload("classes.csv", frame.to_csv(index=False).encode())
    visitor.go("Features").tab("Best model").page.get_by_role("button", name="Build the best model").click()
    expect(visitor.page.get_by_role("progressbar")).to_be_visible()
    visitor.press("Cancel").sees("Cancelled")
    expect(visitor.page.get_by_role("button", name="Undo")).to_be_disabled()


def test_a_click_while_a_file_is_read_loses_nothing(server, visit):
    visitor, frame = (
        visit(server),
        houses(200_000).assign(note=lambda rows: rows["age"].map("{} years".format)),
    )
    file = {"name": "long.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    with visitor.page.expect_response(re.compile("upload_file")):
        visitor.page.locator("input[type=file]").set_input_files(file)
    for name in ("Fitted line", "Coefficients", "Residuals"):
        visitor.page.get_by_role("tab", name=name).click()
    expect(visitor.data).to_have_value("long.csv")
    visitor.settle().sees("Predicting price")
