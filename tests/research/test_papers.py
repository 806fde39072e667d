"""Contrasts, splines, Table 1, the paragraph and the R script."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.stats.multitest import multipletests

from core.export.descriptives import descriptives
from core.export.model_table import model_table, numbered
from core.export.paragraph import paragraph
from core.export.r_script import r_script
from core.export.tables import readable_terms
from core.models.families.registry import with_model
from core.results.inference.margins import adjusted_means, effects_by
from core.spec import Shape, Split
from tests.helpers import HOSTILE, csv_source
from tests.pages.driver import PAGES, Dashboard
from tests.research.tables import explained, panel, with_gaps
from tests.research.test_designs import DESIGNS
from tests.services import program


def test_adjusted_means_and_their_differences():
    levels, pairs = adjusted_means(explained(features=("x", "kind")).inference, "kind")
    theirs = smf.ols("y ~ 0 + kind + center(x)", panel()).fit()
    assert_allclose(levels[["estimate", "std_error"]].T, [theirs.params[:3], theirs.bse[:3]])
    tests = theirs.t_test([[-1, 1, 0, 0], [-1, 0, 1, 0], [0, -1, 1, 0]])
    assert_allclose(pairs["p_value"], multipletests(tests.pvalue, method="holm")[1])
    assert_allclose(pairs[["lower", "upper"]], tests.conf_int(0.05 / 3))


def test_the_effect_of_one_feature_at_each_value_of_another():
    ours = effects_by(explained(products=(("x", "w"),)).inference, "x", "w")
    theirs = smf.ols("y ~ x * w", panel()).fit().t_test([[0, 1, 0, w] for w in ours["value"]])
    assert_allclose(ours[["estimate", "std_error"]].T, [theirs.effect, theirs.sd], rtol=1e-6)


def test_a_spline_is_a_natural_cubic_with_one_line_and_one_test():
    analysis = explained(target="won", model="logistic", shapes=(Shape("x", curve="natural", degree=3),))
    low, *inner, high = analysis.model.encoding.encoders[0].knots
    curve = f"cr(x, knots={inner}, lower_bound={low}, upper_bound={high})"
    theirs, without = (
        smf.logit(f"won ~ w + {terms}", panel()).fit(disp=0) for terms in (f"0 + {curve}", "1")
    )
    assert analysis.statistics["log_likelihood"] == pytest.approx(theirs.llf)
    assert analysis.anova["statistic"][0] == pytest.approx(2 * (theirs.llf - without.llf))
    assert readable_terms(analysis)["Term"].tolist() == ["(intercept)", "x (spline)", "w"]


def test_table_one_describes_the_rows_that_the_model_uses():
    frame = with_gaps(panel())
    analysis, used = explained(frame, features=("x", "kind")), frame.dropna()
    table = descriptives(analysis.problem, analysis.spec, "won")
    won = used[used["won"] == 1]
    assert table.statistics == (("N", str(len(used)), str(len(used) - len(won)), str(len(won))),)
    assert table.terms[4][3] == f"{won['x'].mean():.4g} ({won['x'].std():.4g})"
    assert table.terms[7][3] == f"{(won['kind'] == 'a').sum()} ({(won['kind'] == 'a').mean():.1%})"


def test_labels_reach_the_table_and_the_paragraph():
    analysis = explained(**DESIGNS["instruments, all"], view={"labels": [("x", "Schooling")]})
    assert model_table(numbered([analysis]), False).terms[0][0] == "Schooling"
    facts = [
        "fixed effects for firm",
        "Two-stage",
        "clustered by firm and wave",
        f"Schooling was {analysis.terms['estimate'][0]:.3g}",
    ]
    assert [fact for fact in facts if fact not in paragraph(analysis)] == []


IN_R = DESIGNS | {
    "plain": {"features": ("x", "kind"), "products": (("x", "kind"),)},
    "HC3, no intercept": {"view": {"errors": "HC3"}, "intercept": False, "weights": "trust"},
    "repaired": {
        "features": ("x", "wave"),
        "kinds": [{"column": "wave", "kind": "nominal"}],
        "cluster": "firm",
        "second_cluster": "wave",
    },
    "counts, classical": DESIGNS["counts"] | {"view": {"errors": "classical"}},
    "poisson": {"model": "poisson", "target": "n", "exposure": "trust"},
    "negative binomial": {"model": "negative-binomial", "target": "n", "cluster": "firm"},
    "gamma": {"model": "gamma", "target": "amount", "view": {"errors": "HC1"}},
    "probit": {"model": "probit", "target": "won"},
    "probit, clustered": {"model": "probit", "target": "won", "cluster": "firm", "weights": "trust"},
    "imputed": {
        "frame": with_gaps(panel(300)),
        "features": ("x", "kind"),
        "impute": True,
        "view": {"errors": "HC1"},
    },
    "names": {
        "frame": panel().rename(columns={"x": HOSTILE, "w": '"); stop("é\\'}),
        "features": (HOSTILE, '"); stop("é\\'),
    },
}


def in_r(script, folder):
    (folder / "a.R").write_text(
        script + 'write.csv(result, "out.csv", fileEncoding = "UTF-8")\n', encoding="ascii"
    )
    done = subprocess.run(
        [program("Rscript"), "a.R"],
        cwd=folder,
        capture_output=True,
        text=True,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    )
    assert done.returncode == 0, done.stderr
    return pd.read_csv(folder / "out.csv")


@pytest.mark.database
@pytest.mark.parametrize("name", IN_R)
def test_r_gives_the_same_estimates_and_errors(name, tmp_path):
    analysis = explained(**IN_R[name])
    theirs = in_r(r_script(analysis), tmp_path)
    assert theirs["term"].tolist() == analysis.terms["term"].tolist()
    assert_allclose(theirs[["estimate", "std_error"]], analysis.terms[["estimate", "std_error"]], rtol=1e-5)


@pytest.mark.parametrize("way", ["designed", pytest.param("imputed", marks=pytest.mark.matrix)])
def test_a_researcher_sets_it_up_and_opens_every_page(way):
    board = Dashboard().upload("firms.csv", csv_source(with_gaps(panel(400, 20))).content)
    assert "absorb" not in [box.key for box in board.app.multiselect]
    board.work.change(board.spec.with_features(["x", "w", "kind", "z1"]).but(products=(("w", "z1"),)))
    board.run().set("button_group", "question", "Explain")
    if way == "imputed":
        assert board.press(":primary[Impute the gaps").work.analysis().model.imputations
    else:
        board.set("multiselect", "absorb", ["firm", "wave"]).set("multiselect", "endogenous", ["x"])
        assert "too few instruments" in board.alerts("error")
        board.set("multiselect", "instruments", ["z2"]).go("fit", "Coefficients")
        board.set("selectbox", "cluster", "firm").set("selectbox", "second cluster", "wave")
        assert np.isfinite(board.work.analysis().statistics["first_stage_f"])
    before = board.spec
    for page in PAGES:
        for tab in board.every_tab(page):
            assert not board.alerts("error") or tab in ("Select", "Learning curve", "Flexibility"), (
                page,
                tab,
            )
    board.work.change(before.but(split=Split()))
    assert not board.go("fit").alerts("error")
    for model in ("ridge", "least-squares"):
        board.work.change(with_model(board.spec, model))
    assert board.spec.but(split=before.split) == before
