"""What a command prints, and the files that it writes."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from ..export.records import plain
from ..notes import InputError, Note


def refuse_to_overwrite(path: str, *inputs: str) -> None:
    if Path(path).exists() and any(Path(given).exists() and Path(path).samefile(given) for given in inputs):
        raise InputError(f"Writing to {path} would overwrite the input. Choose another name.")


def write(path: str, content: bytes, *inputs: str) -> None:
    refuse_to_overwrite(path, *inputs)
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def unfinished(path: str, *inputs: str) -> Iterator[BinaryIO]:
    """Open a file that appears under its name only once it is whole."""
    refuse_to_overwrite(path, *inputs)
    output = Path(path)
    partial_file = output.parent / f".{output.name}.unfinished"
    try:
        with partial_file.open("wb") as file:
            yield file
        partial_file.replace(output)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial_file.unlink()


def print_json(found: dict[str, Any]) -> None:
    print(json.dumps(plain(found), indent=2))


def print_table(frame: pd.DataFrame) -> None:
    print(frame.to_string(index=False), end="\n\n")


def print_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        print(f"{'Warning' if note.warning else 'Note'}: {note.message}")
