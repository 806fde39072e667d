"""What each kind of `Fix` is called on its button, and what it does to a Spec."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ..design.roles import NOUNS
from ..design.subjects import without_subject
from ..models.families.registry import FAMILIES, with_model, with_penalty, with_usual_model, without_idle
from ..notes import Fix
from ..spec import Filter, Spec
from ..words import count

_MODEL_WORDS = {
    "least-squares": "least squares",
    "logistic": "logistic regression",
    "negative-binomial": "the negative binomial",
    "huber": "Huber's method",
    "firth": "Firth's method",
}
_ERROR_WORDS = {"HC3": "robust", "auto": "the default"}
_KIND_WORDS = {"numeric": "a number", "date": "a date", "nominal": "a category"}
_MEANING_WORDS = {
    "level": "Keep it as a level",
    "number": "Read it as a number",
    "missing": "Mark it as missing",
}


def _setting(**choices: Any) -> Callable[[Spec], Spec]:
    return partial(Spec.but, **choices)


def _with_rule(spec: Spec, **switches: Any) -> Spec:
    return spec.but(perceptron=replace(spec.perceptron, **switches))


def _without_class(spec: Spec, name: str) -> Spec:
    old = next((rule for rule in spec.filters if rule.column == spec.target), Filter(spec.target))
    return spec.with_filter(replace(old, without=(*old.without, name)))


def _group_as_feature(spec: Spec, name: str) -> Spec:
    return with_usual_model(spec).with_kind(name, "nominal").with_features([*spec.chosen, name])


# A label may be a function of the fix's arguments. A change takes the Spec and then those arguments.
FIXES: dict[str, tuple[str | Callable[..., str], Callable[..., Spec]]] = {
    "keep totals": ("Keep them", lambda spec: spec.but(reading=replace(spec.reading, keep_totals=True))),
    "set kind": (lambda _name, kind: f"Treat it as {_KIND_WORDS[kind]}", Spec.with_kind),
    "merge levels": ("Merge them", partial(Spec.with_kind, merged=True)),
    "set meaning": (
        lambda *arguments: _MEANING_WORDS[arguments[-1]],
        lambda spec, name, kind, cells, meaning: spec.with_meanings(
            name, kind, dict.fromkeys(cells, meaning)
        ),
    ),
    "log target": ("Model the log of the target", _setting(log_target=True)),
    "plain target": ("Use it without the log", _setting(log_target=False)),
    "cut at half": ("Cut it at a half instead", _setting(cuts=(0.5,))),
    "one target": ("Predict one target", _setting(also=())),
    "drop target": (
        "Stop predicting it",
        lambda spec, name: spec.with_also(t for t in spec.also if t != name),
    ),
    "drop class": ("Leave this class out", _without_class),
    "drop filter": ("Remove the filter", lambda spec, name: spec.with_filter(Filter(name))),
    "drop rows": (
        lambda *rows: f"Leave {count(len(rows), 'row')} out of training",
        lambda spec, *rows: spec.but(left_out=tuple(sorted({*spec.left_out, *rows}))),
    ),
    "drop role": (lambda role: f"Use no {NOUNS[role]}", lambda spec, role: spec.unset([role])),
    "no instruments": ("Use no instruments", _setting(endogenous=(), instruments=())),
    "skip negative": (
        "Leave them out",
        lambda spec: spec.but(survival=replace(spec.survival, skip_negative=True)),
    ),
    "happened": (
        lambda value: f"It happened where it is {value}",
        lambda spec, value: spec.but(survival=replace(spec.survival, happened=value)),
    ),
    "strata": ("Use it as strata", lambda spec, name: spec.without(name).but(absorb=(name,))),
    "impute": ("Impute the gaps", Spec.imputing),
    "no imputing": ("Do not impute", _setting(impute=False)),
    "fill gaps": ("Fill the gaps instead", _setting(missing="fill")),
    "show errors": ("Show them anyway", _setting(missing="fill")),
    "complete rows": ("Use complete rows only", _setting(missing="drop")),
    "independent": ("Treat the rows as independent", without_subject),
    "divide cases": ("Divide the cases", partial(Spec.with_split, divide_cases=True)),
    "leave out": ("Leave it out", Spec.without),
    "group as feature": ("Make it a feature", _group_as_feature),
    "drop location": ("Remove the location effect", _setting(location=None)),
    "drop reference": ("Use no chosen reference", partial(Spec.with_shape, reference=None)),
    "drop log": ("Use it without the log", partial(Spec.with_shape, log=False)),
    "drop direction": ("Leave it free", partial(Spec.with_direction, direction=None)),
    "spline": (
        "Fit a spline to it",
        lambda spec, name, knots: spec.with_shape(name, curve="natural", degree=knots),
    ),
    "seasons": (
        lambda _name, *cycles: "Add the season" if cycles else "Use no season",
        lambda spec, name, *cycles: spec.with_features(list(dict.fromkeys([*spec.chosen, name]))).with_shape(
            name, seasons=cycles
        ),
    ),
    "keep last": ("Keep it", lambda spec: spec.but(forecast=replace(spec.forecast, keep_last=True))),
    "total by": (
        lambda period: f"Total by {period}",
        lambda spec, period: spec.but(forecast=replace(spec.forecast, total_by=period)),
    ),
    "use": (lambda model: f"Use {_MODEL_WORDS.get(model, FAMILIES[model].title)}", with_model),
    "penalise": ("Add a penalty", with_penalty),
    "unset idle": ("Leave it unset", without_idle),
    "bias": ("Turn the bias on", partial(_with_rule, bias=True)),
    "epochs": (lambda most: f"Allow {most:,} epochs", lambda spec, most: _with_rule(spec, max_epochs=most)),
    "errors": (lambda kind: f"Use {_ERROR_WORDS.get(kind, kind)} errors", Spec.with_errors),
    "drop joint": ("Drop the joint test", partial(Spec.with_view, joint=())),
    "threshold": (lambda at: f"Set the threshold to {at}", lambda spec, at: spec.with_view(threshold=at)),
}


def label_of(fix: Fix) -> str:
    label = FIXES[fix.kind][0]
    return label if isinstance(label, str) else label(*fix.arguments)


def applied(fix: Fix, spec: Spec) -> Spec:
    return FIXES[fix.kind][1](spec, *fix.arguments)
