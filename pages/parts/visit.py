"""What belongs to one open tab. The work itself is in the workspace, which outlives it."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from core.data.table import Source
from core.notes import InputError, first_problem
from core.spec import Reading
from core.storage import saved
from core.storage.choices_file import is_choices
from core.workspace import keeping, opening
from core.workspace.carrying import Carrying, carrying_from
from core.workspace.contents import Contents
from core.workspace.history import History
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
    offer: tuple[str, Callable[[], object]] | None = None  # a button's label, and what it does


@dataclass(frozen=True)
class Plan:
    """Something that cannot be undone, waiting for a second click."""

    words: str
    consequence: str
    act: Callable[[], object]


@dataclass
class Tabs:
    labels: tuple[str, ...] = ()
    default: str | None = None
    open: str | None = None


@dataclass
class Visit:
    work: Work
    message: Message | None = None
    confirming: Plan | None = None
    carrying: Carrying | None = None  # choices that wait for an answer about their columns
    further: Source | None = None  # a file that is about to be added or joined
    page: str = ""
    uploads_taken: int = 0
    shown_target: int = 0  # of several, the one that this run of the page is about
    tabs: dict[str, Tabs] = field(default_factory=dict)
    heard_from: str = ""  # the widget whose change started this run
    # By widget: the value that this run replaced, and until when the browser may still send it.
    overwritten: dict[str, tuple[object, float]] = field(default_factory=dict)
    cancelled: bool = False
    cross_checked: Hashable = None  # the last analysis whose verdict was shown
    addressed: Contents | None = None  # as they were when the address was last written
    downloads: dict[str, Callable[[], bytes | str]] = field(default_factory=dict)  # as they were last drawn
    at_rest: threading.Event = field(default_factory=threading.Event)  # no run is under way
    _drawn: History | None = None  # as the page in the browser shows it
    # A click starts a new run at once, while the last one may still be reading an upload.
    _acting: threading.RLock = field(default_factory=threading.RLock)

    @property
    def workspace(self) -> Workspace:
        return self.work.workspace

    def open(self, data_id: str) -> None:
        self.work, self.carrying, self.further = opening.open_by_id(self.workspace, data_id), None, None

    def carry(self, carrying: Carrying) -> None:
        """Apply the choices at once, unless a column must be asked about."""
        self.carrying = carrying if carrying.questions(self.work) else None
        if self.carrying is None:
            carrying.apply(self.work, {})

    def ask(self, question: Plan) -> None:
        self.confirming = question

    def begin_run(self) -> None:
        self.at_rest.clear()
        with self._acting:
            self._catch_up()
            self.shown_target = 0

    def turn_to(self, page: str) -> None:
        """A message is about the page on which it was given."""
        if self.page not in ("", page):
            self.attempt(lambda: None)
        self.page = page

    def attempt(self, action: Callable[[], object]) -> None:
        """A change that is refused leaves everything as it was, and says why."""
        self.at_rest.clear()
        with self._acting:
            self.message = self.confirming = None
            try:
                action()
            except InputError as error:
                self.message = Message(str(error))
            except ValidationError as error:
                self.message = Message(f"That choice is not allowed ({first_problem(error)}).")
            if self.workspace.refused and not (self.message and self.message.reading):
                self.workspace.refused = None
                self.workspace.release()

    def attempt_as_drawn(self, action: Callable[[], object]) -> None:
        """Attempt an action that means what it does only on the page as the user sees it."""

        def if_current() -> None:
            if self.work.data.history != self._drawn:
                raise InputError(
                    "This data set was changed in another tab. It is shown as it is now: try again."
                )
            action()
            self._catch_up()

        self.attempt(if_current)

    def _catch_up(self) -> None:
        if self.workspace.contents.find(self.work.id) is None:  # this tab or another has removed it
            self.work = opening.open_last(self.workspace)
        self._drawn = self.work.data.history

    def take_upload(self, source: Source, reading: Reading) -> None:
        if is_choices(source.content):
            self.carry(carrying_from(self.work, source))
            return
        self.carrying = self.further = None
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


def arrive(key: str | None, query: Mapping[str, str], was_open: bool) -> Visit:
    workspace = workspace_for(key)
    keeper = workspace.keeper
    needs_store = "upload" in query and workspace.contents.find(query["upload"]) is None
    has_read = keeper.wait(
        lambda: keeper.has_read, PATIENCE if needs_store or query.keys() & {"share", "own"} else GLANCE
    )
    if needs_store and not has_read:
        raise InputError(
            "This server's store does not answer, so your upload cannot be fetched. Reload to try again."
        )
    if not was_open and (work := opening.resumed(workspace, query)):
        return Visit(work, _behind(workspace, query) if opening.is_behind(work, query) else None)
    try:
        return Visit((opening.reconnect if was_open else opening.open_address)(workspace, query))
    except opening.UploadNotHereError:
        return Visit(opening.open_last(workspace), Message(keeping.loss(workspace), "warning"))


def _behind(workspace: Workspace, query: Mapping[str, str]) -> Message:
    said = "You have gone on since this address was made, perhaps in another tab. This is your latest work."
    back = partial(opening.open_address, workspace, dict(query))
    return Message(said, "warning", offer=("Go back to the address's choices", back))
