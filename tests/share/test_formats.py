"""Links and saved files. The fixtures of a release must open in every later one: never rewrite them."""

import base64
import io
import json
import random
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import fitboard
from core.data.catalog import bundled_source, catalog, load
from core.data.table import Source
from core.models.families.errors import errors_of
from core.models.families.registry import idle_choices
from core.notes import InputError
from core.results.analysis import analyse
from core.spec import Location, Reading, Spec, View
from core.storage import links, saved
from core.storage.document import read_document
from core.storage.migrations.workspaces import upgraded_workspace
from core.storage.stored_predictor import read_predictor
from core.workspace import opening
from core.workspace.contents import decode
from core.workspace.workspace import Workspace
from tests.helpers import FIXTURES, ROOT, about, fitted, houses, noted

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
        ({"version": 99}, "newer version"),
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
        archive.writestr("predictor.json", "{}")
    assert noted(open_upload(Source("a.fitboard", edited.getvalue())).data.drift_notes, "drift")


def test_a_file_cut_short_is_damaged():
    with pytest.raises(InputError, match="damaged"):
        open_upload(Source("a.fitboard", saved_houses()[:900]))


RELEASE = FIXTURES / "release-1"
RELEASED = [
    case for case in json.loads((RELEASE / "expected.json").read_text(encoding="utf-8")) if "file" in case
]


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: case["name"])
def test_version_1_predicts_the_same_before_and_after_it_is_saved_again(case, tmp_path):
    work = open_upload(Source("old.fitboard", (RELEASE / case["file"]).read_bytes()))
    assert work.data.drift_notes == []
    (tmp_path / "new.fitboard").write_bytes(saved.save(work.source(), work.analysis()))
    data = RELEASE / case["data"] if "." in case["data"] else case["data"]
    for file in (RELEASE / case["file"], tmp_path / "new.fitboard"):
        predicted = fitboard.load(file).predict(data)
        for name, wanted in case["predictions"].items():
            assert predicted[name][: len(wanted)].tolist() == about(wanted, 1e-6)


SECOND = FIXTURES / "release-2"
SECOND_FILES = [path for path in sorted(SECOND.glob("*.fitboard")) if not path.stem.endswith("-model")]


@pytest.mark.parametrize("path", SECOND_FILES, ids=lambda path: path.stem)
def test_version_2_is_fitted_again_with_the_same_numbers(path):
    work = open_upload(Source("old.fitboard", path.read_bytes()))
    assert (work.data.drift_notes, work.spec.subject) == ([], "")


def test_version_2_keeps_the_defaults_that_it_was_made_with():
    def opened(**fields):
        return read_document(json.dumps({"version": 2, "spec": {"target": "y", **fields}}).encode(), "link")[
            0
        ]

    assert (opened().missing, opened().subject, opened().view.errors) == ("fill", "", "auto")
    assert (
        errors_of(opened(model="poisson")) == errors_of(opened(model="logistic", weights="w")) == "classical"
    )
    assert idle_choices(opened(model="ridge", weights="w")) == []
    assert [opened(**own).split.divide_cases for own in ({"frequency": "n"}, {"cluster": "school"}, {})] == [
        False,
        False,
        True,
    ]
    assert errors_of(opened(view={"robust": True})) == "HC3"
    assert errors_of(opened(model="logistic", view={"robust": True})) == "classical"


def test_a_workspace_of_version_2_opens():
    (state,) = SECOND.glob("workspaces/*/state")
    specs = [step.state.spec for data in decode(state.read_bytes()).data_sets for step in data.history.steps]
    assert {(spec.missing, spec.subject) for spec in specs} == {("fill", "")}


def test_version_1_keeps_its_centres_and_sheds_what_its_model_ignored():
    place = {"latitude": "latitude", "longitude": "longitude", "centres": 5}
    spec = {"target": "price", "model": "ridge", "location": place, "cuts": [9.0], "view": {"robust": True}}
    document = {
        "version": 1,
        "data": "sacramento",
        "digest": bundled_source("sacramento").digest[:12],
        "spec": spec,
    }
    opened = open_address(token_of(document)).analysis().spec
    assert (len(opened.location.points), opened.cuts, opened.view.errors) == (5, (), "auto")
    assert Spec.from_dict(opened.to_dict(brief=True)) == opened


