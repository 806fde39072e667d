"""The files that a command writes."""

from pathlib import Path

from ..notes import InputError


def refuse_to_overwrite(path: str, *inputs: str) -> None:
    if Path(path).exists() and any(Path(given).exists() and Path(path).samefile(given) for given in inputs):
        raise InputError(f"Writing to {path} would overwrite the input. Choose another name.")


def write(path: str, content: bytes, *inputs: str) -> None:
    refuse_to_overwrite(path, *inputs)
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
