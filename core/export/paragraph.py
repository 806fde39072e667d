"""A paragraph of methods and results, to start a paper's own from."""

from collections.abc import Iterator

import numpy as np

from ..design.follow_up import time_title
from ..models.families.registry import learns_curves
from ..results.analysis import Analysis
from ..results.explain.drivers import drivers_of
from ..results.inference.instruments import instrument_notes
from ..results.summary.description import model_title
from ..results.summary.found import found_sentences
from ..results.summary.headline import headline
from ..results.summary.methods import method_notes
from ..results.summary.splines import splines_of
from ..words import count, listed, number, p_value, quoted, ratio

MOST_TERMS = 8
_REPORTED = ("rows left out", "events", "later ends", "not estimable", "separation", "not converged")


def paragraph(analysis: Analysis) -> str:
    spec, model = analysis.spec, analysis.model
    features = listed((encoder.name for encoder in model.encoding.encoders), 30)
    absorbed = f", with {'strata' if spec.survival else 'fixed effects'} for {listed(spec.absorb)}" * bool(
        model.absorbed
    )
    penalty = f", with a penalty α of {number(analysis.alpha)}" * bool(analysis.alpha)
    held = analysis.size("validation") + analysis.size("test")
    what = f"the time to the event, as {quoted(time_title(spec))}," if spec.survival else spec.modelled
    facts = [note.message for note in analysis.notes if note.kind in _REPORTED]
    opening = (
        f"We modelled {what} on {features}{absorbed} ({model_title(spec)}{penalty}), "
        f"using {count(analysis.size('train'), 'row')}{f' and holding out {held:,} more' * bool(held)}."
    )
    has_terms = model.fit.covariance and not learns_curves(spec)
    results = list(_estimates(analysis)) if has_terms else found_sentences(analysis, drivers_of(analysis))
    strength = [note.message for note in instrument_notes(analysis.statistics) if note.kind != "two stages"]
    score = [headline(analysis).sentence] * bool(held)
    return " ".join([opening, *facts, *method_notes(analysis), *results, *strength, *score])


def _estimates(analysis: Analysis) -> Iterator[str]:
    """Go in the model's order, so that the choice does not rest on the p-values."""
    terms, of, splines = analysis.terms, analysis.model.link.ratio, list(splines_of(analysis))
    terms = terms.drop(index=[row for spline in splines for row in spline.rows])
    terms, labels = (
        terms[terms["standardised"].notna() & terms["std_error"].notna()],
        dict(analysis.spec.view.labels),
    )
    keys = [f"{of}_ratio", f"{of}_lower", f"{of}_upper"] if of else ["estimate", "lower", "upper"]
    for term in terms[:MOST_TERMS].to_dict("records"):
        value, lower, upper = (ratio(term[key]) if of else number(term[key], 3) for key in keys)
        name = labels.get(term["term"], term["term"]) + (f", for {term['class']}," if "class" in term else "")
        wild = term.get("bootstrap_p_value", np.nan)
        p = _p(term["p_value"]) + ("" if np.isnan(wild) else f"; wild cluster bootstrap {_p(wild)}")
        yield (
            f"The {f'{of} ratio' if of else 'coefficient'} of {name} "
            f"was {value} (95% CI {lower} to {upper}; {p})."
        )
    if len(terms) > MOST_TERMS:
        yield f"The table has {count(len(terms) - MOST_TERMS, 'more term')}."
    yield from (f"{each.name} entered as a spline ({each.test}; {_p(each.p_value)})." for each in splines)


def _p(value: float) -> str:
    text = p_value(value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
