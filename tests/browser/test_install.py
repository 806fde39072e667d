"""`.ci/check-installs` runs this against installed copies, by setting FITBOARD_TEST_COMMAND."""

import json
import os
import subprocess
import sys

from playwright.sync_api import expect

from tests.helpers import ROOT
from tests.services import dashboard


def test_settings_are_read_from_streamlits_secrets(visit, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(
        'FITBOARD_MAX_UPLOAD_MB = "7"\nFITBOARD_WORKSPACE_DAYS = 3'
    )
    with dashboard({"FITBOARD_STORE": str(tmp_path / "store"), "PYTHONPATH": str(ROOT)}, cwd=tmp_path) as url:
        visit(url).sees("7MB per file").sees("for 3 days")


def test_fits_a_model_and_serves_a_deep_link_on_a_cold_server(visit, tmp_path):
    installed = os.environ.get("FITBOARD_TEST_COMMAND")
    command, folder = ([installed], tmp_path) if installed else ([sys.executable, "-m", "fitboard"], ROOT)
    fit = [
        "fit",
        "sacramento",
        "--target",
        "price",
        "--feature",
        "sqft",
        "--report",
        str(tmp_path / "r.html"),
        "--json",
    ]
    done = subprocess.run([*command, *fit], cwd=folder, capture_output=True, check=True)
    assert json.loads(done.stdout)["cross_check"]["verdict"] == "agrees"

    with dashboard({"FITBOARD_STORE": str(tmp_path / "store")}, command=command, cwd=folder) as url:
        visitor = visit(url + "data").sees("1,754").sees("Seed and method")
        visitor.go("Fit").drew("Residuals against fitted")
        expect(visitor.card("rmse")).to_contain_text("$")
        expect(visitor.page.get_by_test_id("stApp")).to_have_css(
            "color", "rgb(31, 35, 48)"
        )  # our theme is found
