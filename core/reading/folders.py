"""The files of a table that is kept as many."""

import re
from pathlib import Path

from ..notes import InputError

TABLE_SUFFIXES = {".parquet", ".parq", ".pq", ".csv", ".tsv", ".part"}


def files_in(place: str | Path) -> dict[str, Path]:
    """Of a folder with all below it, a pattern or one file, by their names within it, in natural order."""
    place = Path(place).absolute()
    if place.is_file():
        return {place.name: place}
    folder = next(own for own in (place, *place.parents) if own.is_dir())
    found = folder.rglob("*") if folder == place else folder.glob(str(place.relative_to(folder)))
    files = {path.relative_to(folder).as_posix(): path for path in found if path.is_file()}
    # Writers leave markers such as _SUCCESS, and a folder may hold notes beside the table.
    names = [
        name
        for name, path in files.items()
        if not re.search(r"(^|/)[._]", name)
        and (folder != place or TABLE_SUFFIXES & set(map(str.lower, path.suffixes)))
    ]
    if not names:
        raise InputError(f"There are no Parquet or CSV files at {place}.")
    return {
        name: files[name]
        for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    }


def listing(place: str | Path) -> bytes:
    """It stands for the content, which is too large to digest."""
    return repr([(name, path.stat().st_size) for name, path in files_in(place).items()]).encode()
