"""The analysis, on every page: the data, the target, the features and the split."""

from contextlib import suppress
from functools import partial

import streamlit as st

from core.data.table import Table
from core.design.split import PARTS, splitting_columns
from core.distributed.whole import PartOfWhole
from core.notes import InputError
from core.spec import MOST_SEED, Spec, Split, SplitMethod
from core.words import count

from . import data_controls, state, targets
from .display import drawer, literal

_METHODS: dict[SplitMethod, str] = {
    "random": "At random",
    "time": "By time: earliest rows train",
    "group": "By group: a group stays together",
    "column": "As a column says",
    "hash": "By a hash: equal rows stay together",
}
_NEEDS = {
    "time": "It needs dates, or numbers such as years. Make a column a date on the Data page.",
    "column": "It needs one that holds train, validation or test.",
}


def draw() -> None:
    data_controls.draw()
    try:
        table = state.work().typed_table()
    except InputError:
        return  # the file is not at hand, and the page says why
    _columns(table)
    if not state.spec().forecast:
        _split(table)


def _columns(table: Table) -> None:
    spec = state.spec()
    targets.first("target", help="The column to predict.")
    if spec.also:
        targets.further("also")
    state.bind(
        st.multiselect,
        "Features",
        list(spec.chosen),
        Spec.with_features,
        "features",
        options=[name for name in table.columns if name not in spec.targets or name in spec.chosen],
        wrap=True,
        help="The columns to predict it from.",
    )


def _with_shares(spec: Spec, ends: tuple[int, int] | int) -> Spec:
    """With one handle, validation and test share the rest."""
    first, second = (ends, 100 - (100 - ends) // 10 * 5) if isinstance(ends, int) else ends
    train = max(first, 5)
    return spec.with_split(train=train, validation=max(second, train) - train, test=100 - max(second, train))


def _with_method(table: Table, spec: Spec, method: SplitMethod) -> Spec:
    columns = _split_columns(table, spec, method)
    if method not in ("random", "hash") and not columns:
        raise InputError(f"No column suits that split. {_NEEDS.get(method, '')}")
    return _by_column(spec.with_split(method=method, column=columns[0] if columns else spec.subject or None))


def _by_column(spec: Spec) -> Spec:
    """A column of groups or parts says nothing about rows of another group or part."""
    return spec.without(str(spec.split.column)) if spec.split.method in ("group", "column") else spec


def _split_columns(table: Table, spec: Spec, method: SplitMethod) -> list[str]:
    return [name for name in splitting_columns(table, method) if name != spec.target]


def _split(table: Table) -> None:
    split = state.spec().split
    is_whole = split.train == 100  # two handles at the very end could not be pulled apart
    state.bind(
        st.slider,
        "Split",
        100 if is_whole else (split.train, split.train + split.validation),
        _with_shares,
        "whole share" if is_whole else "shares",
        min_value=0,
        max_value=100,
        step=5,
        format="%d%%",
        disabled=split.method == "column",
        help="Drag left to hold rows out again."
        if is_whole
        else "Train is left of the first handle, validation between the two, and test on the right.",
    )
    st.caption(_split_in_words(split))
    view = partial(_seed_and_method, table)
    drawer(st.popover, "Seed and method", "split settings", view, icon=":material/casino:", width="stretch")
    rows = table.rows_in_all
    st.caption(literal(f"{count(rows, 'row')}, {count(len(table.columns), 'column')}. {table.credit}"))


def _seed_and_method(table: Table) -> None:
    spec, split = state.spec(), state.spec().split
    about = "The same seed always gives the same split."
    state.bind(
        st.number_input,
        "Seed",
        split.seed,
        lambda old, new: old.with_split(seed=new),
        "seed",
        min_value=0,
        max_value=MOST_SEED,
        help=about,
    )
    state.bind(
        st.selectbox,
        "Split the rows",
        split.method,
        lambda old, new: _with_method(table, old, new),
        "method",
        options=[method for method in _METHODS if method != "random" or not isinstance(table, PartOfWhole)],
        format_func=_METHODS.get,
        help="A random split flatters a model that will be used on later dates or on new groups.",
    )
    if split.is_by_chance and (subject := split.column or spec.subject):
        state.bind(
            st.toggle,
            literal(f"Keep each {subject} in one part"),
            bool(split.column),
            lambda old, is_on: old.with_split(column=subject if is_on else None),
            "together",
            help="Turn it off to score the model on further rows of subjects that it knows.",
        )
    elif split.column:
        options = list(dict.fromkeys([*_split_columns(table, spec, split.method), split.column]))
        state.bind(
            st.selectbox,
            "By the column",
            split.column,
            lambda old, new: _by_column(old.with_split(column=new)),
            "split column",
            options=options,
            help="Cross-validation folds follow the same column.",
        )


def _split_in_words(split: Split) -> str:
    """The shares that the rows really fell into, which ties and groups can move far from those asked for."""
    shares = [split.train, split.validation, split.test]
    with suppress(InputError):
        parts = state.work().problem().parts
        sizes = [len(parts[part]) for part in PARTS]
        shares = [round(100 * size / sum(sizes)) for size in sizes]
    return f":blue[train {shares[0]}%] · :orange[validation {shares[1]}%] · :green[test {shares[2]}%]"
