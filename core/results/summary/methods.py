"""How a model's numbers came about, as the notes under a published table must say."""

import numpy as np

from ...design.encoders import Category, Quantity
from ...design.follow_up import event_in_words
from ...design.panels import idle_notes
from ...models.families.errors import errors_of, is_binomial, trials_of
from ...models.families.registry import outcome_of, takes
from ...words import count, listed
from ..analysis import Analysis
from .description import errors_in_words, filter_in_words, gaps_in_words


def method_notes(analysis: Analysis) -> list[str]:
    spec, problem = analysis.spec, analysis.problem
    kept = listed((filter_in_words(analysis.table, rule) for rule in spec.filters), 100)
    said = [
        f"Only rows where {kept}." if kept else "",
        f"Left out by hand: {count(len(problem.left_out), 'row')}." if problem.left_out else "",
        gaps_in_words(analysis),
        *(note.message for note in idle_notes(problem.idle)),
        _instruments(analysis),
        f"Events are where {event_in_words(spec)}, and ties follow Efron's rule." if spec.survival else "",
        _weights(analysis),
        _reference_levels(analysis),
        units_in_words(analysis),
        *([_errors(analysis), _tests(analysis)] if analysis.model.fit.covariance else []),
    ]
    return [sentence for sentence in said if sentence]


def units_in_words(analysis: Analysis) -> str:
    """Name the unit of each feature whose step of 1 is not plain from its values."""
    numbers = [encoder.name for encoder in analysis.model.encoding.encoders if isinstance(encoder, Quantity)]
    steps = {"date": "per day", "ordinal": "per step from one level to the next"}
    return " ".join(
        f"The estimate is {step} for {listed(among)}."
        for kind, step in steps.items()
        if (among := [name for name in numbers if analysis.table[name].kind == kind])
    )


def _instruments(analysis: Analysis) -> str:
    spec = analysis.spec
    return f"Instrumented: {listed(spec.endogenous, 50)}, by {listed(spec.instruments, 50)}." * bool(
        spec.instruments
    )


def _weights(analysis: Analysis) -> str:
    spec = analysis.spec
    if is_binomial(spec):
        return (
            f"The target is a share of {trials_of(spec)} trials. The deviance is that of the single trials."
        )
    said = [f"Rows are weighted by {spec.weights}."] * bool(spec.weights)
    return " ".join(
        said + [f"A row stands for as many cases as {spec.frequency} says."] * bool(spec.frequency)
    )


def _reference_levels(analysis: Analysis) -> str:
    model = analysis.model
    levels = [
        f"{encoder.name} = {encoder.labels[0]}"
        for encoder in model.encoding.encoders
        if isinstance(encoder, Category) and encoder.has_baseline and encoder.width
    ]
    if model.classes and not (model.link.cuts or analysis.spec.survival):
        levels.append(f"{analysis.spec.target} = {model.classes[0]}")
    return f"Reference level{'s' * (len(levels) > 1)}: {'; '.join(levels)}." if levels else ""


def _errors(analysis: Analysis) -> str:
    spec = analysis.spec
    kind: str = "a kernel sandwich's" if takes(spec, "quantile") else errors_of(spec)
    if analysis.inference.is_clustered:
        clusters = count(int(analysis.statistics["clusters"]), "cluster")
        kind = f"{errors_in_words(analysis)} ({clusters}), with the factor G/(G − 1) · (n − 1)/(n − k)"
        kind += ", where G is the smaller number of clusters" * bool(spec.second_cluster)
        kind += "; absorbed effects within a cluster do not count in k" * bool(
            analysis.model.fit.partialled and spec.absorb
        )
    elif analysis.inference.errors == "serial":
        kind = f"{errors_in_words(analysis)}, as a first-order autoregression plus noise"
    elif errors_of(spec) != "classical":
        kind = f"robust ({errors_of(spec)})"
    return (
        f"Standard errors are {kind}."
        + " They take the dispersion as known, and use the expected information, as R's glm.nb does."
        * (outcome_of(spec).noise == "count" and "dispersion" in analysis.statistics)
        + " A search chose the features, so they are too small." * spec.searched
    )


def _tests(analysis: Analysis) -> str:
    df = analysis.inference.fit.residual_df
    law = f"t with {count(int(df), 'degree')} of freedom" if np.isfinite(df) else "the normal distribution"
    law = "t with Barnard and Rubin's degrees of freedom" if analysis.model.imputations else law
    return f"P-values are two-sided, from {law}."
