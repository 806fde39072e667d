"""A Spec in words."""

from ..analysis import Analysis
from ..spec import Spec
from ..words import count, listed, number


def nickname(spec: Spec) -> str:
    """A model in a few words."""
    shaped = sum(shape.column in spec.chosen for shape in spec.shapes)
    extras = [
        "log target" if spec.log_target else "",
        f"{shaped} reshaped" if shaped else "",
        count(len(spec.products), "product") if spec.products else "",
        "location" if spec.location else "",
        f"α = {number(spec.alpha)}" if spec.penalised and spec.alpha else "",
        f"{count(len(spec.left_out), 'row')} out" if spec.left_out else "",
    ]
    return ", ".join([spec.family.title, count(len(spec.chosen), "feature"), *filter(None, extras)])


def _perceptron_rule(spec: Spec) -> str:
    rule = spec.perceptron
    switches = [
        f"{name} {'on' if getattr(rule, name) else 'off'}"
        for name in ("standardise", "bias", "shuffle", "average")
    ]
    return ", ".join([*switches, f"at most {count(rule.max_epochs, 'epoch')}", f"τ = {number(rule.tau)}"])


def choices_in_words(analysis: Analysis) -> dict[str, str]:
    """The Spec in words."""
    spec, split = analysis.spec, analysis.spec.split
    how = f"at random, seed {split.seed}" if split.column is None else f"by {split.method} ({split.column})"
    sizes = ", ".join(f"{len(analysis.rows(part)):,} {part}" for part in ("train", "validation", "test"))
    said = {
        "Model": spec.family.title + (f", α = {number(analysis.alpha)}" if spec.penalised else ""),
        "Target": spec.modelled,
        "Classes": listed(analysis.model.classes, 20),
        "Features": listed((encoder.name for encoder in analysis.model.encoding.encoders), 200),
        "Rows": f"{sizes}; split {how}",
        "Filters on": listed(rule.column for rule in spec.filters),
        "Left out of training": listed((f"row {row + 1}" for row in spec.left_out), 50),
        "Missing features": "rows dropped" if spec.missing == "drop" else "filled from the training rows",
        "Threshold": str(spec.view.threshold)
        if analysis.model.has_probabilities and len(analysis.model.classes) == 2
        else "",
        "Perceptron": _perceptron_rule(spec) if spec.takes("perceptron") else "",
        "Intercept": "" if spec.intercept else "none",
        "Standard errors": "HC3 robust" if spec.view.robust else "",
    }
    return {name: text for name, text in said.items() if text}
