"""The .fitboard file: a zip of `analysis.json` (the Spec and headline results) and `data` (the
original file).
"""

import io
import math
import zipfile
from dataclasses import dataclass
from typing import Any

from ..analysis import Analysis
from ..data.catalog import bundled_source, catalog
from ..data.files.unpack import ARCHIVE_ERRORS, ZIP, read_member, require_unpacked_size
from ..data.table import Source
from ..notes import InputError, Note
from ..spec import Spec
from ..words import number
from .document import damaged, read_document, write_document

MANIFEST, DATA = "analysis.json", "data"
Results = dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Saved:
    source: Source
    spec: Spec
    results: Results


def headline_results(analysis: Analysis) -> Results:
    """A sealed test score is not among them."""
    return {
        f"{part} {key}": value if math.isfinite(value) else None
        for part in analysis.open_parts
        for key, value in analysis.metrics(part).items()
    }


def save(source: Source, analysis: Analysis) -> bytes:
    manifest = write_document(
        analysis.spec, name=source.name, data=source.bundled, results=headline_results(analysis)
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr(MANIFEST, manifest)
        archive.writestr(DATA, source.content)
    return content.getvalue()


def is_saved(source: Source) -> bool:
    starts_with_manifest = source.content.startswith(ZIP) and source.content[30:].startswith(
        MANIFEST.encode()
    )
    return starts_with_manifest or source.name.lower().endswith(".fitboard")


def open_saved(content: bytes) -> Saved:
    require_unpacked_size(len(content))
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        spec, document = read_document(read_member(archive, MANIFEST), "file")
        source = Source(str(document["name"]), read_member(archive, DATA))
        results = {
            str(key): None if value is None else float(value) for key, value in document["results"].items()
        }
    except InputError:
        raise
    except (*ARCHIVE_ERRORS, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise damaged("file") from error
    return Saved(_as_bundled(source, document.get("data")), spec, results)


def _as_bundled(source: Source, name: Any) -> Source:
    """A bundled data set gets its credit and units back, if the bytes are really the same."""
    known = isinstance(name, str) and name in catalog().datasets
    return bundled_source(name) if known and bundled_source(name).digest == source.digest else source


def drift_notes(saved: Results, analysis: Analysis) -> list[Note]:
    """Says so if refitting gave other numbers than the ones that were saved."""
    found = headline_results(analysis)
    for key, then in saved.items():
        now = found.get(key)
        same = then == now or (
            then is not None and now is not None and math.isclose(then, now, rel_tol=1e-6, abs_tol=1e-9)
        )
        if not same:
            message = (
                f"The numbers differ from those that were saved: {key} was {number(then, 8)}, and is "
                f"{number(now, 8)} now. The file was edited, or made by another version of Fitboard."
            )
            return [Note(message, warning=True)]
    return []
