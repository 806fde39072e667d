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

print(analysis.terms.to_string())
for part in {parts!r}:
    print(part, analysis.metrics(part))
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
    ours = _OURS.format(spec=indented, data=data, parts=analysis.open_parts)
    return ours + _statsmodels_call(analysis)


def _statsmodels_call(analysis: Analysis) -> str:
    spec = analysis.spec
    if spec.penalised or spec.model == "perceptron" or getattr(analysis.model.fit, "separation", None):
        return ""
    design = "sm.add_constant(X)" if spec.intercept else "X"
    if spec.classifies:
        return _THEIRS.format(
            model="Logit" if len(analysis.model.classes) == 2 else "MNLogit", design=design, options=""
        )
    return _THEIRS.format(
        model="OLS", design=design, options='cov_type="HC3", use_t=True' if spec.view.robust else ""
    )
