"""The .fitboard file that holds no rows: a zip of `model.json` and `predictor.json`."""

import io
import zipfile
from dataclasses import dataclass

from pydantic import TypeAdapter

from ..data.files.unpack import ARCHIVE_ERRORS, ZIP, read_member, require_unpacked_size
from ..notes import InputError
from ..results.predict.form import Calculator, Field
from ..results.predict.new_rows import asked_for
from .bounded_json import BoundedReader
from .document import damaged, require_known_version
from .migrations.specs import VERSION
from .stored_predictor import PREDICTOR, PROFILE, profile_in, read_predictor, write_predictor, write_profile

MANIFEST = "model.json"


@dataclass(frozen=True)
class _Manifest:
    version: int
    quality: str = ""
    fields: tuple[Field, ...] = ()


_ADAPTER = TypeAdapter(_Manifest)
_READER = BoundedReader(_ADAPTER)


def save_model(calculator: Calculator) -> bytes:
    manifest = _ADAPTER.dump_json(_Manifest(VERSION, calculator.quality, calculator.fields))
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, manifest)
        archive.writestr(PREDICTOR, write_predictor(calculator.predictor))
        if calculator.profile:
            archive.writestr(PROFILE, write_profile(calculator.profile))
    return content.getvalue()


def is_model(content: bytes) -> bool:
    return content.startswith(ZIP) and content.startswith(MANIFEST.encode(), 30)


def open_model(content: bytes) -> Calculator:
    require_unpacked_size(len(content))
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        manifest = _READER.read(read_member(archive, MANIFEST))
        require_known_version(manifest.version, "file")
        predictor = read_predictor(read_member(archive, PREDICTOR))
        found = Calculator(predictor, manifest.fields, manifest.quality, profile_in(archive, predictor))
    except InputError:
        raise
    except (*ARCHIVE_ERRORS, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged("file") from error
    asked = [(known.name, known.kind, known.levels) for known in asked_for(found.predictor.inputs)]
    given = [(field.name, field.kind, field.levels) for field in found.fields if field.accepts(field.start)]
    if len(found.fields) != len(asked) or set(given) != set(asked):
        raise damaged("file")
    return found
