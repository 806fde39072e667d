"""A Python script that reproduces an analysis. Users' text goes in only through `repr`."""

from pprint import pformat

import numpy as np

from ..models.families.errors import clustered_by, errors_of, is_binomial
from ..models.families.registry import family_of
from ..results.analysis import Analysis

SAVED_NAME = "analysis.fitboard"
_OURS = '''\
"""Reproduces a Fitboard analysis.

It needs Fitboard: run `pip install .` in a copy of its repository, with Python 3.11 or later.
"""

from pathlib import Path

from fitboard import Spec, analyse, read_table

spec = Spec.from_dict(
{spec}
)

# The data, or else the Share page's saved analysis, in the folder that this is run from.
data = {data!r}
if Path({saved!r}).exists() and not Path(data).exists():
    data = {saved!r}
table = read_table(data, spec.reading)
analysis = analyse(table, spec)

print(analysis)
'''

_THEIRS = """
# The same fit by statsmodels, on the same training rows and terms.
import numpy as np
import pandas as pd
import statsmodels.api as sm

{same}
X, y = same.training_data()
terms = same.terms.head(X.shape[1] + spec.intercept).tail(X.shape[1]).set_index("term")
X = pd.DataFrame(X, columns=terms.index)

# Columns of very different sizes would cost it every digit, so they are standardised.
scale = {scale}
estimable = terms["estimate"].notna().to_numpy()
X = ((X - X.mean() * spec.intercept) / scale).loc[:, estimable]
{preparation}reference = {model}.{method}
{summary}
slopes = np.asarray(reference.params).reshape(len(reference.params), -1)[spec.intercept : X.shape[1], 0]
side_by_side = pd.DataFrame({{"Fitboard": terms["estimate"][estimable]}})
side_by_side["statsmodels"] = slopes / scale[estimable]
print(side_by_side)
"""
_CENTRED = """\
# High powers of a raw column are too alike to tell apart. Centred ones give the same fit.
same = analyse(table, spec.but(centred=True))"""
_SCALE = "np.where(X.std(ddof=0) > 0, X.std(ddof=0), 1.0)"


_FOR_ROLES = {
    "weights": "w = analysis.training_column(spec.weights)",
    "exposure": "offset = np.log(analysis.training_column(spec.exposure))",
    "group": "groups = analysis.training_column(spec.group)",
}
_FOR_ERRORS = {
    "classical": "",
    "HC1": 'cov_type="HC1", use_t=True',
    "HC3": 'cov_type="HC3", use_t=True',
    "clustered": 'cov_type="cluster", cov_kwds={"groups": pd.factorize(groups)[0]}, use_t=True',
}


def script(analysis: Analysis, data: str) -> str:
    """`data` is the path or bundled name that the script will read."""
    choices = pformat(analysis.spec.to_dict(brief=True), width=96, sort_dicts=False, compact=True)
    indented = "\n".join(f"    {line}" for line in choices.split("\n"))
    return _OURS.format(spec=indented, data=data, saved=SAVED_NAME) + statsmodels_half(analysis)


def statsmodels_half(analysis: Analysis) -> str:
    """Empty where no single call of statsmodels gives the same fit."""
    spec, fit, reference = analysis.spec, analysis.model.fit, family_of(analysis.spec).reference
    model = reference and reference.call and reference.call(fit, spec)
    is_ridge = bool(fit.penalty and not (fit.penalty.l1_ratio or analysis.classes or spec.weights))
    needs_more = spec.frequency or is_binomial(spec) or spec.design_columns or fit.imputed
    if (
        not reference
        or not model
        or (fit.covariance is None and not is_ridge)
        or fit.separation
        or needs_more
    ):
        return ""
    lines = ['X = sm.add_constant(X, has_constant="add")'] * spec.intercept + [
        _FOR_ROLES[role] for role in spec.roles if role != "cluster"
    ]
    lines += ["groups = analysis.training_clusters()"] * bool(clustered_by(spec))
    errors = errors_of(spec) if reference.has_robust_errors or clustered_by(spec) else "classical"
    lines += ["# Its standard errors are the classical ones."] * (errors != analysis.inference.errors)
    scale, method = _SCALE, f"fit({', '.join(filter(None, [reference.options, _FOR_ERRORS[errors]]))})"
    if is_ridge:
        dummies = np.flatnonzero(analysis.model.encoding.unit_scale).tolist()
        scale += f"\nscale[{dummies}] = 1  # the penalty takes these terms on their 0 to 1 scale" * bool(
            dummies
        )
        lines.append(
            "alphas = np.where(np.arange(X.shape[1]) < spec.intercept, 0, "
            "analysis.alpha)  # the intercept is free"
        )
        method = "fit_regularized(alpha=alphas, L1_wt=0)"
    recentres = spec.has_centring and spec.intercept and not spec.centred
    return _THEIRS.format(
        same=_CENTRED if recentres else "same = analysis",
        scale=scale,
        preparation="".join(f"{line}\n" for line in lines),
        model=model,
        method=method,
        summary="" if is_ridge else "print(reference.summary())\n",
    )
