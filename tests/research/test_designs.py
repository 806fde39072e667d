"""Absorbed effects, instruments, two-way clusters and the wild bootstrap."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import fitboard
from core.export.model_alone import calculator_of, written
from core.export.model_table import model_table, numbered
from core.export.portable.sql import sql
from core.notes import InputError
from core.results.checks.cross_check import cross_check
from core.results.inference import wild_bootstrap
from core.spec import Split
from tests import runners
from tests.helpers import noted, with_fit
from tests.research.tables import explained, panel

IV = {"endogenous": ("x",), "instruments": ("z1", "z2")}
DESIGNS = {
    "one": {"absorb": ("firm",)},
    "three, weighted": {"absorb": ("wave", "firm", "trade"), "weights": "trust", "view": {"errors": "HC1"}},
    "frequencies, a product": {"absorb": ("firm", "wave"), "frequency": "times", "products": (("x", "w"),)},
    "counts": {"absorb": ("firm", "wave"), "model": "poisson", "target": "n", "exposure": "trust"},
    "instruments": IV,
    "instruments, all": IV
    | {"absorb": ("firm",), "cluster": "firm", "second_cluster": "wave", "weights": "trust"},
    "two ways": {"cluster": "firm", "second_cluster": "wave"},
    "two ways, classes": {"cluster": "firm", "second_cluster": "wave", "model": "logistic", "target": "won"},
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_cross_check_agrees_and_sees_a_wrong_fit(name):
    analysis = explained(**DESIGNS[name])
    assert cross_check(analysis).verdict == "agrees"
    assert (
        cross_check(with_fit(analysis, coefficients=analysis.model.fit.coefficients * 1.001)).verdict
        == "differs"
    )


def test_absorbing_gives_what_dummies_give():
    ours, theirs = (
        explained(absorb=("firm", "wave", "trade")),
        smf.ols("y ~ x + w + C(firm) + C(wave) + C(trade)", panel()).fit(),
    )
    assert ours.terms["term"].tolist() == ["x", "w"]
    assert_allclose(ours.terms[["estimate", "std_error"]].T, [theirs.params[-2:], theirs.bse[-2:]], rtol=1e-9)
    assert_allclose(ours.predict(panel())["prediction"], theirs.fittedvalues, atol=1e-8)
    assert ours.statistics["log_likelihood"] == pytest.approx(theirs.llf)
    assert ("firm effects", "Yes") in model_table(numbered([ours]), False).statistics


def test_singletons_and_groups_of_zeros_are_counted_and_an_absorbed_feature_is_named():
    frame = panel()
    frame.loc[:2, "firm"] = [900, 901, 902]
    frame.loc[frame["firm"] == 5, "n"], frame.loc[:2, "n"] = 0, 3
    analysis = explained(frame, "n", features=("size", "x"), absorb=("firm",), model="poisson")
    assert noted(analysis.notes, "absorbed rows", "3 rows alone", f"{(frame['firm'] == 5).sum()} rows in an")
    assert analysis.terms["status"][0] == "not estimable: it depends on the absorbed effects"


def test_exports_predict_with_the_absorbed_effects(tmp_path):
    analysis, new = (
        explained(absorb=("firm", "wave"), split=Split()),
        panel()[:9].assign(wave=[99, *range(8)]),
    )
    ours, alone = analysis.predict(new), calculator_of(analysis)
    (tmp_path / "m.fitboard").write_bytes(written(alone, "model"))
    pd.testing.assert_frame_equal(fitboard.load(tmp_path / "m.fitboard").predict(new), ours)
    runners.assert_same(runners.in_python(written(alone, "python"), new, tmp_path), ours)
    runners.assert_same(runners.in_sqlite(sql(alone.predictor, "sqlite"), new), ours)
    assert "names no group" in " ".join(ours.attrs["notes"])


def test_the_first_stage_and_sargans_test():
    frame, analysis = panel(), explained(**IV)
    first = smf.ols("x ~ w + z1 + z2", frame).fit()
    assert analysis.statistics["first_stage_f"] == pytest.approx(first.f_test("z1 = 0, z2 = 0").fvalue)
    assert_allclose(analysis.inference.first_stage["std_error"], first.bse[-2:])
    spare = smf.ols("u ~ w + z1 + z2", frame.assign(u=analysis.train.residuals)).fit()
    assert analysis.statistics["overidentification"] == pytest.approx(len(frame) * spare.rsquared)
    assert noted(explained(endogenous=("x",), instruments=("trust",)).notes, "weak instruments")


def test_hansens_j_is_that_of_two_step_gmm():
    frame, analysis = panel().assign(one=1), explained(**IV, view={"errors": "HC1"})
    Z, X, u = (
        frame[["one", "w", "z1", "z2"]].to_numpy(),
        frame[["one", "x", "w"]].to_numpy(),
        analysis.train.residuals,
    )
    root = np.linalg.inv(np.linalg.cholesky((Z.T * u**2) @ Z))
    least = np.linalg.lstsq(root @ Z.T @ X, root @ Z.T @ frame["y"].to_numpy())[1][0]
    assert analysis.statistics["overidentification"] == pytest.approx(least)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"endogenous": ("x", "w"), "instruments": ("z1",)}, "too few instruments"),
        ({"endogenous": ("x",), "instruments": ("size",), "absorb": ("firm",)}, "too few instruments"),
        ({"endogenous": ("x",)}, "too few instruments"),
        ({"instruments": ("z1",)}, "Name the endogenous"),
        ({"absorb": ("z1",)}, "alone in its group"),
        ({"absorb": ("firm",), "features": ("size",)}, "No feature varies within"),
        ({"absorb": ("firm",), "model": "ridge"}, "absorb would have no effect"),
        ({"absorb": ("firm",), "view": {"errors": "HC3"}}, "HC3"),
    ],
)
def test_what_cannot_be_done_is_refused(choices, cause):
    with pytest.raises(InputError, match=cause):
        _ = explained(**choices).terms


def test_the_wild_bootstrap_equals_refitting_each_draw(monkeypatch):
    monkeypatch.setattr(wild_bootstrap, "DRAWS", 60)
    frame = panel(200, 8).assign(y=lambda rows: rows["y"] + 0.25 * rows["w"])
    ours = explained(frame, absorb=("wave",), cluster="firm").terms["bootstrap_p_value"][1]
    without = smf.ols("y ~ x + C(wave)", frame).fit()
    draws = np.vstack([np.ones(8), np.random.RandomState(0).choice(wild_bootstrap.WEIGHTS, (60, 8))])
    tables = (frame.assign(y=without.fittedvalues + without.resid * draw[frame["firm"]]) for draw in draws)
    fits = (
        smf.ols("y ~ x + w + C(wave)", t).fit(cov_type="cluster", cov_kwds={"groups": frame["firm"]})
        for t in tables
    )
    t = np.abs([fit.tvalues["w"] for fit in fits])
    assert 0.05 < ours == pytest.approx(np.mean(t >= t[0]))
