"""What is kept, where and for how long, in words that are true at this moment."""

from ..settings import settings
from ..words import count, exact, names
from .work import Work
from .workspace import Workspace

_BUFFER = "While a file over 1 MB arrives, it passes through a temporary file on the server's disk."


def duration(days: float) -> str:
    amount, unit = (days, "day") if days >= 1 else (round(days * 24, 2), "hour")
    return count(int(amount), unit) if amount % 1 == 0 else f"{exact(amount)} {unit}s"


def policy(workspace: Workspace) -> str:
    if workspace.keeper.locker is None:
        return (
            f"{_why_not_kept()} Your uploads, choices, pins and delete keys are only in the server's memory, "
            f"until a few minutes after you leave or reload this page. {_BUFFER}"
        )
    limits = settings()
    return (
        f"Your uploads (up to {exact(limits.workspace_mb)} MB), choices, pins, history and delete keys are "
        f"kept in this server's store for {duration(limits.workspace_days)} after your last visit or change. "
        "Only this browser can open them: a cookie holds the key. They are not encrypted, so whoever runs "
        f"the server can read them. {_BUFFER}"
    )


def promise(workspace: Workspace) -> str:
    """One line, for before an upload."""
    if workspace.keeper.locker is None:
        return f"A reload will lose an upload, unless you save your work as a file. {_why_not_kept()}"
    return f"Kept on this server for {duration(settings().workspace_days)}, for this browser only."


def needs_saving(work: Work) -> bool:
    """Is a file the only way to keep it? The address holds the choices for a bundled data set."""
    file = work.data.file
    return work.workspace.keeper.locker is None and not (file.bundled or file.is_model)


def risk(workspace: Workspace) -> str:
    """What a reload would lose now, against the promise. Empty if nothing."""
    keeper = workspace.keeper
    if keeper.locker is None:
        return ""
    if not keeper.has_read:
        return (
            "The server's store has not answered. Earlier work may be missing, and new work is not yet kept."
        )
    if keeper.trouble and not keeper.in_step:
        return "The server's store is failing or full, so a reload may lose your uploads and latest changes."
    absent = {
        digest: file.name
        for digest, file in workspace.contents.uploads.items()
        if digest not in keeper.stored
    }
    if keeper.in_step and (
        lost := [name for digest, name in absent.items() if digest not in keeper.in_memory]
    ):
        return f"{names(lost)} was not stored in full. Upload it again, and your choices come back."
    unkept = list(absent.values())
    if unkept and keeper.in_step:
        return f"The store has no room for {names(unkept)}. A reload may lose the file, but not your choices."
    arriving = keeper.in_memory.keys() & workspace.contents.uploads.keys() - keeper.stored
    return "Your file is still being stored. A reload now may lose it." if arriving else ""


def damage(workspace: Workspace) -> str:
    """Empty unless there is news of a state that could not be read."""
    contents = workspace.contents
    if len(contents.unread) <= contents.told_of:
        return ""
    said = "Some of your earlier choices could not be read. They are set aside, and nothing was deleted."
    if contents.rescued:
        said += f" Open {names(file.name for file in contents.rescued)} again from the Data list."
    return said + " Your shares are on the Share page." * bool(contents.shares)


def loss(workspace: Workspace) -> str:
    """Explain why the upload that an address names is not here."""
    if workspace.keeper.locker is None:
        return f"Your upload was lost when this page was loaded again. {_why_not_kept()} Upload it again."
    return (
        "This address is for an upload that is not here: it was made in another browser, or was removed, or "
        f"was not used for {duration(settings().workspace_days)}. To pass one on, use the Share page."
    )


def _why_not_kept() -> str:
    if settings().workspace_days == 0:
        return "This server keeps no work between visits."
    return "Cookies do not reach this server, so it cannot know your browser again."
