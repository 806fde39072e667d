"""How each feature enters the model: logs, curves, pooling, products and location."""

from functools import partial
from typing import Any

import streamlit as st

from core.data.table import Table
from core.design.places import coordinates, may_be_coordinate
from core.design.seasons import CYCLE_NAMES
from core.models.families.registry import learns_curves, takes
from core.spec import MOST_CENTRES, MOST_DEGREE, MOST_PRODUCTS, Location, Shape, Spec

from . import display, model_controls, state

_CURVES = {"natural": "spline", "spline": "broken line"}


def draw() -> None:
    spec, table = state.spec(), state.work().typed_table()
    if takes(spec, "log_target"):
        model_controls.log_target()
    grid = st.grid(3, min_column_width=260)
    for title, section in (("One feature", _one_feature), ("Products", _products), ("Location", _location)):
        with grid.container(border=True, height="stretch"):
            st.markdown(f"**{title}**")
            section(spec, table)
    if spec.has_centring:
        about = (
            "Measures powers and products from the middle of each feature, "
            "so a plain term is the slope there and not at 0."
        )
        state.bind_field(st.toggle, "Centre powers and products", "centred", help=about)
    if shaped := [shape for shape in spec.shapes if shape.column in spec.chosen]:
        st.text("\n".join(f"{shape.column}: {_in_words(shape)}" for shape in shaped))


def _in_words(shape: Shape) -> str:
    curve = {
        "line": "",
        "polynomial": f"polynomial of degree {shape.degree}",
        "natural": f"spline with up to {shape.degree} inner knots",
        "spline": f"broken line with up to {shape.degree} knots",
    }
    facts = [
        "clipped" * shape.clip,
        "log" * shape.log,
        curve[shape.curve],
        *(f"by {CYCLE_NAMES[cycle]}" for cycle in shape.seasons),
        "missing flagged" * shape.flag_missing,
        f"measured from {shape.reference}" * (shape.reference is not None),
    ]
    return ", ".join(
        filter(None, [*facts, f"levels under {shape.pool_below} rows pooled" * bool(shape.pool_below)])
    )


def _one_feature(spec: Spec, table: Table) -> None:
    name = display.choose(
        "Feature", spec.chosen, "shaped feature", "The feature to reshape.", width="stretch"
    )
    if name is None:
        return
    shape = spec.shape(name)

    def control(widget: Any, label: str, field: str, **options: Any) -> None:
        state.bind(
            widget,
            label,
            getattr(shape, field),
            lambda old, new: old.with_shape(name, **{field: new}),
            f"shape {field}",
            **options,
        )

    if not table[name].is_quantity:
        levels = list(dict.fromkeys([*(table[name].levels or ())[:2000], *filter(None, [shape.reference])]))
        about = "The other levels' estimates are differences from this one."
        control(
            st.selectbox,
            "Reference level",
            "reference",
            options=levels,
            index=None,
            placeholder="the first",
            help=about,
        )
        about = "Rarer levels share one effect. 0 pools none."
        control(
            st.number_input,
            "Pool levels with fewer rows than",
            "pool_below",
            min_value=0,
            max_value=1_000_000,
            help=about,
        )
        return
    about = (
        "A spline is a smooth curve that bends at a few knots, and is safer at the edges than a polynomial."
    )
    control(
        st.segmented_control,
        "Curve",
        "curve",
        options=["line", "polynomial", "natural", *["spline"] * (shape.curve == "spline")],
        format_func=lambda curve: (
            "learnt" if curve == "line" and learns_curves(spec) else _CURVES.get(curve, curve)
        ),
        required=True,
        help=about,
    )
    if shape.curve != "line":
        label = "Degree" if shape.curve == "polynomial" else "Knots"
        control(
            st.slider,
            label,
            "degree",
            min_value=1,
            max_value=MOST_DEGREE,
            help="More bends fit more, noise included.",
        )
    if table[name].kind == "date":
        state.bind(
            st.pills,
            "Seasons",
            list(shape.seasons),
            lambda old, cycles: old.with_shape(name, seasons=tuple(cycles)),
            "shape seasons",
            options=list(CYCLE_NAMES),
            format_func=lambda cycle: "smooth yearly cycle" if cycle == "year" else cycle,
            selection_mode="multi",
        )
    control(st.toggle, "Log", "log", help="For a skewed feature. With zeros it is log(1 + x).")
    if learns_curves(spec):  # it clips and flags by itself
        return
    control(
        st.toggle,
        "Clip to the training range",
        "clip",
        help="One wild value cannot then make a wild prediction.",
    )
    control(
        st.toggle,
        "Flag missing values",
        "flag_missing",
        help="Adds a term for whether the value was missing.",
    )


def _without_product(pair: tuple[str, str], spec: Spec) -> Spec:
    return spec.but(products=tuple(other for other in spec.products if other != pair))


def _products(spec: Spec, _table: Table) -> None:
    about = "A product lets one feature's effect depend on another."
    first = display.choose("Multiply", spec.chosen, "product left", about, width="stretch")
    second = display.choose(
        "By", [name for name in spec.chosen if name != first], "product right", about, width="stretch"
    )
    taken = (
        second is None
        or {(first, second), (second, first)} & set(spec.products)
        or len(spec.products) >= MOST_PRODUCTS
    )
    state.action(
        "Add the product",
        lambda old: old.but(products=(*old.products, (first, second))),
        disabled=bool(taken),
    )
    for at, pair in enumerate(spec.products):
        label = display.literal(" × ".join(pair))
        state.action(
            label,
            partial(_without_product, pair),
            key=f"product {at}",
            icon=":material/close:",
            type="tertiary",
            help="Remove it.",
        )


def _location(spec: Spec, table: Table) -> None:
    free = [column for name, column in table.columns.items() if name not in spec.targets]
    numeric = [column.name for column in free if may_be_coordinate(column)]
    named = coordinates(table)
    if spec.location is None and not (named and not set(named) & set(spec.targets)):
        _choose_coordinates(numeric)
        return
    state.bind(
        st.toggle,
        "Smooth location effect",
        spec.location is not None,
        lambda old, on: old.but(location=Location(*named) if on and named else None),
        "location",
        help="A surface over latitude and longitude, made of Gaussian bumps.",
    )
    if (place := spec.location) is None:
        return

    def control(widget: Any, field: str, **options: Any) -> None:
        def change(old: Spec, new: Any) -> Spec:
            return old.but(location=Location(**{**vars(place), field: new, "method": "exact", "points": ()}))

        state.bind(widget, field.capitalize(), getattr(place, field), change, f"location {field}", **options)

    options = list(dict.fromkeys([*numeric, place.latitude, place.longitude]))
    control(st.selectbox, "latitude", options=options, help="Degrees north.")
    control(st.selectbox, "longitude", options=options, help="Degrees east.")
    control(
        st.slider,
        "centres",
        min_value=2,
        max_value=MOST_CENTRES,
        help="More bumps give more detail. Use ridge with many.",
    )


def _choose_coordinates(names: list[str]) -> None:
    """No columns are named like a latitude and a longitude, so none are assumed to be."""
    st.caption("It needs a latitude and a longitude.")
    if len(names) < 2:
        return
    north = display.choose("Latitude", names, "north", "Degrees north.", index=None, width="stretch")
    others = [name for name in names if name != north]
    east = display.choose("Longitude", others, "east", "Degrees east.", index=None, width="stretch")
    state.action(
        "Add the location effect",
        lambda old: old.but(location=Location(north, east)),
        disabled=not (north and east),
    )
