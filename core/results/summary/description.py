"""A Spec in words."""

from dataclasses import replace

from ...data.table import Table
from ...design.follow_up import event_in_words
from ...design.roles import NOUNS
from ...design.split import method_in_words
from ...models.families.errors import clustered_by, errors_of, reports_errors
from ...models.families.registry import family_of, is_penalised, takes
from ...spec import Filter, Spec
from ...words import count, exact, listed, number, quoted
from ..analysis import Analysis


def model_title(spec: Spec) -> str:
    return "Two-stage least squares" if spec.instruments else family_of(spec).title


def nickname(spec: Spec) -> str:
    """A model in a few words."""
    if spec.forecast:
        return f"Forecast of {count(spec.forecast.horizon, 'period')}"
    shaped = sum(shape.column in spec.chosen for shape in spec.shapes)
    extras = [
        f"at {exact(spec.quantile)}" if takes(spec, "quantile") else "",
        f"absorbing {listed(spec.absorb)}" if spec.absorb else "",
        "instrumented" if spec.instruments else "",
        "imputed" if spec.impute else "",
        "weighted" if spec.weights else "",
        f"{errors_of(spec)} errors" if errors_of(spec) != errors_of(spec.with_errors("auto")) else "",
        "log target" if spec.log_target else "",
        f"{shaped} reshaped" if shaped else "",
        count(len(spec.products), "product") if spec.products else "",
        count(len(spec.surfaces), "pair") if spec.surfaces else "",
        "location" if spec.location else "",
        f"α = {number(spec.alpha)}" if is_penalised(spec) and spec.alpha else "",
        f"{count(len(spec.left_out), 'row')} out" if spec.left_out else "",
    ]
    return ", ".join([family_of(spec).title, count(len(spec.chosen), "feature"), *filter(None, extras)])


def _perceptron_rule(spec: Spec) -> str:
    rule = spec.perceptron
    switches = [
        f"{name} {'on' if getattr(rule, name) else 'off'}"
        for name in ("standardise", "bias", "shuffle", "average")
    ]
    return ", ".join([*switches, f"at most {count(rule.max_epochs, 'epoch')}", f"τ = {number(rule.tau)}"])


def errors_in_words(analysis: Analysis) -> str:
    spec = analysis.spec
    if analysis.inference.errors == "serial":
        return "adjusted for autocorrelation"
    if takes(spec, "quantile"):
        return "kernel sandwich"
    if errors_of(spec) == "clustered":
        return f"clustered by {listed(filter(None, [clustered_by(spec) or 'row', spec.second_cluster]))}"
    return errors_of(spec) + " robust" * (errors_of(spec) != "classical")


def gaps_in_words(analysis: Analysis) -> str:
    """What was done about missing features. Empty if nothing had to be."""
    gaps = analysis.problem.gaps
    if analysis.spec.missing == "drop":
        return "Rows with a missing feature were left out."
    rows, columns = count(gaps.rows, "training row"), listed(gaps.columns)
    filled = f"Missing values were filled in for {rows} (in {columns})"
    said = {
        "dropped": f"Left out for missing values: {rows} (in {columns}).",
        "filled": f"{filled}, with the median or a level of their own."
        + " Standard errors and p-values do not allow for that." * reports_errors(analysis.spec),
        "imputed": (
            f"Missing values in {rows} (in {columns}) were imputed "
            f"{len(analysis.model.imputations)} times by chained equations, "
            "with the target among the predictors, and the fits pooled by Rubin's rules."
        ),
        "withheld": f"{filled}, so standard errors and p-values are withheld.",
    }
    return said[gaps.treatment] if gaps.rows else ""


def effects_in_words(analysis: Analysis) -> str:
    """What the table of average marginal effects holds."""
    spec, classes, rows = analysis.spec, analysis.classes, len(analysis.rows("train"))
    chance = f"the probability of {quoted(classes[1]) if len(classes) == 2 else 'each class'}"
    what = chance if classes else f"the predicted {quoted(analysis.problem.target.column.title)}"
    used = max(analysis.effects["rows"], default=rows)
    return (
        f"The change in {what} for one unit more of a number, or for a level in place of the reference. "
        f"It is the {'weighted ' * bool(spec.weights or spec.frequency)}average over "
        f"{f'a sample of {used:,} of ' * (used < rows)}the {count(analysis.size('train'), 'training row')}."
    ) + " What is derived from a column changes with it." * bool(spec.derived)


def choices_in_words(analysis: Analysis) -> dict[str, str]:
    """The Spec in words."""
    spec, split = analysis.spec, analysis.spec.split
    how = method_in_words(split) + f", seed {split.seed}" * (split.is_by_chance or split.method == "group")
    sizes = ", ".join(f"{analysis.size(part):,} {part}" for part in ("train", "validation", "test"))
    said = {
        "Model": model_title(spec) + (f", α = {number(analysis.alpha)}" if analysis.alpha else ""),
        "Target": spec.modelled,
        "Classes": listed(analysis.classes, 20),
        "Features": listed((encoder.name for encoder in analysis.model.encoding.encoders), 200),
        "Rows": f"{sizes}; split {how}",
        "Only rows where": listed((filter_in_words(analysis.table, rule) for rule in spec.filters), 100),
        "Left out of training": listed((f"row {row + 1}" for row in analysis.problem.left_out), 50),
        "Missing features": gaps_in_words(analysis),
        "Threshold": str(spec.view.threshold)
        if analysis.model.has_probabilities and len(analysis.classes) == 2
        else "",
        "Perceptron": _perceptron_rule(spec) if takes(spec, "perceptron") else "",
        "Intercept": "" if spec.intercept else "none",
        "Standard errors": errors_in_words(analysis)
        if analysis.inference.errors != "classical" and reports_errors(spec)
        else "",
        **{NOUNS[role].capitalize(): column for role, column in spec.roles.items() if role != "cluster"},
        "Event": event_in_words(spec) if spec.survival else "",
        "Strata" if spec.survival else "Absorbed": listed(spec.absorb),
        "Endogenous": listed(spec.endogenous, 50),
        "Instruments": listed(spec.instruments, 50),
        "Forced": listed((f"{name} {way}" for name, way in spec.directions), 50),
        "Derived": "; ".join(f"{column.name} = {column.formula}" for column in spec.derived),
    }
    return {name: text for name, text in said.items() if text}


def filter_in_words(table: Table, rule: Filter) -> str:
    if rule.without:
        return f"{rule.column} is not {listed(rule.without)}"
    column = replace(table[rule.column], levels=None)
    ends = (("from", rule.low), ("up to", rule.high))
    return " ".join(
        [rule.column, "is", *(f"{word} {column.text(end)}" for word, end in ends if end is not None)]
    )


def rows_in_words(table: Table, spec: Spec, by_hand: int) -> str:
    """Say which rows take part, and any unusual split. `by_hand` training rows are left out."""
    kept = listed((filter_in_words(table, rule) for rule in spec.filters), 3)
    if spec.forecast:
        return f"Only rows where {kept}." * bool(kept)
    is_split = spec.split.train < 100 or spec.split.method == "column"
    said = [
        f"Only rows where {kept}." if kept else "",
        "Rows with a missing feature are left out." * (spec.missing == "drop"),
        f"{count(by_hand, 'row')} left out by hand." if by_hand else "",
        "No split: every row trains." * (not is_split),
        f"Split {method_in_words(spec.split)}."
        * (is_split and (spec.split.method, spec.split.column) != ("random", None)),
    ]
    return " ".join(filter(None, said))
