"""The host's store: a folder or an S3 bucket, through fsspec. Every failure is a `StoreError`."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..notes import InputError
from ..settings import MEGABYTE, settings

# Charging small objects as this large keeps a listing short.
LEAST_CHARGE = MEGABYTE // 10
UNFINISHED = ".part"
# No write takes this long, so an older unfinished file was left by a server that was killed.
LONGEST_WRITE = 3600
# A visitor is waiting, so a server that stalls gets a few seconds and no second try.
PATIENCE = 5
_S3 = {"connect_timeout": 3, "read_timeout": PATIENCE, "retries": {"total_max_attempts": 1}}
_log = logging.getLogger(__name__)


class StoreError(InputError):
    """The store failed. Nothing is known about what it holds."""


@dataclass(frozen=True)
class Stored:
    name: str  # from the store's root
    size: int
    written: float


@dataclass(frozen=True)
class Storage:
    url: str

    def listing(self, folder: str = "", deep: bool = False) -> list[Stored]:
        """The whole objects in a folder. Clears away what killed writes have left."""
        with self._opened() as (files, root):
            found = []
            for item in _items(files, f"{root}/{folder}".rstrip("/"), deep):
                written = item["LastModified"].timestamp() if "LastModified" in item else item["mtime"]
                if not item["name"].endswith(UNFINISHED):
                    found.append(Stored(item["name"].removeprefix(f"{root}/"), item["size"], written))
                elif written < time.time() - LONGEST_WRITE:
                    with suppress(OSError):
                        files.rm_file(item["name"])
            return found

    def read(self, name: str) -> bytes:
        with self._opened() as (files, root):
            content: bytes = files.cat_file(f"{root}/{name}")
            return content

    def write(self, name: str, content: bytes) -> None:
        """Nobody can read half an object."""
        with self._opened() as (files, root):
            path = f"{root}/{name}"
            if _is_s3(files):  # a server that stops reading trips none of the client's own time-outs
                files.pipe_file(path, content, timeout=PATIENCE + len(content) / MEGABYTE)
                return
            Path(root).parent.mkdir(parents=True, exist_ok=True)
            for folder in reversed(Path(name).parents):  # `parents=True` would leave the upper ones open
                Path(root, folder).mkdir(0o700, exist_ok=True)
            unfinished = f"{path}.{secrets.token_hex(4)}{UNFINISHED}"
            try:
                Path(unfinished).touch(0o600)
                files.pipe_file(unfinished, content)
                Path(unfinished).replace(path)
            finally:
                Path(unfinished).unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        with self._opened() as (files, root):
            with suppress(FileNotFoundError):  # another replica may have been quicker
                files.rm_file(f"{root}/{name}")
            if "/" in name and not _is_s3(files):
                with suppress(OSError):  # it is not empty yet
                    Path(root, name).parent.rmdir()

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, str]]:
        import fsspec

        try:
            options = {"config_kwargs": _S3} if self.url.startswith(("s3:", "s3a:")) else {}
            files, root = fsspec.url_to_fs(self.url, use_listings_cache=False, **options)
            if options:
                files.retries = 1
            yield files, root.rstrip("/")
        except Exception as error:  # every backend has errors of its own
            _log.error("The store %s failed: %r", self.url, error)
            raise StoreError(
                "This server's store cannot be reached, or has no room. "
                "Your work is still here; try again later."
            ) from error


def hosts_storage() -> Storage:
    import platformdirs

    if settings().store:
        return Storage(settings().store)
    folder = platformdirs.user_data_path("fitboard") / "shares"
    with suppress(OSError):  # it may have been made open to others. A host's own folder is theirs to set
        folder.chmod(0o700)
    return Storage(str(folder))


def charge(size: int) -> int:
    return max(size, LEAST_CHARGE)


def _is_s3(files: Any) -> bool:
    return "s3" in files.protocol


def _items(files: Any, folder: str, deep: bool) -> list[dict[str, Any]]:
    """A folder that is not there yet is empty. A bucket that is not there is the host's mistake."""
    try:
        items = list(files.find(folder, detail=True).values()) if deep else files.ls(folder, detail=True)
    except FileNotFoundError:
        items = []
    if not items and _is_s3(files):
        files.call_s3("list_objects_v2", Bucket=folder.split("/")[0], Prefix=folder.partition("/")[2])
    return [item for item in items if item["type"] == "file"]
