"""What a newcomer meets first."""

import secrets

import numpy as np
import pandas as pd
import pytest

from core.data.table import Source
from core.design.problem import even_cuts
from core.notes import InputError
from core.results.analysis import analyse
from core.results.checks.diagnostics import diagnose
from core.results.summary.description import rows_in_words
from core.results.summary.headline import headline
from core.spec import Reading, Spec, Split
from core.words import round_step
from core.workspace import opening, sharing
from core.workspace.workspace import Workspace
from pages.parts.display import label, literal
from tests.helpers import ROOT, bundled_table, fitted, houses, table_of, uploaded
from tests.pages.driver import Dashboard

LETTERS = [
    "Dear Sir,\n\nThank you for your letter, which came today.\nAs agreed, I enclose the figures.\n"
    "If anything is missing, please call.\nOtherwise, we meet on Monday.\n\nYours sincerely,\nThe office\n",
    "Hello, all\nFirst, the good news\nSecond, the bad news\nThird, the rest\nThanks, and goodbye\n",
]


@pytest.mark.parametrize(
    ("name", "least_r2"), [("ames", 0.85), ("king_county", 0.85), ("california", 0.6), ("sacramento", 0.6)]
)
def test_each_housing_set_opens_on_a_sound_model(name, least_r2):
    analysis = opening.open_by_id(Workspace(), name).analysis()
    assert len(analysis.spec.chosen) <= 8
    assert analysis.metrics("validation")["r2"] >= least_r2
    assert min(analysis.part(part).predicted.min() for part in analysis.open_parts) > 0
    assert sum(bool(check.fault) for check in diagnose(analysis)) <= 1
    assert not any(note.warning for note in analysis.notes)


def with_last(name, levels):
    frame = houses().drop(columns="district").rename(columns={"price": "debt_ratio"})
    return frame.assign(**{name: pd.qcut(frame["area"] + 30 * frame["noise"], len(levels), labels=levels)})


@pytest.mark.parametrize(
    ("frame", "target", "classes"),
    [
        (with_last("defaulted", ["no", "yes"]), "defaulted", 2),
        (with_last("left_early", ["FALSE", "TRUE"]), "left_early", 2),
        (with_last("admitted", [0, 1]), "admitted", 2),
        (with_last("variety", ["a", "b", "c"]), "variety", 3),
        (with_last("cultivar", [0, 1, 2]), "cultivar", 3),
        (with_last("Survived", [0, 1]).assign(Pclass=np.arange(300) % 3 + 1, fare=1.5), "Survived", 2),
        (houses().assign(garden=["yes", "no"] * 150), "price", 0),
        (houses().rename(columns={"price": "rent"})[["area", "rent", "district"]], "rent", 0),
    ],
)
def test_an_upload_opens_on_its_owners_question(frame, target, classes):
    analysis = uploaded(frame).analysis()
    assert (analysis.spec.target, len(analysis.classes)) == (target, classes)


def test_coded_classes_are_not_cut_and_whole_numbers_are_cut_at_whole_numbers():
    frame = with_last("kind", [0, 1, 2])
    assert fitted(frame, "kind", model="logistic").model.classes == ("0", "1", "2")
    assert even_cuts(table_of(frame), Spec(target="kind", model="logistic"), 3) == (0, 1)
    assert fitted(frame, "kind", model="logistic", cuts=(0.5,)).model.classes == ("up to 0.5", "above 0.5")


@pytest.mark.parametrize("letter", LETTERS)
def test_a_letter_is_no_table(letter):
    with pytest.raises(InputError, match="not identifiers or sentences"):
        opening.open_upload(Workspace(), Source("letter.txt", letter.encode()), Reading())


def test_a_refusal_names_its_file_and_closes():
    board = Dashboard().upload("letter.txt", LETTERS[0].encode())
    assert "letter.txt" in board.alerts("error")
    assert not board.press("Close").alerts("error")


def test_a_dismissed_warning_folds_away_and_keeps_its_fix():
    board = Dashboard().upload(
        "h.csv", houses().assign(cost=lambda rows: 2 * rows["price"]).to_csv(index=False).encode()
    )
    board.set("multiselect", "features", ["area", "cost"])
    assert "may leak" in board.alerts("warning")
    assert "may leak" not in board.press("Dismiss").go("diagnose").alerts("warning")
    assert "may leak" in board.text
    assert board.press("Leave it out").spec.chosen == ("area",)


@pytest.mark.parametrize("page", ["fit", "predict", "share"])
def test_filters_and_the_split_are_in_sight(page):
    assert "Only rows where Gr_Liv_Area is up to 4000." in Dashboard().go(page).text
    by_time = Dashboard("ames", split=Split(method="time", column="Year_Sold"))
    assert "Split by time" in by_time.go(page).text


def test_every_cut_can_be_edited():
    board = Dashboard("ames", model="logistic", alpha=0.1).set("number_input", "bands", 8)
    assert board.set("number_input", "cut 6", 400_000.0).spec.cuts[6] == 400_000
    assert board.app.number_input(key="cut 6").step == 10_000


def test_rows_can_be_held_out_again_after_a_fit_on_all():
    split = Dashboard("sacramento").press("Fit on all rows").set("slider", "whole share", 70).spec.split
    assert (split.train, split.validation, split.test) == (70, 15, 15)


@pytest.mark.parametrize(
    ("size", "step"), [(160_000, 1000), (1500, 10), (1974, 1), (3, 1), (0, 1), (0.35, 0.01)]
)
def test_a_step_suits_its_number(size, step):
    assert round_step(size) == pytest.approx(step)


@pytest.mark.parametrize("name", ["Gr_Liv_Area (sq ft)", "Sale_Price ($)", "rate, % p.a.", "R&D / head"])
def test_an_ordinary_name_has_no_backslash_for_a_screen_reader_to_say(name):
    assert label(name) == name
    assert literal("a*b _c_ $d$") == r"a\*b \_c\_ \$d\$"


def test_choices_too_many_for_an_address_stay_in_the_workspace():
    random = np.random.RandomState(0)
    names = [random.bytes(12).hex() for _ in range(500)]
    work = uploaded(
        pd.DataFrame(random.normal(size=(30, 500)), columns=names).assign(price=np.arange(30) % 7)
    )
    sharing.share(work, secrets.token_hex())
    assert "s" in opening.address(work)
    work.change(work.spec.with_features(names))
    assert opening.address(work) == {"upload": work.id}
    assert opening.open_address(work.workspace, opening.address(work)).spec.chosen == tuple(names)


@pytest.mark.parametrize("file", [".gitignore", ".dockerignore"])
def test_secrets_stay_out_of_the_repository_and_the_image(file):
    assert ".streamlit/secrets.toml" in (ROOT / file).read_text().split()


def test_a_lesson_does_not_claim_the_data_sets_filter():
    assert "Only rows where" not in Dashboard().go("learn").text


def test_dropping_incomplete_rows_is_in_sight():
    spec = Spec(target="species", missing="drop")
    assert "missing feature are left out" in rows_in_words(bundled_table("penguins"), spec, 0)


def test_one_class_against_the_rest_is_not_passed_off_as_the_whole_target():
    spec = Spec(target="species", model="logistic", positive="Chinstrap", features=("body_mass_g",))
    assert (
        Dashboard("penguins", positive="Chinstrap").app.title[0].value
        == "Predicting whether species is Chinstrap"
    )
    assert "whether “species” is “Chinstrap”" in headline(analyse(bundled_table("penguins"), spec)).sentence
