"""Choosing the model, its classes and its settings."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from core.data.column import Column
from core.design.problem import even_cuts
from core.design.target import summarise_target
from core.models.families.errors import is_binomial
from core.models.families.registry import FAMILIES, family_of, takes, with_model
from core.notes import InputError
from core.results.checks.costs import has_threshold
from core.results.explain.updates import TEXTBOOK_RULE_IN_WORDS
from core.search.questions import question_of
from core.spec import MOST_CLASSES, MOST_EPOCHS, MOST_FOLDS, ROLES, TEXTBOOK_RULE, Spec
from core.words import round_step

from . import display, question, research, roles, state, survival, targets

_SWITCHES = {
    "standardise": ("Standardise", "Puts every term on the same scale first."),
    "bias": ("Bias", "Lets the boundary miss the origin."),
    "shuffle": ("Shuffle", "Visits the rows in a new, seeded order in each epoch."),
    "average": ("Average", "Uses the mean of all the weights on the way, which steadies it."),
}


def model(target: Column) -> None:
    spec = state.spec()
    display.drawer(st.popover, family_of(spec).title, "models", partial(_models, target))
    display.drawer(st.popover, "Settings", "settings", partial(_settings, spec), icon=":material/tune:")


def _models(target: Column) -> None:
    """The few models that suit the target, and the rest behind a switch."""
    spec = state.spec()
    outcome = state.work().remember(
        ("outcome", spec.reading, spec.kinds, spec.derived, spec.target), lambda: summarise_target(target)
    )
    suits = {name: family.suits(outcome) for name, family in FAMILIES.items()}
    listing = st.container()
    every = display.switch("More models", "more models", "Every model that can predict this target.")
    names = [n for n in FAMILIES if suits[n] == "usual" or n == spec.model or (every and suits[n] != "no")]
    names.sort(key=lambda name: suits[name] != "usual")

    def take(name: str) -> None:
        state.show_in("models", False)
        state.work().change(with_model(state.spec(), name))

    with listing:
        state.mirror(
            st.radio,
            "Model",
            spec.model,
            take,
            "model",
            options=names,
            format_func=lambda name: FAMILIES[name].title,
            captions=[FAMILIES[name].use_when for name in names],
        )


def essentials() -> None:
    """What the model cannot be understood without."""
    spec = state.spec()
    for role in ROLES:
        if role in ("group", "exposure") and takes(spec, role):
            roles.choose(role, width=260)
    if takes(spec, "survival"):
        survival.controls()
    if takes(spec, "perceptron"):
        textbook = replace(TEXTBOOK_RULE, bias=spec.perceptron.bias, max_epochs=spec.perceptron.max_epochs)
        state.action(
            "Textbook rule",
            lambda old: old.but(perceptron=textbook),
            disabled=spec.perceptron == textbook,
            help=TEXTBOOK_RULE_IN_WORDS,
        )
    if takes(spec, "quantile"):
        about = "The share of rows that should lie below the prediction. 0.5 is the median."
        state.bind_field(
            st.number_input,
            "Quantile",
            "quantile",
            min_value=0.001,
            max_value=0.999,
            step=0.05,
            format="%g",
            width=180,
            help=about,
        )


def log_target() -> None:
    about = "Effects become percentages. Scores stay in the target's units."
    state.bind_field(st.toggle, "Log target", "log_target", help=about)


def _settings(spec: Spec) -> None:
    if takes(spec, "intercept"):
        state.bind_field(
            st.toggle, "Intercept", "intercept", help="Without one, the fit must pass through the origin."
        )
    if takes(spec, "log_target"):
        log_target()
    if takes(spec, "alpha"):
        state.bind_field(
            partial(st.number_input, value=None),
            "Penalty α",
            "alpha",
            min_value=0.0,
            step=0.001,
            format="%g",
            placeholder="chosen by cross-validation" if family_of(spec).tune else "none",
            help="A larger penalty shrinks the weights more.",
        )
    if takes(spec, "l1_ratio"):
        about = "0 would be ridge, and 1 the lasso."
        state.bind_field(st.slider, "Share of L1", "l1_ratio", min_value=0.01, max_value=0.99, help=about)
    if family_of(spec).tune:
        state.bind_field(
            st.slider, "Folds", "folds", min_value=2, max_value=MOST_FOLDS, help="For cross-validation."
        )
    if takes(spec, "perceptron"):
        _perceptron(spec)
    if len(state.work().table().columns) > 2:
        for role in ROLES:
            if role in ("weights", "frequency") and takes(spec, role):
                roles.choose(role)
        targets.further("also in settings")
        if (
            question_of(spec) == "Explain"
            or spec.design_columns
            or spec.survival
            or spec.endogenous
            or spec.impute
        ):
            research.settings()
    if question_of(spec) != "Explain":
        about = "For inference, not prediction: every row trains, so no held-out score is left."
        state.button("Fit on all rows", question.ask, "Explain", help=about)


def _with_rule(name: str, spec: Spec, value: Any) -> Spec:
    return spec.but(perceptron=replace(spec.perceptron, **{name: value}))


def _perceptron(spec: Spec) -> None:
    def control(widget: Any, label: str, name: str, **options: Any) -> None:
        state.bind(widget, label, getattr(spec.perceptron, name), partial(_with_rule, name), name, **options)

    for name, (label, about) in _SWITCHES.items():
        control(st.toggle, label, name, help=about)
    control(
        st.number_input,
        "Most epochs",
        "max_epochs",
        min_value=1,
        max_value=MOST_EPOCHS,
        help="It stops earlier at a clean pass.",
    )
    control(
        st.number_input,
        "Threshold τ",
        "tau",
        step=0.5,
        format="%g",
        help="With two classes, it predicts +1 where w·x > τ.",
    )


def classes(target: Column | None) -> None:
    """With no `target`, a further one is shown, whose classes cannot be set."""

    def controls() -> None:
        if target:
            _classes(target)
        with suppress(InputError):  # the page says what is wrong
            if has_threshold(state.analysis()):
                _threshold()

    if takes(state.spec(), "cuts"):
        label = "Classes and threshold" if takes(state.spec(), "threshold") else "Classes"
        display.drawer(st.popover, label, "classes", controls)


def _classes(target: Column) -> None:
    """What counts as positive, or where a number is cut."""
    spec = state.spec()
    if not target.varies or is_binomial(spec) or not (spec.cuts or takes(spec, "positive")):
        return
    if target.levels is not None or not spec.cuts:
        _positive(target, spec)
        return
    state.bind(
        st.number_input,
        "Classes",
        len(spec.cuts) + 1,
        lambda old, bands: old.but(cuts=even_cuts(state.work().typed_table(), old, bands), positive=None),
        "bands",
        min_value=2,
        max_value=MOST_CLASSES,
        width=130,
        help="The target is cut into bands of about equal size.",
    )
    for at, cut in enumerate(spec.cuts):
        state.bind(
            st.number_input,
            "Positive above" if len(spec.cuts) == 1 else f"Cut {at + 1}",
            cut,
            partial(_with_cut, at),
            f"cut {at}",
            step=round_step(cut),
            format="%.10g",
            width=170,
            help="A value equal to the cut belongs to the band below.",
        )


def _with_cut(at: int, spec: Spec, value: float) -> Spec:
    return spec.but(cuts=tuple(sorted({*spec.cuts[:at], value, *spec.cuts[at + 1 :]})))


def _positive(target: Column, spec: Spec) -> None:
    levels = list((target.as_levels().levels or ())[:500])
    two = len(levels) == 2
    state.bind(
        st.selectbox,
        "Positive class",
        spec.positive or (levels[1] if two else None),
        lambda old, new: old.but(positive=new),
        f"positive {two}",
        options=list(dict.fromkeys([*levels, *filter(None, [spec.positive])])),
        index=0 if two else None,
        placeholder="none: predict every class",
        width=260,
        help="The class to detect. With several classes, it is told from all the rest.",
    )


def _threshold() -> None:
    about = "A row is called positive above this probability. Moving it does not refit."
    now = state.spec().view.threshold  # costs or a file can set it finer than the slider's usual step
    step = 0.01 if round(now, 2) == now else 0.001
    limits = {"min_value": min(step, now), "max_value": max(1 - step, now), "step": step}
    state.bind_view(st.slider, "Threshold", "threshold", format="%g", width=300, help=about, **limits)
