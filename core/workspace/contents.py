"""What a workspace holds, as plain frozen data, and the form in which it is stored."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from ..data.table import Source
from ..notes import Note
from ..results.explain.case import Entry
from ..results.predict.form import Typed
from ..spec import Reading, Spec
from ..storage.migrations.workspaces import WORKSPACE_VERSION, upgraded_workspace
from ..storage.model_file import is_model
from ..storage.store import Share
from .history import History, State
from .looks import Looks
from .pins import Pin

Uploads = Callable[[str], bytes | None]  # by digest
Holds = Literal["analysis", "model", "refitted model"]


@dataclass(frozen=True)
class File:
    """A `Source` without its bytes, which may be in memory or only in the store."""

    name: str
    digest: str
    size: int
    bundled: str | None = None
    is_model: bool = False  # alone, with no rows

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(source.name, source.digest, len(source.content), source.bundled, is_model(source.content))


@dataclass(frozen=True)
class Former:
    """The data set that this one is a later edition of. `names` has the columns that were renamed.

    Until it `is_taken_up`, it is only offered.
    """

    id: str
    names: tuple[tuple[str, str], ...] = ()
    is_taken_up: bool = True


@dataclass(frozen=True)
class DataSet:
    """An upload's `id` is random, so that an address says nothing about the file."""

    id: str
    file: File
    history: History
    share_id: str | None = None
    new_rows: File | None = None
    new_rows_reading: Reading = field(default_factory=Reading)
    drift: tuple[Spec, str] | None = None  # a saved analysis whose numbers did not come out the same
    entry: Entry = field(default_factory=Entry)  # on the Predict form
    constants: tuple[tuple[str, Typed], ...] = ()  # set for every one of the new rows
    former: Former | None = None
    dismissed: tuple[str, ...] = ()  # the messages of warnings that are no longer shown in the open

    @property
    def drift_notes(self) -> list[Note]:
        applies = self.drift and self.drift[0] == self.history.now.state.spec
        return [Note("drift", self.drift[1], warning=True)] if self.drift and applies else []


@dataclass(frozen=True)
class OwnShare:
    share: Share
    file: File
    spec: Spec
    holds: Holds = "analysis"
    pins: tuple[Pin, ...] = ()


@dataclass(frozen=True)
class Contents:
    """`unread` names the states that could not be read, and `rescued` the uploads that only those named."""

    data_sets: tuple[DataSet, ...] = ()
    last_opened: str = ""
    looks: Looks = ()
    shares: tuple[OwnShare, ...] = ()
    unread: tuple[str, ...] = ()
    rescued: tuple[File, ...] = ()
    told_of: int = 0  # how many of the unread states the visitor knows about

    def find(self, data_id: str) -> DataSet | None:
        return next((data for data in self.data_sets if data.id == data_id), None)

    def with_data_set(self, new: DataSet) -> Self:
        if self.find(new.id) is None:
            return replace(self, data_sets=(*self.data_sets, new))
        return replace(self, data_sets=tuple(new if old.id == new.id else old for old in self.data_sets))

    @property
    def uploads(self) -> dict[str, File]:
        """By digest, the oldest first."""
        files = (file for data in self.data_sets for file in (data.file, data.new_rows))
        return {file.digest: file for file in (*self.rescued, *files) if file and not file.bundled}

    @property
    def is_blank(self) -> bool:
        """Is there nothing that a new visit would not bring by itself?"""
        changed = any(
            len(data.history.steps) > 1 or data.entry != Entry() or data.dismissed for data in self.data_sets
        )
        return not (changed or self.uploads or self.looks or self.shares or self.unread)


# A step stores only the parts of its state that differ from the step before. Most steps change the Spec
# alone, and ten pins would otherwise be written a hundred times.
@dataclass(frozen=True)
class _Document:
    version: int
    contents: Contents
    changed: dict[str, list[list[str]]]


_DOCUMENT = TypeAdapter(_Document)
_NOTHING = State(Spec(target=""))


def encode(contents: Contents) -> bytes:
    changed: dict[str, list[list[str]]] = {}
    for data in contents.data_sets:
        steps, before = [], _NOTHING
        for step in data.history.steps:
            parts = {name: part for name, part in vars(step.state).items() if part is not vars(before)[name]}
            changed.setdefault(data.id, []).append(list(parts))
            steps.append(replace(step, state=replace(_NOTHING, **parts)))
            before = step.state
        contents = contents.with_data_set(replace(data, history=replace(data.history, steps=tuple(steps))))
    return zlib.compress(_DOCUMENT.dump_json(_Document(WORKSPACE_VERSION, contents, changed)), 1)


def decode(stored: bytes, upload: Uploads = lambda _digest: None) -> Contents:
    return from_json(zlib.decompress(stored), upload)


def from_json(content: bytes, upload: Uploads = lambda _digest: None) -> Contents:
    document = _DOCUMENT.validate_json(_migrated(content, upload))
    contents = document.contents
    for data in contents.data_sets:
        steps, state = [], _NOTHING
        for step, names in zip(data.history.steps, document.changed[data.id], strict=True):
            parts: dict[str, Any] = {name: getattr(step.state, name) for name in names}
            state = replace(state, **parts)
            steps.append(replace(step, state=state))
        contents = contents.with_data_set(replace(data, history=replace(data.history, steps=tuple(steps))))
    return contents


def _migrated(content: bytes, upload: Uploads) -> bytes:
    document = json.loads(content)
    if document["version"] > WORKSPACE_VERSION:
        raise ValueError("a newer version of Fitboard wrote it")
    is_current = document["version"] == WORKSPACE_VERSION
    return content if is_current else json.dumps(upgraded_workspace(document, upload)).encode()
