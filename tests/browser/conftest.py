import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.visitor import PATIENCE, Visitor
from tests.services import dashboard, program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.browser)
    item.add_marker(pytest.mark.xdist_group("browser"))  # one worker, so one browser and one server


def launch(playwright):
    chromium = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE)
    return playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--enable-unsafe-swiftshader"])


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        launched = launch(playwright)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with dashboard({"FITBOARD_STORE": str(tmp_path_factory.mktemp("store"))}) as url:
        yield url


@pytest.fixture
def visit(browser):
    """Each call is a new visitor, with a browser profile of their own."""
    contexts = []

    def open_page(url, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1400, "height": 1300}, **options}))
        return Visitor(contexts[-1].new_page(), url)

    yield open_page
    for context in contexts:
        context.close()
