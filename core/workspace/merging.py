"""Brings together what the store holds and what was done here since the two last agreed."""

from dataclasses import replace
from typing import TypeVar

from .contents import Contents, DataSet
from .history import Step
from .looks import merged_looks

Item = TypeVar("Item")


def merged(agreed: Contents, stored: Contents, live: Contents) -> Contents:
    if stored == agreed:
        return live
    if not set(stored.unread) <= set(agreed.unread):  # what the store lacks was lost, and not removed
        agreed = Contents()
    ids = dict.fromkeys(data.id for data in (*stored.data_sets, *live.data_sets))
    newer = (_newer(agreed.find(one), stored.find(one), live.find(one)) for one in ids)
    data_sets = tuple(filter(None, newer))
    opened = {data.file.digest for data in data_sets}
    return Contents(
        data_sets,
        stored.last_opened if live.last_opened == agreed.last_opened else live.last_opened,
        merged_looks(stored.looks, live.looks),
        _kept(agreed.shares, stored.shares, live.shares),
        _kept(agreed.unread, stored.unread, live.unread),
        tuple(
            file for file in _kept(agreed.rescued, stored.rescued, live.rescued) if file.digest not in opened
        ),
        max(stored.told_of, live.told_of),
    )


def _kept(agreed: tuple[Item, ...], stored: tuple[Item, ...], live: tuple[Item, ...]) -> tuple[Item, ...]:
    """What either has, but for what one of them has deleted."""
    deleted = set(agreed) - (set(stored) & set(live))
    return tuple(item for item in dict.fromkeys((*stored, *live)) if item not in deleted)


def _newer(agreed: DataSet | None, stored: DataSet | None, live: DataSet | None) -> DataSet | None:
    if agreed in (stored, live):
        return live if stored == agreed else stored
    return _both(stored, live) if stored and live else stored or live


def _both(stored: DataSet, live: DataSet) -> DataSet:
    """What was done here becomes one more step of the stored history."""
    theirs, ours = stored.history.now.state, live.history.now.state
    if len(live.history.steps) == 1:  # it was only opened
        return stored
    names = {pin.name for pin in theirs.pins}
    state = replace(
        theirs,
        spec=ours.spec,
        kept_out=tuple(
            n for n in dict.fromkeys(theirs.kept_out + ours.kept_out) if n not in ours.spec.chosen
        ),
        pins=(*theirs.pins, *(pin for pin in ours.pins if pin.name not in names)),
    )
    return replace(stored, history=stored.history.then(Step(state, "carry on from this visit's choices")))
