"""The bundled data sets, any that the host adds, and opening data by name or path."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..notes import InputError, first_problem
from ..settings import settings
from ..spec import Reading, Spec
from ..words import names, quoted
from .combined.sources import is_combined, read_combined
from .files.unpack import require_upload_size
from .folders import listing
from .reader import read_source
from .table import Source, Table

BUNDLED = Path(__file__).resolve().parents[2] / "datasets" / "catalog.toml"


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    title: str
    path: Path
    credit: str
    about: str
    units: Mapping[str, str]
    descriptions: Mapping[str, str]
    spec: Spec
    on_cluster: bool  # then `path` may be a folder or a pattern


@dataclass(frozen=True, eq=False)
class Catalog:
    datasets: Mapping[str, Dataset]
    opening: str


def catalog() -> Catalog:
    return _catalog(settings().catalog)


def bundled_source(name: str) -> Source:
    """Takes only a name from the catalogue, so it is safe to call with what a visitor sends."""
    if name not in catalog().datasets:
        raise InputError(f"There is no data set {quoted(name)} here. There are {names(catalog().datasets)}.")
    return _source(catalog().datasets[name])


def open_source(data: str | PathLike[str]) -> Source:
    """A bundled name or a path. For the command line and the library, never for a visitor's text."""
    path = Path(data)
    if isinstance(data, str) and data in catalog().datasets and not path.is_file():
        return bundled_source(data)
    if path.is_dir():
        raise InputError(f"{path} is a folder. To fit all its files as one table, use --engine dask.")
    try:
        require_upload_size(path.stat().st_size)
        return Source(path.name, path.read_bytes())
    except OSError as error:
        known = names(catalog().datasets)
        raise InputError(
            f"Cannot read {path}: {error.strerror}. The bundled data sets are {known}."
        ) from error


def load(source: Source, reading: Reading) -> Table:
    if is_distributed(source.bundled):
        raise InputError(f"{quoted(source.name)} is too large to be held here, and this needs all its rows.")
    return (
        read_combined(source, partial(_read, reading=reading))
        if is_combined(source)
        else _read(source, reading)
    )


def _read(source: Source, reading: Reading) -> Table:
    table, dataset = read_source(source, reading), catalog().datasets.get(source.bundled or "")
    return described(table, dataset) if dataset else table


def is_distributed(name: str | None) -> bool:
    return name in catalog().datasets and catalog().datasets[str(name)].on_cluster


def described(table: Table, dataset: Dataset) -> Table:
    columns = [
        replace(column, unit=dataset.units.get(name, column.unit), about=dataset.descriptions.get(name, ""))
        for name, column in table.columns.items()
    ]
    return replace(table.with_columns(*columns), credit=dataset.credit)


def read_table(data: str | PathLike[str], reading: Reading | Mapping[str, Any] | None = None) -> Table:
    """Reads a file, or a bundled data set such as "ames", into a typed table."""
    source = open_source(data)
    if reading is None:
        reading = catalog().datasets[source.bundled].spec.reading if source.bundled else Reading()
    return load(source, reading if isinstance(reading, Reading) else Reading(**reading))


@cache
def _source(dataset: Dataset) -> Source:
    if dataset.on_cluster:
        return Source(dataset.title, listing(dataset.path), dataset.name)
    return replace(open_source(dataset.path), name=dataset.title, bundled=dataset.name)


@cache
def _catalog(hosts_file: str) -> Catalog:
    datasets: dict[str, Dataset] = {}
    opening = ""
    for path in [BUNDLED, *([Path(hosts_file)] if hosts_file else [])]:
        try:
            entries = tomllib.loads(path.read_text(encoding="utf-8"))
            datasets |= {
                name: _dataset(name, entry, path) for name, entry in entries.get("datasets", {}).items()
            }
        except ValidationError as error:
            raise InputError(f"The catalogue {path.name} has a bad spec ({first_problem(error)}).") from error
        except (OSError, KeyError, tomllib.TOMLDecodeError) as error:
            raise InputError(f"The catalogue {path.name} cannot be read: {error!r}.") from error
        opening = entries.get("opening", opening)
    if opening not in datasets:
        raise InputError(f"The catalogue opens with {quoted(opening)}, which it does not list.")
    return Catalog(datasets, opening)


def _dataset(name: str, entry: dict[str, Any], listed_in: Path) -> Dataset:
    columns = entry.get("columns", {})
    return Dataset(
        name=name,
        title=entry.get("title", name),
        path=listed_in.parent / entry["file"],
        credit=entry.get("credit", ""),
        about=entry.get("about", ""),
        units={column: facts["unit"] for column, facts in columns.items() if "unit" in facts},
        descriptions={column: facts.get("about", "") for column, facts in columns.items()},
        spec=Spec.from_dict(entry["spec"]),
        on_cluster=entry.get("engine") == "dask",
    )
