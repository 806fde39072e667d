"""What every family in the registry must do. tests/pages/test_every_page.py opens each page for each."""

import ast
import re
import runpy
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from markupsafe import escape
from numpy.testing import assert_allclose
from sklearn.base import clone

import fitboard
from core.design import encoding
from core.export.findings import findings
from core.export.model_alone import calculator_of, written
from core.export.portable import workbook
from core.export.portable.sql import sql
from core.export.report import report
from core.export.script import script
from core.export.tables import every_term
from core.models.families.binary import require_two_classes
from core.models.families.registry import FAMILIES, OPTIONS, family_of, idle_choices, takes
from core.notes import InputError
from core.results.analysis import analyse
from core.results.checks import cross_check as checking
from core.results.checks.cross_check import cross_check
from core.results.predict.intervals import Conformal
from core.spec import Derived, Location, PerceptronRule, Shape, Spec, Split, View
from core.storage import saved
from fitboard.estimators import Classifier, Regressor
from tests import runners
from tests.families.cloglog import CLOGLOG
from tests.helpers import ONE_COLUMN, ROOT, about, csv_source, houses, swept, table_of, with_fit

SHAPES = (
    Shape("area", log=True, curve="spline", clip=True, flag_missing=True),
    Shape("age", curve="polynomial"),
)
WAYS = {
    "plain": {},
    "shaped": {"shapes": SHAPES, "products": (("age", "district"),), "location": Location("noise", "age", 3)},
    "three classes": {"cuts": (300.0, 400.0)},
    "penalised": {"alpha": 0.02},
    "penalised, three classes": {"alpha": 0.02, "cuts": (300.0, 400.0)},
    "log, no intercept": {"log_target": True, "intercept": False},
    "robust, classical": {"view": View(errors="HC3", interval="classical")},
    "surfaces, forced": {
        "surfaces": (("age", "district"), ("age", "area")),
        "directions": (("noise", "rises"),),
    },
    "weights": {"weights": "trust"},
    "frequencies": {"frequency": "times"},
    "exposure, HC3": {
        "exposure": "trust",
        "view": View(errors="HC3", interval="classical", mean_interval=True),
    },
    "HC1, frequencies": {"frequency": "times", "view": View(errors="HC1")},
    "clustered, three classes": {"cluster": "street", "cuts": (300.0, 400.0)},
    "clustered, weights": {"cluster": "street", "weights": "trust"},
    "derived": {
        "derived": (Derived("old", "if(age > 40, area, 0)"),),
        "features": ("old", "area", "district"),
    },
}


def spec_for(model, **choices):
    """At a round quantile, many lines can be equally good."""
    needs = {"mixed": {"group": "street"}, "quantile": {"quantile": 0.4321}}.get(model, {})
    return Spec(**{"target": "price", "model": model, "features": FEATURES} | needs | choices)


def is_possible(spec):
    return not idle_choices(spec) and not (family_of(spec).require is require_two_classes and spec.cuts)


FEATURES = ("area", "age", "noise", "district")
MODELS = [*ONE_COLUMN, "cloglog"]
with patch.dict(FAMILIES, cloglog=CLOGLOG):
    SPECS = {
        f"{model}, {way}": spec
        for model in MODELS
        for way, choices in WAYS.items()
        if is_possible(spec := spec_for(model, **choices))
    }
    CHECKED = [name for name, spec in SPECS.items() if family_of(spec).reference]
# statsmodels takes no weights for these, so only its score function checks them.
UNWEIGHTED = ("mixed, weights", "ordinal, weights", "ordinal, clustered, weights")


@pytest.fixture(autouse=True)
def outsider(monkeypatch):
    monkeypatch.setitem(FAMILIES, "cloglog", CLOGLOG)


def noisy():
    frame = houses(500)
    frame["price"] += np.random.RandomState(1).normal(0, 50, 500).round(2)
    random = np.random.RandomState(2)
    street = random.randint(0, 25, 500)
    return frame.assign(
        price=frame["price"] + random.normal(0, 20, 25)[street].round(2),
        area=frame["area"].where(frame.index % 23 > 0),
        street=street,
        trust=random.uniform(0.7, 1.4, 500).round(2),
        times=random.randint(1, 4, 500),
    )


@cache
def fit_of(name):
    return analyse(table_of(noisy()), SPECS[name])


@pytest.fixture
def analysis(name):
    return fit_of(name)


def each(names):
    """`make test` takes each model plainly, and each way with the two usual models."""
    return pytest.mark.parametrize(
        "name", swept(names, re.compile("^(least-squares|logistic|cloglog),|, plain$").search)
    )


@each(SPECS)
def test_it_agrees_with_its_reference_or_says_that_it_has_none(name, analysis):
    assert cross_check(analysis).verdict == (
        "agrees" if name in CHECKED and name not in UNWEIGHTED else "not comparable"
    )


