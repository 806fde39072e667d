"""One visitor's work, and the rules for changing it. It knows nothing of Streamlit."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from core.analysis import Analysis, analyse
from core.data.catalog import bundled_source, catalog, load
from core.data.problem import Problem, pose, question, settle
from core.data.table import Source, Table
from core.notes import InputError, Note
from core.search.auto import Choice
from core.search.proposal import propose
from core.share import links, saved, store
from core.spec import Reading, Spec

from . import cache
from .cache import Result


@dataclass(frozen=True)
class Refusal:
    """Why the last change was not made. A refused file is kept, so that it can be read another way."""

    message: str
    source: Source | None = None
    reading: Reading = field(default_factory=Reading)


@dataclass
class Work:
    """What belongs to one table."""

    source: Source
    spec: Spec
    share_id: str | None = None
    previous: Spec | None = None
    opening_notes: tuple[Note, ...] = ()
    pins: dict[str, Spec] = field(default_factory=dict)
    built: list[Choice] = field(default_factory=list)
    looks: dict[Hashable, set[Hashable]] = field(default_factory=dict)

    def remember(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        return cache.shared.remember(
            (self.source.digest, self.source.name, self.source.bundled, key), compute
        )

    def table(self, reading: Reading | None = None) -> Table:
        """As it was read, without the Spec's kinds."""
        reading = reading or self.spec.reading
        return self.remember(reading, lambda: load(self.source, reading))

    def typed_table(self, spec: Spec | None = None) -> Table:
        spec = spec or self.spec
        return self.remember(
            (spec.reading, spec.kinds), lambda: self.table(spec.reading).with_kinds(spec.kinds)
        )

    def problem(self) -> Problem:
        return self.remember(
            (self.table().digest, question(self.spec)), lambda: pose(self.table(), self.spec)
        )

    def analysis(self, spec: Spec | None = None) -> Analysis:
        spec = spec or self.spec
        fitting = spec.without_view()
        return self.remember(fitting, lambda: analyse(self.table(), fitting, self.remember)).viewed(spec.view)

    def checked(self, spec: Spec) -> Spec:
        """Refuses a Spec that names what the table lacks. One that merely cannot be fitted passes."""
        table = self.typed_table(spec)
        for name in (spec.target, *spec.inputs, spec.split.column, *(rule.column for rule in spec.filters)):
            if name is not None:
                table[name]
        return settle(self.table(spec.reading), spec)

    def change(self, spec: Spec) -> None:
        """Any change to what is predicted seals the test score again."""
        spec = self.checked(spec)
        if _model_of(spec) != _model_of(self.spec):
            spec = spec.with_view(reveal_test=False)
        looks = self.looks.setdefault(_test_rows_of(spec), set())
        if spec.view.reveal_test:
            looks.add(_model_of(spec))
        self.previous, self.opening_notes = self.spec, ()
        self.spec = spec.with_view(test_looks=len(looks))

    def reread(self, reading: Reading) -> None:
        """Keeps the choices if their columns are still there. Row numbers may have moved, so those go."""
        try:
            self.change(self.spec.but(reading=reading, left_out=()))
        except InputError:
            self.change(propose(self.table(reading), reading))
        self.pins.clear()
        self.built.clear()

    def address(self) -> dict[str, str]:
        """An upload that has not been shared has no address."""
        if self.source.bundled:
            return {"s": links.encode_link(self.source, self.spec)}
        return (
            {"share": self.share_id, "s": links.encode_link(self.source, self.spec)} if self.share_id else {}
        )


def _model_of(spec: Spec) -> Hashable:
    return spec.without_view().but(searched=False), spec.view.threshold


def _test_rows_of(spec: Spec) -> Hashable:
    return spec.target, spec.split


def resume(source: Source, spec: Spec, share_id: str | None = None) -> Work:
    work = Work(source, spec, share_id)
    work.spec = work.checked(spec)
    # Models that the sender scored on the test rows still count.
    earlier: set[Hashable] = set(range(min(spec.view.test_looks, 10_000) - spec.view.reveal_test))
    work.looks[_test_rows_of(spec)] = earlier | ({_model_of(work.spec)} if spec.view.reveal_test else set())
    return work


def open_bundled(name: str) -> Work:
    return resume(bundled_source(name), catalog().datasets[name].spec)


def open_upload(source: Source, reading: Reading) -> Work:
    if saved.is_saved(source):
        return _open_saved(source.content)
    work = Work(source, Spec(target="", reading=reading))
    return resume(source, propose(work.table(), reading))


def open_address(token: str | None, share_id: str | None) -> Work:
    """A link either opens exactly what it says, or raises."""
    shared = _open_saved(store.get(share_id), share_id) if share_id is not None else None
    if token is None:
        return shared or open_bundled(catalog().opening)
    spec, name, digest = links.decode_link(token)
    if shared is None and name is None:
        raise InputError("This link is for an uploaded file, but the part that names the share is missing.")
    source = shared.source if shared else bundled_source(str(name))
    links.require_same_data(source, digest)
    return shared if shared and shared.spec == spec else resume(source, spec, share_id)


def _open_saved(content: bytes, share_id: str | None = None) -> Work:
    stored = saved.open_saved(content)
    work = resume(stored.source, stored.spec, share_id)
    work.opening_notes = tuple(saved.drift_notes(stored.results, work.analysis()))
    return work


@dataclass
class Tabs:
    labels: tuple[str, ...] = ()
    default: str | None = None
    open: str | None = None


@dataclass
class Visit:
    """`upload` is kept while the visitor looks at bundled data, so that they can come back to it."""

    work: Work
    upload: Work | None = None
    refusal: Refusal | None = None
    uploads_taken: int = 0
    tabs: dict[str, Tabs] = field(default_factory=dict)
    shares: dict[store.Share, str] = field(default_factory=dict)  # with the name of each one's file
    new_rows_reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        self.switch_to(self.work)

    def switch_to(self, work: Work) -> None:
        self.work = work
        if not work.source.bundled:
            self.upload = work

    def take_upload(self, source: Source, reading: Reading) -> None:
        try:
            self.switch_to(open_upload(source, reading))
            self.refusal = None
        except InputError as error:
            readable = source.content.strip() and not saved.is_saved(source)
            self.refusal = Refusal(str(error), source if readable else None, reading)
