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
import numpy as np
import pandas as pd
import statsmodels.api as sm

X, y = analysis.training_data()
terms = analysis.terms.head(X.shape[1] + spec.intercept).tail(X.shape[1])
X = pd.DataFrame(X, columns=terms["term"]).loc[:, terms["estimate"].notna().to_numpy()]
{preparation}reference = {model}.fit({options})
print(reference.summary())
"""


_FOR_ROLES = {
    "weights": "w = analysis.training_column(spec.weights)",
    "exposure": "offset = np.log(analysis.training_column(spec.exposure))",
    "group": "groups = analysis.training_column(spec.group)",
    "cluster": "groups = analysis.training_column(spec.cluster)",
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
    ours = _OURS.format(spec=indented, data=data)
    return ours + _statsmodels_call(analysis)


def _statsmodels_call(analysis: Analysis) -> str:
    spec, fit, reference = analysis.spec, analysis.model.fit, analysis.spec.family.reference
    model = reference and reference.call and reference.call(fit, spec)
    if not model or fit.covariance is None or fit.separation or spec.frequency:
        return ""
    lines = ["X = sm.add_constant(X)"] * spec.intercept + [_FOR_ROLES[role] for role in spec.roles]
    # For other models than least squares, statsmodels takes HC1 and HC3 to mean HC0.
    errors = spec.errors if spec.takes("robust") or spec.cluster else "classical"
    lines += ["# Its standard errors are the classical ones."] * (errors != spec.errors)
    return _THEIRS.format(
        model=model, preparation="".join(f"{line}\n" for line in lines), options=_FOR_ERRORS[errors]
    )
