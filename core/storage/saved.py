"""The .fitboard file: a zip of `analysis.json`, `data` (the original file) and `predictor.json`."""

import io
import math
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import Any

from pydantic import TypeAdapter

from ..data.catalog import bundled_source, catalog, load
from ..data.files.unpack import ARCHIVE_ERRORS, ZIP, read_member, require_unpacked_size
from ..data.table import Source, Table
from ..design.derived import lineage
from ..design.problem import Problem, prepare_problem
from ..notes import InputError, Note
from ..results.analysis import Analysis, analyse
from ..results.monitor.gauges import profile_of
from ..results.predict.predictor import Predictor
from ..results.predict.profile import Profile
from ..spec import Kind, Reading, Spec
from ..words import number
from .document import damaged, read_document, spec_in, write_document
from .migrations.specs import has_predictor, upgraded_resolved
from .model_file import is_model, open_model
from .stored_predictor import PREDICTOR, PROFILE, profile_in, read_predictor, write_predictor, write_profile

MANIFEST, DATA = "analysis.json", "data"
NO_PROFILE = (
    "This model file is too old to hold a summary of its training rows. Save it again from its analysis."
)
Results = dict[str, float | None]


@dataclass(frozen=True)
class Resolved:
    """What the reader made of the file, so that a later reader cannot quietly make something else of it."""

    reading: Reading
    kinds: dict[str, Kind]

    def imposed_on(self, spec: Spec, read: Callable[[Reading], Table]) -> Spec:
        """Writes into the Spec whatever the reader would now decide differently."""
        now = asdict(read(spec.reading).reading)
        decided = {
            name: value for name, value in vars(self.reading).items() if value != getattr(Reading, name)
        }
        then = {name: value for name, value in decided.items() if value != now[name]}
        spec = spec.but(reading=replace(spec.reading, **then))
        table = read(spec.reading)
        for name in sorted(
            lineage(spec, spec.columns)
            & self.kinds.keys()
            & table.columns.keys() - {spec.group, *spec.absorb}
        ):
            if (spec.kind_of(name) or table[name]).kind != self.kinds[name]:
                spec = spec.with_kind(name, self.kinds[name])
        return spec


_RESOLVED: TypeAdapter[Resolved | None] = TypeAdapter(Resolved | None)


@dataclass(frozen=True, eq=False)
class Saved:
    """The contents of a .fitboard file. Without a `stored_predictor`, it is fitted again to predict."""

    source: Source
    spec: Spec
    results: Results
    resolved: Resolved | None
    stored_predictor: bytes | None
    pins: Mapping[str, Spec]

    def spec_for(self, read: Callable[[Reading], Table]) -> Spec:
        return self.resolved.imposed_on(self.spec, read) if self.resolved else self.spec

    def analysis(self) -> Analysis:
        read = cache(partial(load, self.source))
        spec = self.spec_for(read)
        return analyse(read(spec.reading), spec)

    def problem(self) -> Problem:
        read = cache(partial(load, self.source))
        spec = self.spec_for(read)
        return prepare_problem(read(spec.reading), spec)

    def predictor(self) -> tuple[Predictor, list[Note]]:
        """Return the predictor, and a note if it had to be fitted again and gave other numbers."""
        if self.stored_predictor is not None:
            return read_predictor(self.stored_predictor), []
        analysis = self.analysis()
        return analysis.predictor, drift_notes(self.results, analysis)


def headline_results(analysis: Analysis) -> Results:
    """A sealed test score is not among them."""
    return {
        f"{part} {key}" + ("" if target is analysis else f" of {target.spec.target}"): value
        if math.isfinite(value)
        else None
        for target in analysis.every_target
        for part in target.open_parts
        for key, value in target.metrics(part).items()
    }


def save(source: Source, analysis: Analysis, pins: Mapping[str, Spec] | None = None) -> bytes:
    model = {PREDICTOR: write_predictor(analysis.predictor), PROFILE: write_profile(profile_of(analysis))}
    return save_choices(source, analysis.table, analysis.spec, pins, headline_results(analysis), model)


def save_choices(
    source: Source,
    table: Table,
    spec: Spec,
    pins: Mapping[str, Spec] | None,
    results: Results | None = None,
    model: Mapping[str, bytes] | None = None,
) -> bytes:
    """A forecast is stored with no `model`, since it is made afresh from its history."""
    resolved = Resolved(table.reading, {name: column.kind for name, column in table.columns.items()})
    manifest = write_document(
        spec,
        name=source.name,
        data=source.bundled,
        results=results or {},
        resolved=_RESOLVED.dump_python(resolved, mode="json"),
        pins={name: pinned.to_dict() for name, pinned in (pins or {}).items()},
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, member in {MANIFEST: manifest, DATA: source.content, **(model or {})}.items():
            archive.writestr(name, member)
    return content.getvalue()


def is_saved(source: Source) -> bool:
    starts_with_manifest = source.content.startswith(ZIP) and source.content[30:].startswith(
        MANIFEST.encode()
    )
    return starts_with_manifest or is_model(source.content) or source.name.lower().endswith(".fitboard")


def predictor_in(content: bytes) -> tuple[Predictor, list[Note]]:
    """Return the predictor in either kind of .fitboard file."""
    return (open_model(content).predictor, []) if is_model(content) else open_saved(content).predictor()


def profiled_predictor_in(content: bytes) -> tuple[Predictor, Profile, list[Note]]:
    """A saved analysis that has no profile is fitted again, for the sake of one."""
    predictor, notes = predictor_in(content)
    if profile := profile_in(zipfile.ZipFile(io.BytesIO(content)), predictor):
        return predictor, profile, notes
    if is_model(content):
        raise InputError(NO_PROFILE)
    analysis = (stored := open_saved(content)).analysis()
    return analysis.predictor, profile_of(analysis), drift_notes(stored.results, analysis)


def open_saved(content: bytes) -> Saved:
    if is_model(content):
        raise InputError("That file holds a model alone, with no rows. It can only predict.")
    require_unpacked_size(len(content))
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        upload = cache(lambda: Source("", read_member(archive, DATA)))
        spec, document = read_document(read_member(archive, MANIFEST), "file", upload)
        source = Source(str(document["name"]), upload().content)
        results = {
            str(key): None if value is None else float(value) for key, value in document["results"].items()
        }
        resolved = _RESOLVED.validate_python(upgraded_resolved(document.get("resolved")))
        pins = {name: spec_in(document, fields, upload) for name, fields in document.get("pins", {}).items()}
        predictor = read_member(archive, PREDICTOR) if has_predictor(document) else None
    except InputError:
        raise
    except (*ARCHIVE_ERRORS, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise damaged("file") from error
    return Saved(_as_bundled(source, document.get("data")), spec, results, resolved, predictor, pins)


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
                f"{number(now, 8)} now. Its data is now read more exactly, or the file was edited."
            )
            return [Note("drift", message, warning=True)]
    return []
