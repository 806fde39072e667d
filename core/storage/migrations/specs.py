"""From the plain data of a Spec in any format to today's Spec. What was decided then stays decided."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from ...data.catalog import load
from ...data.reader import read_with_cells
from ...data.table import Source
from ...design.learning import learn_place, positions
from ...design.problem import cache_key, prepare_problem, resolve_defaults
from ...models.families.registry import without_idle
from ...notes import InputError
from ...spec import Location, Spec
from .first_reader import as_first_read

VERSION = 4
Fields = dict[str, Any]


class Upgrade:
    """Upgrades the Specs of one data set. `source` gives its file, if an old rule has to be run on it."""

    def __init__(self, source: Callable[[], Source | None], is_bundled: bool) -> None:
        self._source, self._is_bundled = cache(source), is_bundled
        # A workspace has up to a hundred Specs, most of which differ only in features or models.
        self._read, self._centres = lru_cache(4)(read_with_cells), cache(_first_centres)

    def __call__(self, fields: Fields, version: int) -> Spec:
        if version == VERSION:
            return Spec.from_dict(fields)
        fields = fields | {"timeline": {}}  # until version 4, no errors allowed for autocorrelation
        if version == 3:
            return Spec.from_dict(fields)
        fields = _from_version_1(fields) if version == 1 else fields
        reading, location = dict(fields.get("reading", {})), fields.get("location") or {}
        first_rules = reading.pop("first_rules", False) and not self._is_bundled  # both read those alike
        spec = Spec.from_dict(_from_version_2(fields | {"reading": reading}))
        if version == 1:  # it centred every product, and kept the choices of earlier models
            spec = without_idle(spec.but(centred=spec.has_centring))
        with suppress(InputError):  # the page says why it cannot be fitted
            if first_rules and (source := self._source()):
                spec = as_first_read(spec, partial(self._read, source))
            if spec.location and location.get("method") == "scikit-learn" and (source := self._source()):
                spec = spec.but(location=self._centres(source, cache_key(spec), spec.location))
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
    is_robust = view.pop("robust", False) and _is_least_squares(fields)
    is_now_robust = fields.get("model") == "poisson" or fields.get("weights")
    if view.setdefault("errors", "classical") == "classical":
        view["errors"] = (
            "HC3" if is_robust and not fields.get("cluster") else "classical" if is_now_robust else "auto"
        )
    if any(map(fields.get, ("frequency", "cluster", "group"))) or split.get("method") in ("time", "group"):
        split |= {"divide_cases": False, "fill_parts": False, "na_is_group": True}
    location = fields.get("location") and {**fields["location"], "method": "exact"}
    return {"missing": "fill", **fields, "subject": "", "view": view, "split": split, "location": location}


def _is_least_squares(fields: Fields) -> bool:
    model = fields.get("model", "least-squares")
    return bool(
        model == "least-squares" or (model in ("ridge", "lasso", "elastic-net") and fields.get("alpha") == 0)
    )


def _first_centres(source: Source, spec: Spec, location: Location) -> Location:
    """Version 1 used scikit-learn's k-means, whose result depends on the processor."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    table = load(source, spec.reading)
    problem = prepare_problem(table, resolve_defaults(table, spec))
    rows = problem.parts.train
    points = positions(learn_place(problem.table, rows, location, len(rows)), problem.table, rows)
    how_many = min(location.centres, len(np.unique(points, axis=0)))
    with threadpool_limits(1, user_api="openmp"):  # several threads add in a varying order
        found = KMeans(how_many, init="random", n_init=1, max_iter=20, random_state=0).fit(points)
    centres = tuple(map(tuple, found.cluster_centers_.tolist()))
    return replace(location, method="given", points=centres)


def upgraded_resolved(resolved: Fields | None) -> Fields | None:
    """Upgrade what a saved file records of its reading."""
    reading = {
        key: value for key, value in (resolved or {}).get("reading", {}).items() if key != "first_rules"
    }
    return resolved and resolved | {"reading": reading}


def has_predictor(document: Fields) -> bool:
    return bool(document["version"] > 1 and not document["spec"].get("forecast"))
