"""What belongs to one open tab. The work itself is in the workspace, which outlives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from core.data.table import Source
from core.notes import InputError
from core.share import saved
from core.spec import Reading
from core.workspace import keeping, opening
from core.workspace.work import Work
from core.workspace.workspace import Workspace, workspace_for

# Seconds to wait for the store: briefly where there is something else to show, longer where there is not.
GLANCE, PATIENCE = 1.0, 15.0


@dataclass(frozen=True)
class Message:
    """What the last action has to say. With a `reading`, a file was refused, and can be read another way."""

    text: str
    kind: str = "refusal"
    reading: Reading | None = None


@dataclass
class Tabs:
    labels: tuple[str, ...] = ()
    default: str | None = None
    open: str | None = None


@dataclass
class Visit:
    work: Work
    message: Message | None = None
    page: str = ""
    uploads_taken: int = 0
    tabs: dict[str, Tabs] = field(default_factory=dict)
    heard_from: str = ""  # the widget whose change started this run
    cancelled: bool = False

    @property
    def workspace(self) -> Workspace:
        return self.work.workspace

    def open(self, data_id: str) -> None:
        self.work = opening.open_by_id(self.workspace, data_id)

    def keep_up(self) -> None:
        """This tab or another may have removed the data set."""
        if self.workspace.contents.find(self.work.id) is None:
            self.work = opening.open_last(self.workspace)

    def take_upload(self, source: Source, reading: Reading) -> None:
        try:
            self.work = opening.open_upload(self.workspace, source, reading)
        except InputError as error:
            self.message = Message(f"{source.name}: {error}")
            if source.content.strip() and not saved.is_saved(source):
                self.workspace.refused = self.workspace.hold(source)
                self.message = Message(self.message.text, reading=reading)

    def forget(self) -> None:
        confirmed = self.workspace.forget(PATIENCE)
        self.message = (
            Message("Your uploads, choices, pins and history are deleted from this server.", "success")
            if confirmed
            else Message(
                "Your work is gone from memory, but the store did not confirm it. Try again later.", "warning"
            )
        )


def arrive(key: str | None, query: Mapping[str, str]) -> Visit:
    workspace = workspace_for(key)
    keeper = workspace.keeper
    needs_store = "upload" in query and workspace.contents.find(query["upload"]) is None
    has_read = keeper.wait(lambda: keeper.has_read, PATIENCE if needs_store or "share" in query else GLANCE)
    if needs_store and not has_read:
        raise InputError(
            "This server's store does not answer, so your upload cannot be fetched. Reload to try again."
        )
    try:
        return Visit(opening.open_address(workspace, query))
    except opening.UploadNotHereError:
        return Visit(opening.open_last(workspace), Message(keeping.loss(workspace), "warning"))
