"""What was remarked on the pieces. A thousand files with one flaw get one note."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..notes import Note
from ..words import count

Topic = tuple[str | None, str]


@dataclass(frozen=True)
class PieceNotes:
    first: Mapping[Topic, Note] = field(default_factory=dict)
    pieces: Counter[Topic] = field(default_factory=Counter)

    @classmethod
    def of(cls, piece: str, notes: Iterable[Note]) -> "PieceNotes":
        found = {
            (note.column, note.kind): replace(note, message=f"{piece}: {note.message}") for note in notes
        }
        return cls(found, Counter(found.keys()))

    def __add__(self, later: "PieceNotes") -> "PieceNotes":
        new = {topic: note for topic, note in later.first.items() if topic not in self.first}
        return PieceNotes({**self.first, **new}, self.pieces + later.pieces)

    def said(self) -> tuple[Note, ...]:
        def whole(note: Note, others: int) -> Note:
            more = f" Likewise in {count(others, 'other piece')} of the table." * bool(others)
            return replace(note, message=note.message + more)

        return tuple(whole(note, self.pieces[topic] - 1) for topic, note in self.first.items())
