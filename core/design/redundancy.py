"""Of terms that say the same, the later gives way. So the order of the features can decide what is shown."""

from collections.abc import Mapping

from .encoders import Category, Encoder, Quantity
from .encoding import Encoding


def categories_first(encoding: Encoding, redundant: Mapping[int, tuple[int, ...]]) -> Encoding | None:
    """Another order, if a level gave way to a feature that its category determines.

    A trait that is fixed within each person would otherwise pass for the effect of one person's dummy.
    """
    encoders = encoding.encoders
    owner = {int(term): at for at, group in enumerate(encoding.groups) for term in group}
    pairs = {(owner[lost], owner[part]) for lost, parts in redundant.items() for part in parts}
    yielding = {feature for category, feature in pairs if _is_finer(encoders[category], encoders[feature])}
    if not yielding:
        return None
    last = max(category for category, feature in pairs if _is_finer(encoders[category], encoders[feature]))
    order = sorted(
        range(len(encoders)),
        key=lambda at: (last, 1, -_levels(encoders[at])) if at in yielding else (at, 0, 0),
    )
    return Encoding(tuple(encoders[at] for at in order))


def _is_finer(category: Encoder, feature: Encoder) -> bool:
    return isinstance(feature, Quantity | Category) and _levels(category) > _levels(feature)


def _levels(encoder: Encoder) -> int:
    return len(encoder.labels) if isinstance(encoder, Category) else 0
