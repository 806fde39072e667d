"""A person at the dashboard, in Chromium."""

import os
import re
from pathlib import Path

from playwright.sync_api import expect

from core.models.families.registry import FAMILIES

CARD_TITLES = {card.key: card.title for family in FAMILIES.values() for card in family.outcome.cards}
PATIENCE = 1000 * float(os.environ.get("BROWSER_SECONDS", 120))
IDLE = "[data-testid=stApp][data-test-script-state=notRunning]"


class Visitor:
    def __init__(self, page, url):
        self.page, self.requests = page, []
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(url)
        page.locator("h1, [data-testid=stAlert]").first.wait_for()
        self.settle()

    def reload(self):
        self.page.reload()
        self.page.locator("h1, [data-testid=stAlert]").first.wait_for()
        return self.settle()

    def settle(self):
        """Idle twice running, because a rerun takes a moment to start."""
        for _ in range(2):
            self.page.wait_for_timeout(300)
            self.page.locator(IDLE).wait_for()
        assert "Something went wrong" not in self.text()
        return self

    def text(self):
        return self.page.locator("body").inner_text().replace("\u2060", "")

    def sees(self, words):
        pattern = re.compile("\u2060?".join(map(re.escape, words)))
        expect(self.page.get_by_text(pattern).locator("visible=true").first).to_be_visible()
        return self

    def go(self, title):
        self.page.get_by_role("link", name=title).first.click()
        expect(self.page).to_have_title(title)
        return self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        expect(self.settle().page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")
        return self

    @property
    def data(self):
        return self.page.locator("[class*='st-key-data-'] input").first

    def tabs(self):
        return self.page.get_by_role("tab").all_inner_texts()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.settle()

    def switch(self, label):
        self.page.get_by_text(label, exact=True).click()
        return self.settle()

    def model(self, title):
        self.page.locator(".st-key-models button").first.click()
        body = self.settle().page.get_by_test_id("stPopoverBody")
        if not body.get_by_text(title, exact=True).count():
            self.switch("More models")
        body.get_by_text(title, exact=True).click()
        self.page.keyboard.press("Escape")
        return self.settle()

    def pick(self, key, option):
        box = self.page.locator(f"[class*='st-key-{key}'] input").first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        if key == "features":  # a list of several stays open; in any other, Escape would clear the choice
            self.page.keyboard.press("Escape")
        return self.settle()

    def features(self, *names):
        self.page.locator(".st-key-features").get_by_role("button", name="Clear all").click()
        self.settle()
        for name in names:
            self.pick("features", name)
        return self

    def upload(self, name, content, where="stSidebar"):
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.get_by_test_id(where).locator("input[type=file]").set_input_files(file)
        if where == "stSidebar":
            expect(self.data).to_have_value(name)
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).click()
        return Path(download.value.path()).read_bytes()

    def card(self, key):
        return self.whole_card(key).get_by_test_id("stMetricValue")

    def whole_card(self, key):
        label = self.page.get_by_test_id("stMetricLabel").filter(
            has_text=re.compile(f"^{re.escape(CARD_TITLES[key])}( ·|$)")
        )
        return self.page.locator(".st-key-cards .stMetric").filter(has=label)

    def chart(self, title):
        return self.page.locator(f".st-key-chart-{title.replace(' ', '-')}")

    def drew(self, title, mark=".scatterlayer .point"):
        expect(self.chart(title).locator(mark).first).to_be_attached()
        return self

    def share(self):
        self.go("Share").page.get_by_test_id("stMain").get_by_role("button", name="Share").first.click()
        return self.sees("kept until").page.get_by_test_id("stCode").first.inner_text().strip()