def test_a_workspace_of_version_2_runs_the_first_rules_once_on_its_upload():
    (state,) = SECOND.glob("workspaces/*/state")
    text = zlib.decompress(state.read_bytes()).replace(b'"first_rules":false', b'"first_rules":true')
    contents = decode(zlib.compress(text), lambda digest: (state.parent / digest).read_bytes())
    readings = {data.file.bundled is None: data.history.now.state.spec.reading for data in contents.data_sets}
    assert readings[True].keep_codes and not readings.get(False, Reading()).keep_codes


def rewritten(content, **members):
    old, new = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(new, "w") as archive:
        for name in old.namelist():
            archive.writestr(name, members.get(name.removesuffix(".json"), bytes)(old.read(name)))
    return new.getvalue()


def test_predicting_needs_neither_the_rows_nor_a_solver(monkeypatch):
    without_rows = rewritten(saved_houses(), data=lambda _: b"")
    expected = fitted(houses()).predict(houses(5, seed=3))
    monkeypatch.setattr("core.storage.saved.analyse", None)
    pd.testing.assert_frame_equal(
        saved.open_saved(without_rows).predictor()[0].predict(houses(5, seed=3)), expected
    )


def test_any_damage_to_a_stored_predictor_is_refused_or_harmless():
    content = saved_houses(
        products=(("area", "district"),),
        location=Location("age", "noise", 2),
        view=View(interval="classical"),
    )
    stored, rng = zipfile.ZipFile(io.BytesIO(content)).read("predictor.json"), random.Random(0)
    refusals = 0
    for _ in range(300):
        document = owner = json.loads(stored)
        key = rng.choice(list(owner))
        while isinstance(owner[key], dict | list) and owner[key] and rng.random() < 0.85:
            owner = owner[key]
            key = rng.choice(list(owner) if isinstance(owner, dict) else range(len(owner)))
        owner[key] = rng.choice([None, [], -7, 10**6, "text", [[1.0]], {}])
        try:
            with np.errstate(all="ignore"):
                read_predictor(json.dumps(document).encode()).predict(houses(3))
        except InputError:
            refusals += 1
    assert refusals > 150


def test_a_saved_file_is_read_as_it_was_then_whatever_the_reader_now_decides():
    def as_an_earlier_reader_had_it(manifest):
        document = json.loads(manifest)
        document["resolved"]["kinds"]["age"], document["resolved"]["reading"]["skip_footer"] = "nominal", 20
        return json.dumps(document)

    assert open_upload(Source("a.fitboard", saved_houses())).spec.reading == Reading()
    work = open_upload(Source("a.fitboard", rewritten(saved_houses(), analysis=as_an_earlier_reader_had_it)))
    assert (len(work.table()), work.typed_table()["age"].kind) == (280, "nominal")


@pytest.mark.parametrize("filler", [b"[],", b"0,"])
def test_a_predictor_of_millions_of_values_is_refused_in_little_memory(filler):
    code = (
        "import resource, sys; from core.storage.stored_predictor import read_predictor\n"
        "peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss; before = peak()\n"
        f"try: read_predictor(b'{{\"inputs\":[' + {filler!r} * 5_000_000 + b'0]}}')\n"
        "except ValueError as error: print(type(error).__name__, (peak() - before) // 1024)"
    )
    name, megabytes = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert (name, int(megabytes) < 400) == ("InputError", True)


def test_a_workspace_runs_k_means_once_and_drops_a_robust_choice_that_waited(monkeypatch):
    place = {"latitude": "latitude", "longitude": "longitude", "centres": 5, "method": "scikit-learn"}
    specs = [
        {"target": "price", "features": [name], "model": "ridge", "split": {}, "view": {}, "location": place}
        for name in ("sqft", "beds")
    ]
    waiting = [{"slot": ["view", "robust"], "value": True, "setting": "", "position": 0}]
    file, runs, fit = {"name": "s", "digest": "", "bundled": "sacramento"}, [], KMeans.fit
    monkeypatch.setattr(KMeans, "fit", lambda *arguments: runs.append(1) or fit(*arguments))
    found = upgraded_workspace({"version": 1, "file": file, "specs": specs, "aside": waiting}, {}.get)
    assert (len(runs), found["aside"], len(found["specs"][1]["location"]["points"])) == (1, [], 5)
