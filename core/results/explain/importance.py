"""A model as pictures need it: how much each feature matters, and each curve, surface and map."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, sample_of
from ...data.table import Table
from ...design.encoders import Place
from ...design.encoding import Encoding
from ...spec import Spec
from ..analysis import Analysis
from ..predict.model import Model

MOST_ROWS = 3000


@dataclass(frozen=True, eq=False)
class Picture:
    """A feature, a pair, or all that depends on the position alone.

    `members` are among the model's encoders.
    """

    name: str
    columns: tuple[str, ...]
    members: tuple[int, ...]
    terms: Ints
    is_map: bool = False

    def dropped_from(self, spec: Spec) -> Spec:
        if self.is_map or len(self.columns) == 1:
            return spec.without(*self.columns)
        products, surfaces = (
            tuple(pair for pair in pairs if pair != self.columns) for pairs in (spec.products, spec.surfaces)
        )
        return spec.but(products=products, surfaces=surfaces)


def pictures_of(model: Model) -> list[Picture]:
    encoders, groups = model.encoding.encoders, model.encoding.groups
    place = next((encoder for encoder in encoders if isinstance(encoder, Place)), None)
    mapped = tuple(
        at for at, encoder in enumerate(encoders) if place and set(encoder.columns) <= set(place.columns)
    )
    found = [
        Picture(encoder.name, encoder.columns, (at,), groups[at])
        for at, encoder in enumerate(encoders)
        if at not in mapped
    ]
    if place:
        found.append(
            Picture(place.name, place.columns, mapped, np.concatenate([groups[at] for at in mapped]), True)
        )
    return found


def by_importance(model: Model, table: Table, rows: Ints) -> list[tuple[Picture, float]]:
    """Each with the SD, over these rows, of what it adds to the score. Largest first."""
    X = model.encoding.matrix(table, rows[sample_of(len(rows), MOST_ROWS)])
    coefficients = _class_weights(model)
    sizes = [
        (picture, float(np.sqrt((X[:, picture.terms] @ coefficients[picture.terms]).var(axis=0).mean())))
        for picture in pictures_of(model)
    ]
    return sorted(sizes, key=lambda pair: -pair[1])


def ranked_pictures(analysis: Analysis) -> list[tuple[Picture, float]]:
    return by_importance(analysis.model, analysis.table, analysis.rows("train"))


def features_by_importance(model: Model, table: Table, rows: Ints) -> list[str]:
    """A feature is credited with half of each pair that it is in."""
    shares: defaultdict[str, float] = defaultdict(float)
    for picture, size in by_importance(model, table, rows):
        for name in picture.columns:
            shares[name] += size**2 / len(picture.columns)
    return sorted(shares, key=lambda name: -shares[name])


def _class_weights(model: Model) -> Floats:
    """(terms, scores). Of three or more classes, each one's weights less their mean over the classes."""
    coefficients = np.nan_to_num(model.fit.coefficients)
    if coefficients.ndim == 1:
        return coefficients[:, None]
    every = model.link.completed(coefficients)
    return np.asarray(every - every.mean(axis=1, keepdims=True))


def effect_at(
    analysis: Analysis, picture: Picture, values: Mapping[str, Floats], focus: int
) -> tuple[Floats, Floats]:
    """What it adds to the score at these values, beyond its average; and the standard error of one
    encoder's.
    """
    model, columns = analysis.model, [analysis.table[name] for name in picture.columns]
    given = (
        replace(column, values=values[column.name].astype(column.values.dtype), odd=None)
        for column in columns
    )
    table = Table({column.name: column for column in given})
    k = focus if model.fit.coefficients.ndim == 2 else 0
    X = Encoding(tuple(model.encoding.encoders[at] for at in picture.members)).matrix(
        table, np.arange(len(table))
    )
    X -= analysis.inference.spread.mean[picture.terms]
    effect = X @ _class_weights(model)[picture.terms, k]
    if model.fit.smoothed is None or len(picture.members) > 1:
        return effect, np.full(len(X), np.nan)
    covariance = model.fit.smoothed.covariances[k][np.ix_(picture.terms, picture.terms)]
    return effect, np.sqrt(np.maximum(((X @ covariance) * X).sum(axis=1), 0))


def importance_table(analysis: Analysis) -> pd.DataFrame:
    return pd.DataFrame(
        [(picture.name, size) for picture, size in ranked_pictures(analysis)],
        columns=["Feature", f"SD of its effect ({link_unit(analysis)})"],
    )


def link_unit(analysis: Analysis) -> str:
    return analysis.model.link.scale or analysis.unit or analysis.spec.target
