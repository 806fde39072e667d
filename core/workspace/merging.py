"""Brings together what the store holds and what was done here since the two last agreed."""

from dataclasses import replace

from .contents import Contents, DataSet
from .history import Step
from .looks import merged_looks


def merged(agreed: Contents, stored: Contents, live: Contents) -> Contents:
    if stored == agreed:
        return live
    ids = dict.fromkeys(data.id for data in (*stored.data_sets, *live.data_sets))
    data_sets = (_newer(agreed.find(one), stored.find(one), live.find(one)) for one in ids)
    deleted = set(agreed.shares) - (set(stored.shares) & set(live.shares))
    return Contents(
        tuple(filter(None, data_sets)),
        stored.last_opened if live.last_opened == agreed.last_opened else live.last_opened,
        merged_looks(stored.looks, live.looks),
        tuple(own for own in dict.fromkeys((*stored.shares, *live.shares)) if own not in deleted),
    )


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
