import csv
import io
import subprocess

import docx
import pytest

import fitboard
from core.cli import main
from core.export.model_table import model_table, numbered
from core.export.table_files import as_csv, as_html, as_latex, as_word
from tests.helpers import HOSTILE, fitted, houses
from tests.services import program

NASTY = r"[x] \input{nothing} 50% a_b & c^2 ~ # } 中文 Привет é ß ð \x07"


@pytest.fixture(scope="module")
def models():
    frame = houses().rename(columns={"age": HOSTILE, "noise": NASTY})
    return [fitted(frame, features=("area",)), fitted(frame, products=(("area", HOSTILE),), model="gamma")]


def test_models_stand_side_by_side_with_errors_below(models):
    table, area = model_table(numbered(models), stars=True), models[0].terms.iloc[1]
    at = [row[0] for row in table.terms].index("area")
    assert (
        table.terms[at][1] == f"{area['estimate']:.3f}***"
        and table.terms[at + 1][1] == f"({area['std_error']:.4f})"
    )
    assert table.terms[at + 2][:2] == (HOSTILE, "") and ("N", "180", "180") in table.statistics
    assert "*" not in model_table(numbered(models), stars=False).terms[at][1]


def test_names_stay_text(models):
    table = model_table(numbered(models), stars=True)
    assert HOSTILE in [row.cells[0].text for row in docx.Document(io.BytesIO(as_word(table))).tables[0].rows]
    assert b"<img" not in as_html(table) and b"&lt;img" in as_html(table)
    rows = list(csv.reader(io.StringIO(as_csv(table).decode("utf-8-sig"))))
    assert f"'{HOSTILE}" in [row[0] for row in rows] and rows[2][1].startswith("[")


def test_the_latex_compiles(models, tmp_path):
    (tmp_path / "a.tex").write_bytes(as_latex(model_table(numbered(models), stars=True)))
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "-interaction=batchmode", "a.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0, (
        tmp_path / "a.log"
    ).read_bytes()[-900:]


def test_the_command_and_the_library_write_the_same_table(tmp_path):
    for name, feature in (("a", "sqft"), ("b", "beds")):
        assert (
            main(
                [
                    "fit",
                    "sacramento",
                    "--target",
                    "price",
                    "--feature",
                    feature,
                    "--save",
                    f"{tmp_path}/{name}.fitboard",
                ]
            )
            == 0
        )
    assert (
        main(
            [
                "table",
                f"{tmp_path}/a.fitboard",
                f"{tmp_path}/b.fitboard",
                "--output",
                f"{tmp_path}/t.html",
                "--stars",
            ]
        )
        == 0
    )
    table = fitboard.read_table("sacramento")
    both = [
        fitboard.analyse(table, fitboard.Spec(target="price", features=(name,))) for name in ("sqft", "beds")
    ]
    fitboard.write_table(both, tmp_path / "u.html", stars=True)
    assert (tmp_path / "t.html").read_bytes() == (tmp_path / "u.html").read_bytes()
    assert main(["table", f"{tmp_path}/a.fitboard", "--output", f"{tmp_path}/t.pdf"]) == 2
