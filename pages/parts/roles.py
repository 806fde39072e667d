"""Choosing a column to weigh or group the rows by."""

from typing import Any

import streamlit as st

from core.design.roles import NOUNS, columns_for
from core.models.families.errors import clustered_by
from core.models.families.registry import family_of
from core.spec import Role, Spec

from . import state

_ABOUT: dict[Role, str] = {
    "weights": "How precise each row is: a weight of 2 means half the variance.",
    "frequency": "How many cases each row stands for.",
    "exposure": (
        "The time or size that each value is over, such as years insured. The model is then of the rate."
    ),
    "group": "The column that names each row's person, school or site.",
    "cluster": "Rows of one cluster may have errors that go together.",
}


def choose(role: Role, **options: Any) -> None:
    def change(old: Spec, column: str | None) -> Spec:
        if role != "cluster":
            return old.but(**{role: column})
        unclustered = old.with_errors("auto")
        if column is None and clustered_by(unclustered):
            return old.with_errors(family_of(old).default_errors(old) or "classical")
        is_kept = column and column != old.second_cluster
        return unclustered.but(cluster=column, second_cluster=old.second_cluster if is_kept else None)

    spec = state.spec()
    current = clustered_by(spec) if role == "cluster" else spec.roles.get(role)
    state.bind(
        st.selectbox,
        NOUNS[role].capitalize(),
        current,
        change,
        role,
        options=list(
            dict.fromkeys([*columns_for(role, state.work().typed_table(), spec), *filter(None, [current])])
        ),
        index=None,
        placeholder="none",
        help=_ABOUT[role],
        **options,
    )
