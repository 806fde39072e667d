"""From the plain data of a Spec in any format to today's Spec. What was decided then stays decided."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...data.catalog import load
from ...data.table import Source, Table
from ...design.learning import learn_place, positions
from ...design.problem import prepare_problem, resolve_defaults
from ...models.families.registry import takes, without_idle
from ...notes import InputError
from ...spec import Spec
from .first_reader import as_first_read

VERSION = 3
Fields = dict[str, Any]


def upgraded(fields: Fields, version: int, source: Callable[[], Source | None], is_bundled: bool) -> Spec:
    """`source` gives the data, and is called only where an old rule has to be run on it."""
    if version == VERSION:
        return Spec.from_dict(fields)
    fields = _from_version_1(fields) if version == 1 else fields
    reading, location = dict(fields.get("reading", {})), fields.get("location") or {}
    first_rules = reading.pop("first_rules", False) and not is_bundled  # both readers read those alike
    spec = Spec.from_dict(_from_version_2(fields | {"reading": reading}))
    if version == 1:  # it centred every product, and kept the choices of earlier models
        spec = without_idle(spec.but(centred=spec.has_centring))
    elif not takes(spec, "errors") and spec.view.errors == "HC3":
        spec = spec.with_view(errors="auto")
    with suppress(InputError):  # the page says why it cannot be fitted
        if first_rules and (data := source()):
            spec = as_first_read(spec, data)
        if location.get("method") == "scikit-learn" and (data := source()):
            spec = _with_first_centres(spec, load(data, spec.reading))
    return spec


def _from_version_1(fields: Fields) -> Fields:
    return fields | {
        "exact_quantiles": True,
        "reading": {**fields.get("reading", {}), "first_rules": True},
        "location": fields.get("location") and {**fields["location"], "method": "scikit-learn"},
        "view": {**fields.get("view", {}), "widen_for_gaps": False},
    }


def _from_version_2(fields: Fields) -> Fields:
    """Version 2 filled gaps, took every row as independent, and had classical errors unless told.

    An old rule is written down only where today's would give another result.
    """
    view, split = dict(fields.get("view", {})), dict(fields.get("split", {}))
    is_robust = view.pop("robust", False)
    is_now_robust = fields.get("model") == "poisson" or fields.get("weights")
    if view.setdefault("errors", "classical") == "classical":
        view["errors"] = (
            "HC3" if is_robust and not fields.get("cluster") else "classical" if is_now_robust else "auto"
        )
    if any(map(fields.get, ("frequency", "cluster", "group"))) or split.get("method") in ("time", "group"):
        split |= {"divide_cases": False, "fill_parts": False, "na_is_group": True}
    location = fields.get("location") and {**fields["location"], "method": "exact"}
    return {"missing": "fill", **fields, "subject": "", "view": view, "split": split, "location": location}


def _with_first_centres(spec: Spec, table: Table) -> Spec:
    """Version 1 used scikit-learn's k-means, whose result depends on the processor."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    assert spec.location is not None
    problem = prepare_problem(table, resolve_defaults(table, spec))
    rows = problem.parts.train
    points = positions(learn_place(problem.table, rows, spec.location, len(rows)), problem.table, rows)
    how_many = min(spec.location.centres, len(np.unique(points, axis=0)))
    with threadpool_limits(1, user_api="openmp"):  # several threads add in a varying order
        found = KMeans(how_many, init="random", n_init=1, max_iter=20, random_state=0).fit(points)
    centres = tuple(map(tuple, found.cluster_centers_.tolist()))
    return spec.but(location=replace(spec.location, method="given", points=centres))


def upgraded_resolved(resolved: Fields | None) -> Fields | None:
    """Upgrade what a saved file records of its reading."""
    reading = {
        key: value for key, value in (resolved or {}).get("reading", {}).items() if key != "first_rules"
    }
    return resolved and resolved | {"reading": reading}


def has_predictor(document: Fields) -> bool:
    return bool(document["version"] > 1)
