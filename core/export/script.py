"""A Python script that reproduces an analysis. Users' text goes in only through `repr`."""

from pprint import pformat

from ..analysis import Analysis

_OURS = '''\
"""Reproduces a Fitboard analysis. A relative path to the data counts from where it is run."""

from fitboard import Spec, analyse, read_table

spec = Spec.from_dict(
{spec}
)
analysis = analyse(read_table({data!r}, spec.reading), spec)

print(analysis)
'''

_THEIRS = """
# The same fit by statsmodels, on the same training rows and encoded columns.
import pandas as pd
import statsmodels.api as sm

X, y = analysis.training_data()
terms = analysis.terms.head(X.shape[1] + spec.intercept).tail(X.shape[1])
X = pd.DataFrame(X, columns=terms["term"]).loc[:, terms["estimate"].notna().to_numpy()]
reference = sm.{model}(y, {design}).fit({options})
print(reference.summary())
"""


def script(analysis: Analysis, data: str) -> str:
    """`data` is the path or bundled name that the script will read."""
    choices = pformat(analysis.spec.to_dict(brief=True), width=96, sort_dicts=False, compact=True)
    indented = "\n".join(f"    {line}" for line in choices.split("\n"))
    ours = _OURS.format(spec=indented, data=data)
    return ours + _statsmodels_call(analysis)


def _statsmodels_call(analysis: Analysis) -> str:
    spec, fit = analysis.spec, analysis.model.fit
    if spec.family.reference is None or fit.covariance is None or fit.separation:
        return ""
    return _THEIRS.format(
        model=spec.family.reference.class_name(fit.coefficients.shape[1]),
        design="sm.add_constant(X)" if spec.intercept else "X",
        options='cov_type="HC3", use_t=True' if spec.view.robust else "",
    )
