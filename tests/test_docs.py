"""The manual's examples run, and it keeps up with the code."""

import re
import shlex
import subprocess

import pytest

from core.cli import main
from core.cli.arguments import parser
from core.data.catalog import catalog
from core.distributed.workers import disconnect
from core.models.families.registry import FAMILIES
from core.settings import Settings
from core.workspace.opening import open_by_id
from core.workspace.workspace import Workspace
from tests.helpers import ROOT, bundled, fitted, houses, noted
from tests.pages.driver import PAGES as PAGE_NAMES
from tests.pages.driver import Dashboard

PAGES = {path.name: path for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize(
    "code", examples("command-line-and-library.md", "python") + examples("exports.md", "python")
)
def test_python_examples(code):
    exec(code, {})


def test_command_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples("command-line-and-library.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line


def test_the_catalogue_example(tmp_path, monkeypatch):
    houses().to_csv(tmp_path / "town.csv", index=False)
    (tmp_path / "own.toml").write_text(examples("hosting.md", "toml")[0], encoding="utf-8")
    monkeypatch.setenv("FITBOARD_CATALOG", str(tmp_path / "own.toml"))
    assert bundled(catalog().opening).unit == "€"


def test_the_examples_on_dask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales").mkdir()
    for part in range(2):
        houses(seed=part).to_parquet(tmp_path / "sales" / f"{part}.parquet")
    (tmp_path / "own.toml").write_text(examples("hosting.md", "toml")[1], encoding="utf-8")
    monkeypatch.setenv("FITBOARD_CATALOG", str(tmp_path / "own.toml"))
    try:
        for line in examples("large-tables.md", "sh")[0].splitlines():
            assert main(shlex.split(line)[1:]) == 0, line
        exec(examples("large-tables.md", "python")[0], {})
        assert open_by_id(Workspace(), "register").analysis().size("train") > 300
    finally:
        disconnect()
    assert len((tmp_path / "priced.csv").read_text().splitlines()) == 601


def test_the_make_commands_exist():
    for page in ("README.md", "performance.md"):
        for line in examples(page, "sh")[0].splitlines():
            subprocess.run(
                [*shlex.split(line, comments=True), "--dry-run"], cwd=ROOT, check=True, capture_output=True
            )


def test_the_guides_penguin_lesson():
    choices = {"positive": "Gentoo", "features": ("bill_depth_mm", "body_mass_g"), "missing": "drop"}
    assert noted(bundled("penguins", **choices).notes, "separation")


def test_every_setting_and_flag_is_documented():
    assert [
        name for name in Settings.model_fields if f"`FITBOARD_{name.upper()}`" not in text("hosting.md")
    ] == []
    commands = parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in re.findall(r"--[a-z1-]+", command.format_usage())}
    manual = "".join(
        map(text, ["command-line-and-library.md", "files.md", "forecasts.md", "research.md", "survival.md"])
    )
    assert [flag for flag in flags if flag not in manual] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", text(page))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []


def test_the_example_family_works_on_every_page(monkeypatch):
    exec(examples("architecture.md", "python")[0], defined := {})
    monkeypatch.setitem(FAMILIES, "log-cosh", defined["LOG_COSH"])
    frame = houses().assign(price=lambda rows: rows["price"].where(rows.index % 50 > 0, 50_000))
    assert fitted(frame, model="log-cosh").terms["estimate"][1] == pytest.approx(2, abs=0.1)
    board = (
        Dashboard().upload("houses.csv", frame.to_csv(index=False).encode()).set("radio", "model", "log-cosh")
    )
    assert "statsmodels has no log-cosh" in board.go("fit", "Cross-check").alerts("info")
    assert [
        (page, tab) for page in PAGE_NAMES for tab in board.every_tab(page) if board.alerts("error")
    ] == []
