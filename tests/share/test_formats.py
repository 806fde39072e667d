"""Links and saved files. The version-1 fixtures must open in every later release: never rewrite them."""

import base64
import io
import json
import zipfile
import zlib

import pytest

from core.analysis import analyse
from core.data.catalog import bundled_source, catalog, load
from core.data.table import Source
from core.notes import InputError
from core.share import links, saved
from core.spec import Reading, Spec, View
from core.workspace import opening
from core.workspace.workspace import Workspace
from tests.helpers import FIXTURES, houses, said

SOURCE = Source("houses.csv", houses().to_csv(index=False).encode())


def open_address(token):
    return opening.open_address(Workspace(), {"s": token})


def open_upload(source):
    return opening.open_upload(Workspace(), source, Reading())


def token_of(document):
    return base64.urlsafe_b64encode(zlib.compress(json.dumps(document).encode())).decode()


def test_version_1_links_open_with_the_same_numbers():
    for link in json.loads((FIXTURES / "version-1-links.json").read_text(encoding="utf-8")):
        work = open_address(link["s"])
        assert len(link["results"]) >= 8
        assert saved.drift_notes(link["results"], work.analysis()) == []


def test_a_version_1_file_opens_with_the_same_numbers():
    content = (FIXTURES / "version-1.fitboard").read_bytes()
    work = open_upload(Source("renamed.zip", content))
    assert saved.headline_results(work.analysis()) == pytest.approx(
        saved.open_saved(content).results, rel=1e-6
    )
    assert (work.data.drift_notes, work.data.file.name, work.spec.view.reveal_test) == (
        [],
        "häuser.csv",
        True,
    )


def test_no_damage_gives_a_different_analysis():
    spec = catalog().datasets["ames"].spec
    token = links.encode_link("ames", bundled_source("ames").digest, spec)
    assert links.decode_link(token)[:2] == (spec, "ames")
    for at in range(len(token) - 1):
        for broken in (token[:at], token[:at] + ("A" if token[at] != "A" else "B") + token[at + 1 :]):
            try:
                assert links.decode_link(broken)[:2] == (spec, "ames")
            except InputError as error:
                assert "damaged" in str(error)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer version"),
        ({"data": "../datasets/ames.csv"}, "no data set"),
        ({"digest": "0" * 12}, "not the data"),
        ({"spec": {"target": "nothing"}}, "no column"),
        ({"spec": {"target": "price", "colour": "red"}}, "not allowed"),
        ({"spec": {"target": "price", "folds": 10**6}}, "not allowed"),
        ({"spec": {"target": "price", "shapes": [{"column": "sqft", "degree": 99}]}}, "not allowed"),
        ({"spec": {"target": "price", "perceptron": {"max_epochs": 10**9}}}, "not allowed"),
        ({"spec": {"target": "price", "alpha": float("nan")}}, "not allowed"),
        ({"spec": {"target": "price", "features": ["sqft", "sqft"]}}, "not allowed"),
        ({"spec": {"target": "price", "reading": {"encoding": "punycode"}}}, "not allowed"),
        ({"spec": {"target": "price", "padding": " " * 5_000_000}}, "damaged"),
    ],
)
def test_a_link_that_cannot_be_honoured_is_refused(change, cause):
    good = {
        "version": 1,
        "data": "sacramento",
        "digest": bundled_source("sacramento").digest[:12],
        "spec": {"target": "price"},
    }
    assert open_address(token_of(good)).spec.target == "price"
    with pytest.raises(InputError, match=cause):
        open_address(token_of(good | change))


def saved_houses(**choices):
    return saved.save(SOURCE, analyse(load(SOURCE, Reading()), Spec(target="price", **choices)))


def test_a_saved_file_holds_the_original_and_no_sealed_score():
    archive = zipfile.ZipFile(io.BytesIO(saved_houses()))
    assert archive.read("data") == SOURCE.content
    assert not [key for key in json.loads(archive.read("analysis.json"))["results"] if "test" in key]
    assert "test rmse" in saved.open_saved(saved_houses(view=View(reveal_test=True))).results


def test_opening_says_so_if_the_numbers_differ():
    edited = io.BytesIO()
    with zipfile.ZipFile(edited, "w") as archive:
        archive.writestr("analysis.json", zipfile.ZipFile(io.BytesIO(saved_houses())).read("analysis.json"))
        archive.writestr("data", houses(seed=1).to_csv(index=False))
    assert "differ" in said(open_upload(Source("a.fitboard", edited.getvalue())).data.drift_notes)


def test_a_file_cut_short_is_damaged():
    with pytest.raises(InputError, match="damaged"):
        open_upload(Source("a.fitboard", saved_houses()[:900]))
