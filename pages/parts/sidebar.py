"""The analysis, on every page: the data, the target, the features and the split."""

from dataclasses import replace
from functools import partial

import streamlit as st

from core.data.catalog import catalog
from core.data.split import splitting_columns
from core.data.table import Table
from core.notes import InputError
from core.search.proposal import with_target
from core.settings import settings
from core.spec import MOST_SEED, Spec, Split, SplitMethod
from core.words import count

from . import reading, state
from .display import drawer, literal
from .visit import open_bundled

UPLOAD = "(upload)"
_METHODS: dict[SplitMethod, str] = {
    "random": "At random",
    "time": "By time: earliest rows train",
    "group": "By group: a group stays together",
    "column": "As a column says",
}


def draw() -> None:
    _data()
    table = state.work().typed_table()
    _columns(table)
    _split(table)


def refusal() -> None:
    refused = state.visit().refusal
    if refused is None:
        return
    st.error(literal(refused.message), icon=":material/error:", title="Nothing was changed")
    if source := refused.source:
        retry = partial(state.visit().take_upload, source)
        view = partial(reading.controls, refused.reading, None, retry, "refused")
        drawer(st.expander, "Read the file another way", "retry", view)


def _data() -> None:
    visit = state.visit()
    titles = {name: dataset.title for name, dataset in catalog().datasets.items()}
    if visit.upload:
        titles[UPLOAD] = visit.upload.source.name

    def switch(name: str) -> None:
        visit.switch_to(visit.upload if name == UPLOAD and visit.upload else open_bundled(name))

    about = "A bundled data set, or the file that you uploaded."
    current = visit.work.source.bundled or UPLOAD
    # The key changes with the upload, because a browser keeps showing an option's old label.
    key = f"data {visit.uploads_taken}"
    state.mirror(
        st.selectbox, "Data", current, switch, key, options=list(titles), format_func=titles.get, help=about
    )
    st.file_uploader(
        "Or upload your own",
        key=state.upload_key(),
        on_change=state.take_upload,
        max_upload_size=max(1, round(settings().max_upload_mb)),
        help="CSV or other text, Excel, .ods, Parquet, a zip or gzip of one, or a saved .fitboard file. "
        "It stays in memory, private to you, unless you share it.",
    )


def _columns(table: Table) -> None:
    spec = state.spec()
    state.bind(
        st.selectbox,
        "Target",
        spec.target,
        lambda old, new: with_target(state.work().table(), old, new),
        "target",
        options=list(table.columns),
        help="The column to predict.",
    )
    state.bind(
        st.multiselect,
        "Features",
        list(spec.chosen),
        Spec.with_features,
        "features",
        options=[name for name in table.columns if name != spec.target or name in spec.chosen],
        wrap=True,
        help="The columns to predict it from.",
    )


def _with_split(spec: Spec, **changes: object) -> Spec:
    return spec.but(split=replace(spec.split, **changes))  # type: ignore[arg-type]


def _with_shares(spec: Spec, ends: tuple[int, int]) -> Spec:
    train = max(ends[0], 5)
    return _with_split(
        spec, train=train, validation=max(ends[1], train) - train, test=100 - max(ends[1], train)
    )


def _with_method(table: Table, spec: Spec, method: SplitMethod) -> Spec:
    columns = _split_columns(table, spec, method)
    if method != "random" and not columns:
        raise InputError(
            "No column suits that split."
            + (" It needs one that holds train, validation or test." if method == "column" else "")
        )
    return _by_column(_with_split(spec, method=method, column=columns[0] if columns else None))


def _by_column(spec: Spec) -> Spec:
    """A column of groups or parts says nothing about rows of another group or part."""
    return spec.without(spec.split.column) if spec.split.column and spec.split.method != "time" else spec


def _split_columns(table: Table, spec: Spec, method: SplitMethod) -> list[str]:
    return [name for name in splitting_columns(table, method) if name != spec.target]


def _split(table: Table) -> None:
    split = state.spec().split
    state.bind(
        st.slider,
        "Split",
        (split.train, split.train + split.validation),
        _with_shares,
        "shares",
        min_value=0,
        max_value=100,
        step=5,
        format="%d%%",
        disabled=split.method == "column",
        help="Train is left of the first handle, validation between the two, and test on the right.",
    )
    st.caption(_shares_in_words(split))
    view = partial(_seed_and_method, table)
    drawer(st.popover, "Seed and method", "split settings", view, icon=":material/casino:", width="stretch")
    st.caption(literal(f"{count(len(table), 'row')}, {count(len(table.columns), 'column')}. {table.credit}"))


def _seed_and_method(table: Table) -> None:
    spec, split = state.spec(), state.spec().split
    about = "The same seed always gives the same split."
    state.bind(
        st.number_input,
        "Seed",
        split.seed,
        lambda old, new: _with_split(old, seed=new),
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
        options=list(_METHODS),
        format_func=_METHODS.get,
        help="A random split flatters a model that will be used on later dates or on new groups.",
    )
    if split.column:
        options = list(dict.fromkeys([*_split_columns(table, spec, split.method), split.column]))
        state.bind(
            st.selectbox,
            "By the column",
            split.column,
            lambda old, new: _by_column(_with_split(old, column=new)),
            "split column",
            options=options,
            help="Cross-validation folds follow the same column.",
        )


def _shares_in_words(split: Split) -> str:
    if split.method == "column":
        return "Each row's part is given by a column."
    return (
        f":blue[train {split.train}%] · :orange[validation {split.validation}%] · :green[test {split.test}%]"
    )
