"""A visitor's own shares. Their delete keys belong to the workspace, so they outlive the page."""

import time
from contextlib import suppress
from dataclasses import replace

from ..storage import store
from ..storage.model_file import save_model
from .contents import Contents, Holds, OwnShare
from .pins import Pin
from .work import Work
from .workspace import Workspace


def share(work: Work, visitor: str, holds: Holds = "analysis") -> None:
    if share_of(work, holds):
        return
    if holds == "analysis":
        content = work.saved()
    else:
        content = save_model(work.model_alone(refit=holds == "refitted model"))
    made = OwnShare(store.put(content, visitor), work.data.file, work.spec, holds, _pins(work, holds))
    work.workspace.keeper.update(lambda old: replace(old, shares=(*old.shares, made)))
    if holds == "analysis":
        work.amend(share_id=made.share.id)


def live_shares(workspace: Workspace) -> list[OwnShare]:
    """The newest first."""
    return [share for share in reversed(workspace.contents.shares) if share.share.expires > time.time()]


def share_of(work: Work, holds: Holds = "analysis") -> OwnShare | None:
    """The share that holds exactly what is on screen."""
    now, shares = (work.data.file, work.spec, holds, _pins(work, holds)), live_shares(work.workspace)
    return next((share for share in shares if (share.file, share.spec, share.holds, share.pins) == now), None)


def _pins(work: Work, holds: Holds) -> tuple[Pin, ...]:
    return work.state.pins if holds == "analysis" else ()


def delete(workspace: Workspace, delete_key: str) -> None:
    """The key is let go only once the store has answered that the share is gone."""
    share_id = store.id_for(delete_key)
    is_own = any(shared.share.id == share_id for shared in workspace.contents.shares)
    with suppress(*[store.NoSuchShareError] * is_own):
        store.delete(delete_key)
    workspace.keeper.update(lambda old: _without(old, share_id))


def _without(contents: Contents, share_id: str) -> Contents:
    for data in contents.data_sets:
        if data.share_id == share_id:
            contents = contents.with_data_set(replace(data, share_id=None))
    return replace(
        contents, shares=tuple(shared for shared in contents.shares if shared.share.id != share_id)
    )
