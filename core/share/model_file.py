"""The .fitboard file that holds no rows: a zip of `model.json` and `predictor.json`."""

import io
import json
import zipfile

from pydantic import TypeAdapter

from ..notes import InputError
from ..predict.form import Calculator, Field
from ..predict.new_rows import asked_for
from ..reading.files.unpack import ARCHIVE_ERRORS, ZIP, read_member, require_unpacked_size
from ..spec import VERSION
from .document import damaged, require_known_version
from .stored_predictor import PREDICTOR, read_predictor, write_predictor

MANIFEST = "model.json"
_FIELDS = TypeAdapter(tuple[Field, ...])


def save_model(calculator: Calculator) -> bytes:
    fields = _FIELDS.dump_python(calculator.fields, mode="json")
    manifest = json.dumps({"version": VERSION, "quality": calculator.quality, "fields": fields})
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, manifest)
        archive.writestr(PREDICTOR, write_predictor(calculator.predictor))
    return content.getvalue()


def is_model(content: bytes) -> bool:
    return content.startswith(ZIP) and content.startswith(MANIFEST.encode(), 30)


def open_model(content: bytes) -> Calculator:
    require_unpacked_size(len(content))
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        manifest = json.loads(read_member(archive, MANIFEST))
        require_known_version(manifest["version"], "file")
        found = Calculator(
            read_predictor(read_member(archive, PREDICTOR)),
            _FIELDS.validate_python(manifest["fields"]),
            str(manifest["quality"]),
        )
    except InputError:
        raise
    except (*ARCHIVE_ERRORS, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged("file") from error
    asked = [(known.name, known.kind, known.levels) for known in asked_for(found.predictor.inputs)]
    given = [(own.name, own.kind, own.levels) for own in found.fields if own.accepts(own.start)]
    if len(found.fields) != len(asked) or set(given) != set(asked):
        raise damaged("file")
    return found
