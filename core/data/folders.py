"""The files of a table that is kept as many."""

import glob
import re
from pathlib import Path

from ..notes import InputError

# A packed or numbered file counts. A backup or a checksum, such as part.csv.bak, does not.
_TABLE = r"(?i)\.(parquet|parq|pq|csv|tsv|part)(\.(\d+|gz|gzip|zip|bz2|xz|zstd?|snappy|lz4|br))*$"
_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


def files_in(place: str | Path) -> dict[str, Path]:
    """Of a folder with all below it, a pattern or one file, by their names within it, in natural order."""
    if re.match(r"\w\w+://", str(place)):
        raise InputError(f"{place} is an address. Fitboard reads a local folder, or one on a shared disk.")
    place = Path(place).absolute()
    if place.is_file():
        return {place.name: place}
    folder = next(path for path in (place, *place.parents) if path.is_dir())
    for lake in (path for path in (folder, *folder.parents, *folder.glob("*/")) if _keeps_a_log(path)):
        raise InputError(
            f"{lake} is a Delta, Iceberg or Hudi table, whose folder also keeps rows that were removed. "
            "Export its current rows to Parquet, or give Fitboard a Dask DataFrame of them."
        )
    pattern = "**" if folder == place else str(place.relative_to(folder))
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207, since it follows links
    # Writers leave markers such as _SUCCESS, and a folder may hold notes beside the table.
    names = [
        name
        for name in (Path(path).as_posix() for path in found)
        if (folder / name).is_file()
        and not re.search(r"(^|/)[._]", name)
        and (folder != place or re.search(_TABLE, name))
    ]
    if not names:
        raise InputError(f"There are no Parquet or CSV files at {place}.")
    once: dict[Path, str] = {}  # a link such as latest/ may lead to files that are already in
    for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)):
        once.setdefault((folder / name).resolve(), name)
    return {name: folder / name for name in once.values()}


def _keeps_a_log(folder: Path) -> bool:
    return any(glob.glob(log, root_dir=folder) for log in _LOGS)  # noqa: PTH207, since it never raises


def listing(place: str | Path) -> bytes:
    """It stands for the content, which is too large to digest."""
    return repr([(name, path.stat().st_size) for name, path in files_in(place).items()]).encode()