@each(CHECKED)
@pytest.mark.parametrize("sample_rows", [200, 50_000])
@pytest.mark.parametrize("factor", [1.001, -5])
def test_a_perturbed_fit_differs_even_where_only_a_sample_is_refitted(
    analysis, monkeypatch, sample_rows, factor
):
    monkeypatch.setattr(checking, "SAMPLE_ROWS", sample_rows)
    assert (
        cross_check(with_fit(analysis, coefficients=analysis.model.fit.coefficients * factor)).verdict
        == "differs"
    )


@each(SPECS)
def test_the_cut_into_blocks_does_not_matter(name, analysis, monkeypatch):
    terms, blocks = analysis.terms, analysis.task().rows.reduce(lambda _: 1)
    monkeypatch.setattr(encoding, "MOST_KEPT_CELLS", 100)
    cut = analyse(table_of(noisy()), SPECS[name])
    assert cut.task().rows.reduce(lambda _: 1) > 10 * blocks
    pd.testing.assert_frame_equal(cut.terms, terms, rtol=1e-6)
    assert cut.statistics == pytest.approx(analysis.statistics)


@each(SPECS)
def test_a_frequency_of_two_equals_a_repeated_row(analysis):
    task = replace(analysis.task(), spec=analysis.spec.but(alpha=analysis.alpha))
    task, times = replace(task, rows=replace(task.rows, frequency=None)), 1 + np.arange(len(task.rows)) % 2
    weighted, repeated = (
        family_of(task.spec).fit(replace(task, rows=rows))
        for rows in (
            replace(task.rows, frequency=times),
            task.rows.take(np.repeat(np.arange(len(times)), times)),
        )
    )
    assert not np.allclose(weighted.coefficients, analysis.model.fit.coefficients)
    assert_allclose(weighted.params, repeated.params, rtol=1e-6)
    assert_allclose(weighted.errors, repeated.errors, rtol=1e-6)
    assert weighted.statistics == pytest.approx(repeated.statistics)


@each(SPECS)
def test_the_stored_predictor_predicts_what_the_fit_did(analysis, tmp_path):
    (tmp_path / "a.fitboard").write_bytes(saved.save(csv_source(noisy()), analysis))
    stored, new = fitboard.load(tmp_path / "a.fitboard"), noisy().iloc[analysis.train.origins]
    own = analysis.train.predicted
    expected = np.array(analysis.classes)[own.astype(int)] if analysis.classes else own
    assert stored.predict(new)["prediction"].tolist() == about(expected.tolist(), 1e-12)
    odd = new[:4].assign(area=[np.nan, -3, 9e9, 80], district=["harbour", None, "NORTH", "east"])
    pd.testing.assert_frame_equal(stored.predict(odd), analysis.predict(odd), rtol=1e-12)


def awkward_rows():
    """Gaps, unseen levels and values outside the training range, and then ordinary rows."""
    rows = noisy()[:14].drop(columns="price").astype({"age": float, "street": "Int64"})
    rows.loc[:4, "area"] = [np.nan, -3, 900, 80, np.nan]
    rows.loc[:4, "district"] = ["harbour", None, "NORTH", "east", None]
    rows.loc[3:5, ["age", "street", "trust"]] = [[np.nan, 77, np.nan], [200, None, 2.5], [-5, 3, -1]]
    return rows


@each(SPECS)
def test_every_export_predicts_what_the_fit_does(analysis, tmp_path):
    alone, new = calculator_of(analysis), awkward_rows()
    ours = analysis.predict(new)
    (tmp_path / "model.fitboard").write_bytes(written(alone, "model"))
    pd.testing.assert_frame_equal(fitboard.load(tmp_path / "model.fitboard").predict(new), ours, rtol=1e-12)
    theirs = runners.in_python(written(alone, "python"), new, tmp_path)
    assert ("lower" in theirs) == isinstance(analysis.output.interval, Conformal)
    runners.assert_same(theirs, ours)
    runners.assert_same(runners.in_sqlite(sql(alone.predictor, "sqlite"), new), ours)
    runners.assert_same(runners.in_duckdb(sql(alone.predictor, "duckdb"), new), ours)


@each(SPECS)
def test_postgres_predicts_what_the_fit_does(analysis, database):
    query, new = sql(analysis.predictor, "postgres"), awkward_rows()
    runners.assert_same(runners.in_postgres(query, new, database), analysis.predict(new))


@pytest.mark.database
@pytest.mark.parametrize("model", MODELS)
def test_the_workbook_predicts_what_the_fit_does(model, monkeypatch, tmp_path):
    monkeypatch.setattr(workbook, "MOST_ROWS", len(new := awkward_rows()))
    analyses = [fit_of(name) for name, spec in SPECS.items() if spec.model == model]
    books = [runners.pasted(written(calculator_of(own), "workbook"), new) for own in analyses]
    for analysis, theirs in zip(analyses, runners.in_libreoffice(books, tmp_path), strict=True):
        runners.assert_same(theirs, analysis.predict(new))


