"""Choosing the model, its classes and its settings."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from core.data.column import Column
from core.design.problem import even_cuts
from core.design.target import summarise_target
from core.models.families.errors import is_binomial
from core.models.families.family import Suit
from core.models.families.registry import FAMILIES, family_of, takes, with_model
from core.spec import MOST_CLASSES, MOST_EPOCHS, MOST_FOLDS, ROLES, Spec, Split
from core.words import round_step

from . import display, roles, state, targets

MOST_CUTS_IN_LINE = 3
_SWITCHES = {
    "standardise": ("Standardise", "Puts every term on the same scale first."),
    "bias": ("Bias", "Lets the boundary miss the origin."),
    "shuffle": ("Shuffle", "Visits the rows in a new, seeded order in each epoch."),
    "average": ("Average", "Uses the mean of all the weights on the way, which steadies it."),
}


def model(target: Column) -> None:
    """The few models that suit the target, and the rest behind More."""
    spec = state.spec()
    outcome = state.work().remember(
        ("outcome", spec.reading, spec.kinds, spec.derived, spec.target), lambda: summarise_target(target)
    )
    suits = {name: family.suits(outcome) for name, family in FAMILIES.items()}
    state.bind(
        st.segmented_control,
        "Model",
        spec.model,
        with_model,
        "model",
        options=[name for name in FAMILIES if suits[name] == "usual" or name == spec.model],
        format_func=lambda name: FAMILIES[name].title,
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )
    display.drawer(st.popover, "More", "more models", partial(_every_model, suits))
    display.drawer(st.popover, "Settings", "settings", partial(_settings, spec), icon=":material/tune:")


def _every_model(suits: dict[str, Suit]) -> None:
    current = state.spec().model
    names = [name for name in FAMILIES if suits[name] != "no" or name == current]
    names.sort(key=lambda name: suits[name] != "usual")

    def take(name: str) -> None:
        state.show_in("more models", False)
        state.work().change(with_model(state.spec(), name))

    state.mirror(
        st.radio,
        "Every model that can predict this target",
        current,
        take,
        "any model",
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
    if spec.split.train < 100 or spec.split.method == "column":
        about = "For inference, not prediction: every row trains, so no held-out score is left."
        state.action(
            "Fit on all rows", lambda old: old.but(split=Split(100, 0, 0, old.split.seed)), help=about
        )


def _with_rule(name: str, spec: Spec, value: Any) -> Spec:
    return spec.but(perceptron=replace(spec.perceptron, **{name: value}))


def _perceptron(spec: Spec) -> None:
    def control(widget: Any, label: str, name: str, **options: Any) -> None:
        state.bind(widget, label, getattr(spec.perceptron, name), partial(_with_rule, name), name, **options)

    for name, (label, about) in _SWITCHES.items():
        control(st.toggle, label, name, help=about)
    st.caption("With all four off, this is the textbook rule.")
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


def classes(target: Column) -> None:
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
    if len(spec.cuts) <= MOST_CUTS_IN_LINE:
        _cuts(spec)
    else:
        display.drawer(st.popover, f"The {len(spec.cuts)} cuts", "cuts", partial(_cuts, spec))


def _cuts(spec: Spec) -> None:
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


def threshold() -> None:
    about = "A row is called positive above this probability. Moving it does not refit."
    now = state.spec().view.threshold  # costs or a file can set it finer than the slider's usual step
    step = 0.01 if round(now, 2) == now else 0.001
    limits = {"min_value": min(step, now), "max_value": max(1 - step, now), "step": step}
    state.bind_view(st.slider, "Threshold", "threshold", format="%g", width=300, help=about, **limits)
