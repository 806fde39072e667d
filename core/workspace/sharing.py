"""A visitor's own shares. Their delete keys belong to the workspace, so they outlive the page."""

import time
from contextlib import suppress
from dataclasses import replace

from ..share import saved, store
from .contents import Contents, OwnShare
from .work import Work
from .workspace import Workspace


def share(work: Work, visitor: str) -> None:
    if share_of(work):
        return
    analysis = work.analysis()
    made = OwnShare(store.put(saved.save(work.source(), analysis), visitor), work.data.file, work.spec)
    work.workspace.keeper.update(lambda old: replace(old, shares=(*old.shares, made)))
    work.amend(share_id=made.share.id)


def live_shares(workspace: Workspace) -> list[OwnShare]:
    """The newest first."""
    return [own for own in reversed(workspace.contents.shares) if own.share.expires > time.time()]


def share_of(work: Work) -> OwnShare | None:
    """The share that holds exactly what is on screen."""
    now = (work.data.file, work.spec)
    return next((own for own in live_shares(work.workspace) if (own.file, own.spec) == now), None)


def delete(workspace: Workspace, delete_key: str) -> None:
    """The key is let go only once the store has answered that the share is gone."""
    share_id = store.id_for(delete_key)
    is_own = any(own.share.id == share_id for own in workspace.contents.shares)
    with suppress(*[store.NoSuchShareError] * is_own):
        store.delete(delete_key)
    workspace.keeper.update(lambda old: _without(old, share_id))


def _without(contents: Contents, share_id: str) -> Contents:
    for data in contents.data_sets:
        if data.share_id == share_id:
            contents = contents.with_data_set(replace(data, share_id=None))
    return replace(contents, shares=tuple(own for own in contents.shares if own.share.id != share_id))