@pytest.mark.parametrize("model", MODELS)
def test_the_estimator_predicts_what_the_fit_does(model):
    spec = spec_for(model, split=Split(100, 0, 0))
    frame = noisy().assign(price=lambda rows: rows["price"] > 350) if takes(spec, "cuts") else noisy()
    estimator = clone((Classifier if takes(spec, "cuts") else Regressor)(spec))
    theirs = estimator.fit(frame.drop(columns="price"), frame["price"]).predict(awkward_rows())
    ours = analyse(frame, spec).predict(awkward_rows())["prediction"]
    assert theirs.astype(str if takes(spec, "cuts") else float).tolist() == about(ours.tolist(), 1e-9)


@pytest.mark.parametrize(
    "model", swept(MODELS, lambda model: model in ("least-squares", "probit", "cloglog"))
)
def test_the_report_and_the_script_work_for_two_targets(model, tmp_path):
    noisy().to_csv(tmp_path / "data.csv", index=False)
    analysis = analyse(table_of(noisy()), spec_for(model, also=("trust",)))
    page = report(findings(analysis))
    assert len(re.findall("<h1>.* (?:price|trust)", page)) == 2 and str(escape(FAMILIES[model].title)) in page
    (tmp_path / "a.py").write_text(script(analysis, str(tmp_path / "data.csv")), encoding="utf-8")
    pd.testing.assert_frame_equal(
        every_term(runpy.run_path(tmp_path / "a.py")["analysis"]), every_term(analysis)
    )


PARTNERS = {"second_cluster": "cluster", "endogenous": "instruments", "instruments": "endogenous"}
CHANGED = {
    "intercept": False,
    "log_target": True,
    "alpha": 0.5,
    "l1_ratio": 0.9,
    "positive": "north",
    "cuts": (400.0,),
    "perceptron": PerceptronRule(bias=False),
    "threshold": 0.9,
    "interval": "classical",
    "level": 0.6,
    "weights": "trust",
    "frequency": "times",
    "exposure": "trust",
    "group": "times",
    "cluster": "street",
    "second_cluster": "times",
    "absorb": ("street",),
    "endogenous": ("age",),
    "instruments": ("trust",),
    "impute": True,
    "survival": {"event": "times"},
    "quantile": 0.8,
    "errors": "HC1",
    "joint": ("age", "noise"),
    "mean_interval": True,
    "surfaces": (("area", "district"),),
    "directions": (("area", "falls"),),
    "knots": 4,
    "strengths": (("line of area", 1e6),),
}


@pytest.mark.parametrize(
    "model", swept(MODELS, lambda model: model in ("least-squares", "logistic", "smooth"))
)
@pytest.mark.parametrize("option", OPTIONS)
def test_a_choice_either_takes_effect_or_is_refused(model, option):
    spec = spec_for(model)
    if option == "positive" and takes(spec, option):
        spec = spec.without("district").but(target="district", positive="west")
    if option == "errors" and takes(spec, option):
        spec = spec.with_view(errors="classical")
    changed = (spec.with_view if hasattr(View, option) else spec.but)(**{option: CHANGED[option]})
    if option in PARTNERS and takes(spec, option):
        changed = changed.but(**{PARTNERS[option]: CHANGED[PARTNERS[option]]})
    if not takes(spec, option):
        with pytest.raises(InputError, match=f"{option} would have no effect"):
            analyse(noisy(), changed)
        return
    before, after = analyse(noisy(), spec), analyse(noisy(), changed)
    same_predictions = before.predict(noisy()).equals(after.predict(noisy()))
    assert not (
        before.terms.equals(after.terms)
        and same_predictions
        and before.inference.joint == after.inference.joint
    )


@pytest.mark.parametrize("name", [name for name, spec in SPECS.items() if spec.frequency])
def test_a_frequency_gives_every_result_that_repeated_rows_give(name):
    spec = SPECS[name].but(split=Split(100, 0, 0), shapes=SHAPES, cuts=(300.0,) * takes(SPECS[name], "cuts"))
    spec = spec.but(alpha=0.02) if family_of(spec).tune else spec
    counted = analyse(noisy(), spec)
    repeated = analyse(noisy().loc[noisy().index.repeat(noisy()["times"])], spec.but(frequency=None))
    for table in ("terms", "anova", "effects"):
        ours, theirs = (
            getattr(own, table).drop(columns="rows", errors="ignore") for own in (counted, repeated)
        )
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4, atol=1e-8)
    assert counted.metrics("train") == pytest.approx(repeated.metrics("train"), nan_ok=True)


SHARED_WORDS = "ordinal|quantile|gamma"  # also a kind of column, an option and a kind of noise


def test_nothing_outside_the_families_asks_which_model_it_is():
    files = [path for folder in ("core", "pages") for path in (ROOT / folder).rglob("*.py")]
    asking = [
        f"{path.name}:{node.lineno}"
        for path in files
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if path.parent.name != "families"
        and path.parent.name != "migrations"
        and isinstance(node, ast.Compare | ast.Match)
        and any(isinstance(part, ast.Constant) and part.value in FAMILIES for part in ast.walk(node))
        and (
            re.search(r"\.model\b(?!\.)|family\.name", ast.unparse(node))
            or not re.search(SHARED_WORDS, ast.unparse(node))
        )
    ]
    assert len(files) > 100 and asking == []
