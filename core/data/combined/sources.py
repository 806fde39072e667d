"""Several files as one `Source`: a zip of `sources.json` and each file as it was given.

So whatever keeps, saves or shares a source keeps them all, within the same limits.
"""

import io
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field, TypeAdapter

from ...notes import InputError
from ...settings import settings
from ...spec import Reading
from ...words import count
from ..files.unpack import ARCHIVE_ERRORS, ZIP, read_member, require_unpacked_size, require_upload_size
from ..reader import TrainingFormat, read_with_cells, training_format_of
from ..table import Source, Table
from .append import appended
from .join import Keys, Summary, joined
from .matching import named_alike

MANIFEST = "sources.json"
MOST_FILES = 100


@dataclass(frozen=True)
class Member:
    """A file whose columns are looked up if it has `keys`, and whose rows are added otherwise."""

    name: str
    bundled: str | None = None
    reading: Reading = field(default_factory=Reading)
    keys: Keys = ()
    summary: Summary | None = None
    skip_repeats: bool = False


_MEMBERS: TypeAdapter[list[Member]] = TypeAdapter(
    Annotated[list[Member], Field(min_length=1, max_length=MOST_FILES)]
)


def is_combined(source: Source) -> bool:
    return source.content.startswith(ZIP) and source.content.startswith(MANIFEST.encode(), 30)


def with_member(source: Source, member: Member, content: bytes) -> Source:
    parts = [*members_of(source), (member, content)]
    if len(parts) > MOST_FILES:
        raise InputError(f"A data set can be made of {MOST_FILES} files, and no more.")
    require_upload_size(sum(len(content) for _, content in parts))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        # A ZipInfo has a fixed date, so the same files give the same digest.
        archive.writestr(zipfile.ZipInfo(MANIFEST), _MEMBERS.dump_json([member for member, _ in parts]))
        for at, (_, content) in enumerate(parts):
            archive.writestr(zipfile.ZipInfo(str(at)), content)
    more = member.name if len(parts) == 2 else count(len(parts) - 1, "file")
    return Source(f"{parts[0][0].name} + {more}", packed.getvalue())


def members_of(source: Source) -> list[tuple[Member, bytes]]:
    if not is_combined(source):
        return [(Member(source.name, source.bundled), source.content)]
    try:
        archive = zipfile.ZipFile(io.BytesIO(source.content))
        require_unpacked_size(sum(member.file_size for member in archive.infolist()))
        members = _MEMBERS.validate_json(read_member(archive, MANIFEST))
        return [(member, read_member(archive, str(at))) for at, member in enumerate(members)]
    except InputError:
        raise
    except (*ARCHIVE_ERRORS, KeyError) as error:
        raise InputError("The files of this data set are damaged.") from error


@dataclass(frozen=True, eq=False)
class Lookups:
    """The joins of a data set, which further rows need too."""

    joins: tuple[tuple[Member, Table], ...] = ()

    @classmethod
    def of(cls, source: Source) -> "Lookups":
        parts = members_of(source)[1:] if is_combined(source) else []
        return cls(tuple((member, _read(member, content)) for member, content in parts if member.keys))

    def completed(self, rows: Table) -> Table:
        """Look up the columns that these rows lack, if they have the keys."""
        for member, other in self.joins:
            own, present = named_alike(dict(member.keys), rows), named_alike(other.columns, rows)
            lacking = other.columns.keys() - present.keys() - set(dict(member.keys).values())
            if lacking and len(own) == len(member.keys):
                kept = {
                    n: c for n, c in other.columns.items() if n in lacking or n in dict(member.keys).values()
                }
                keys = tuple((own[ours], theirs) for ours, theirs in member.keys)
                rows = joined(
                    rows, replace(other, columns=kept, notes=()), keys, member.summary, must_match=False
                )
        return rows


def _read(member: Member, content: bytes, like: TrainingFormat | None = None) -> Table:
    return read_with_cells(Source(member.name, content), member.reading, like, as_typed=False)[0]


def read_combined(source: Source, read_first: Callable[[Source], Table]) -> Table:
    (first, content), *others = members_of(source)
    with ThreadPoolExecutor(1) as pool:  # what is looked up can be read meanwhile
        looked_up = pool.map(lambda part: _read(*part), [part for part in others if part[0].keys])
        table, lookups = read_first(Source(first.name, content, first.bundled)), Lookups()
    for member, content in others:
        if member.keys:
            table = joined(table, other := next(looked_up), member.keys, member.summary)
            lookups = Lookups((*lookups.joins, (member, other)))
        else:
            more = lookups.completed(_read(member, content, training_format_of(table)))
            table = appended(table, more, member.skip_repeats)
        if len(table) * len(table.columns) > (limit := settings().max_cells):
            raise InputError(f"Together the files have more than {limit:,} cells, which is the limit.")
    return replace(table, name=source.name, digest=source.digest)
