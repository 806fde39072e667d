"""What differs between two editions of an analysis: the data, the scores and the coefficients."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.combined.matching import same_rows
from ..data.table import Table
from ..models.families.registry import outcome_of
from ..results.analysis import Analysis
from ..results.predict.new_rows import conformed
from ..results.summary.headline import shown
from ..words import count, listed, quoted
from .editions import Names, was_trained_on


def data_changes(old: Table, new: Table, names_now: Names) -> list[str]:
    """The tables are as they were read."""
    shared = {now: name for name, now in names_now.items() if name in old.columns and now in new.columns}
    ours, theirs = same_rows(new, old, shared)
    gone = int((~np.isin(theirs, ours)).sum())
    said = [
        f"There are {count(len(new), 'row')}, and there were {len(old):,}. "
        f"{int((ours < 0).sum()):,} are new or changed, and {gone:,} of the old ones are gone or changed."
    ]
    lists = {
        "New columns": [quoted(name) for name in new.columns if name not in shared],
        "Columns that are gone": [quoted(name) for name in old.columns if name not in shared.values()],
        "Renamed": [f"{quoted(name)} to {quoted(now)}" for now, name in shared.items() if name != now],
        "Read as another kind": [
            f"{quoted(now)} ({old[name].kind}, now {new[now].kind})"
            for now, name in shared.items()
            if old[name].kind != new[now].kind
        ],
    }
    for now, name in shared.items():
        if old[name].kind == new[now].kind != "identifier":
            before, after = set(old[name].levels or ()), set(new[now].levels or ())
            lists[f"New levels of {quoted(now)}"] = list(map(quoted, sorted(after - before)))
            lists[f"Levels of {quoted(now)} that are gone"] = list(map(quoted, sorted(before - after)))
    return said + [f"{what}: {listed(items)}." for what, items in lists.items() if items]


def score_changes(old: Analysis, new: Analysis, names_now: Names) -> tuple[pd.DataFrame, int]:
    """Score both models on the new validation rows that the old one did not learn from. Also count those."""
    rows = new.rows("validation")
    rows = rows[~was_trained_on(old, new.table, names_now)[rows]]
    is_same_question = (
        names_now.get(old.spec.target, old.spec.target) == new.spec.target and old.classes == new.classes
    )
    if not len(rows) or not is_same_question:
        return pd.DataFrame(), 0
    as_before = Table(
        {
            name: replace(new.table[now], name=name)
            for name, now in names_now.items()
            if now in new.table.columns
        }
    )
    outcome, truth, found = outcome_of(new.spec), new.problem.truth(rows), {}
    for title, model, table in (
        ("Old", old.model, conformed(as_before, old.inputs)),
        ("New", new.model, new.table),
    ):
        metrics = outcome.measure(truth, model.decision_function(table, rows), model.link, new.spec)
        found[f"{title} model"] = [shown(card.key, metrics[card.key], new.unit) for card in outcome.cards]
    return pd.DataFrame({"Score": [card.title for card in outcome.cards], **found}), len(rows)


def coefficient_changes(old: Analysis, new: Analysis, names_now: Names) -> pd.DataFrame:
    """A renamed feature's terms are paired by their place in it, where it has as many as before."""
    new_terms = {encoder.name: encoder.terms for encoder in new.inference.reporting.encoding.encoders}
    labels = {
        before.name: after.name
        for encoder in old.inference.reporting.encoding.encoders
        if names_now.get(encoder.name, encoder.name) != encoder.name
        and len(now := new_terms.get(names_now[encoder.name], ())) == len(encoder.terms)
        for before, after in zip(encoder.terms, now, strict=True)
    }
    sides = []
    for title, terms in (("Old", old.terms.replace({"term": labels})), ("New", new.terms)):
        label = terms["class"] + ": " + terms["term"] if "class" in terms else terms["term"]
        side = terms.set_index(label)[["estimate", "std_error"]].set_axis(
            [title, f"{title} std. error"], axis=1
        )
        sides.append(side[~side.index.duplicated()])
    return pd.concat(sides, axis=1).dropna(axis=1, how="all").rename_axis("Term").reset_index()
