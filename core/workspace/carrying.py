"""Taking an analysis to other data: a new edition, added rows or joined columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..data.combined.append import has_distinctive_rows
from ..data.combined.matching import named_alike
from ..data.combined.sources import Member, members_of, with_member
from ..data.reader import read_source
from ..data.table import Source, Table
from ..design.derived import prepared
from ..design.problem import usable_features
from ..design.split import is_timely, time_columns
from ..models.families.registry import learns_curves
from ..notes import InputError, Note
from ..search.editions import absent_columns, carried_over, reading_for
from ..search.first_features import with_guessed_features
from ..spec import Reading, Spec
from ..storage.choices_file import choices_in_file
from ..storage.saved import is_saved, open_saved
from ..words import quoted
from .aside import applicable
from .contents import File, Former
from .history import State, Step
from .opening import add_data_set, holding, open_by_id, open_upload
from .pins import Pin, joined
from .results import Results
from .work import Work

TIME_KNOTS = 3


@dataclass(frozen=True)
class Carrying:
    """Choices on their way to the open data set. `former` is the one that they are from, if it is here."""

    spec: Spec
    origin: str
    former: str | None = None

    @classmethod
    def of(cls, old: Work) -> "Carrying":
        return cls(old.spec, old.data.file.name, old.id)

    def tables(self, work: Work) -> tuple[Table | None, Table, Reading]:
        reading = work.spec.reading if work.data.file.bundled else reading_for(self.spec, work.results.table)
        return (
            Work(work.workspace, self.former).table() if self.former else None,
            work.results.table(reading),
            reading,
        )

    def questions(self, work: Work) -> dict[str, str | None]:
        """List the columns that must be asked about, each with a guess."""
        old, table, _ = self.tables(work)
        return absent_columns(self.spec, table, old)

    def apply(self, work: Work, answers: Mapping[str, str | None]) -> None:
        """`answers` has the new name of each column that was asked about, or None to do without it."""
        old, table, reading = self.tables(work)
        renames = {name: new for name, new in answers.items() if new}
        if len(set(renames.values())) < len(renames):
            raise InputError("One column cannot take the place of two.")
        spec, notes = _carried(self.spec.but(reading=reading), old, table, renames)
        if spec.target not in prepared(table, spec).columns:
            raise InputError(
                f"The target {quoted(spec.target)} cannot be left out. Say which column holds it now."
            )
        pins = Work(work.workspace, self.former).state.pins if self.former else ()
        every = work.state.pins + _carried_pins(pins, old, table, renames, work.state.pins)
        remark = " ".join(note.message for note in notes)
        work.adopt(spec, f"use the choices of {self.origin}", remark, pins=every)
        work.amend(former=Former(self.former, tuple(renames.items())) if self.former else None)


def _carried(
    spec: Spec, old: Table | None, table: Table, renames: Mapping[str, str]
) -> tuple[Spec, list[Note]]:
    spec, notes = carried_over(spec, old, table, renames)
    return applicable(spec, table), notes


def _carried_pins(
    pins: tuple[Pin, ...],
    old: Table | None,
    table: Table,
    renames: Mapping[str, str],
    own: tuple[Pin, ...] = (),
) -> tuple[Pin, ...]:
    """A pin that has lost a column stays with the old edition."""
    whole = (pin for pin in pins if absent_columns(pin.spec, table, old).keys() <= renames.keys())
    return joined(own, {pin.name: _carried(pin.spec, old, table, renames)[0] for pin in whole})[len(own) :]


def carrying_from(work: Work, source: Source) -> Carrying:
    """Read the choices in a saved analysis or a Choices file. An analysis is kept, to compare with."""
    if not is_saved(source):
        spec = Spec.from_dict(choices_in_file(source.content, source.name))
        return Carrying(spec, source.name)
    stored = open_saved(source.content)
    known = holding(work.workspace, File.of(stored.source))
    old = Work(work.workspace, known.id) if known else open_upload(work.workspace, source, Reading())
    open_by_id(work.workspace, work.id)
    return Carrying(stored.spec_for(old.results.table), source.name, old.id)


def with_file(work: Work, member: Member, content: bytes, spec: Spec | None = None, remark: str = "") -> Work:
    """Make a new data set of this one and a further file. This one stays as it is."""
    workspace, source = work.workspace, with_member(work.source(), member, content)
    try:
        file = workspace.hold(source)
        if known := holding(workspace, file):
            return open_by_id(workspace, known.id)
        results, old = Results(workspace, file), work.table()
        table = results.table(work.spec.reading)
        if member.keys and "features" in work.spec.decided:  # the new columns may be better ones
            spec = with_guessed_features(table, work.spec).with_view(reveal_test=False)
            times = [name for name in time_columns(work.typed_table(), work.spec) if name not in spec.chosen]
            spec = spec.but(features=(*spec.chosen, *times))  # a roll is valued as of one
        else:
            spec = _carried(spec or work.spec, old, table, {})[0]
        state = State(
            results.checked(spec),
            kept_out=work.state.kept_out,
            pins=_carried_pins(work.state.pins, old, table, {}),
        )
        words = f"join {member.name}" if member.keys else f"add the rows of {member.name}"
        said = next(note.message for note in reversed(table.notes) if note.kind in ("joined", "appended"))
        new = add_data_set(workspace, file, Step(state, words, f"{said} {remark}".strip()))
        new.amend(former=Former(work.id))
        return new
    finally:
        workspace.release()


def rows_to_add(work: Work, source: Source, reading: Reading) -> Member:
    """Exact repeats are left out, unless rows are so alike that they repeat by chance."""
    shared = named_alike(work.table().columns, read_source(source, reading))
    return Member(
        source.name, reading=reading, skip_repeats=bool(shared) and has_distinctive_rows(work.table(), shared)
    )


def refitted_with_new_rows(work: Work) -> Work:
    assert work.data.new_rows is not None
    source = work.workspace.source(work.data.new_rows)
    member = rows_to_add(work, source, work.data.new_rows_reading)
    return with_file(work, member, source.content, *_open_to_later_rows(work.typed_table(), work.spec))


def _open_to_later_rows(table: Table, spec: Spec) -> tuple[Spec, str]:
    """Undo what would keep the model from learning from them, and say what that was."""
    said = []
    for rule in (rule for rule in spec.filters if is_timely(table[rule.column]) and rule.high is not None):
        spec = spec.with_filter(replace(rule, high=None))
        said.append(f"The filter on {quoted(rule.column)} no longer has an end.")
    if spec.split.method == "time":
        spec = spec.with_split(method="random", column=spec.subject or None)
        said.append("The split is now at random, since by time the latest rows would not train.")
    dates = (name for name in usable_features(table, spec) if table[name].kind == "date")
    if not time_columns(table, spec) and (date := next(dates, None)):
        spec = spec.with_features([*spec.chosen, date])
        said.append(f"{quoted(date)} is now a feature, so that the model can follow the change.")
    for name in time_columns(table, spec) if not learns_curves(spec) else ():
        if spec.shape(name).curve == "line" and table[name].kind == "date":
            spec = spec.with_shape(name, curve="spline", degree=TIME_KNOTS)
            said.append(f"The trend in {quoted(name)} may bend.")
    return spec, " ".join(said)


def with_lookups_of(old: Work, work: Work) -> Work:
    """Join to a new edition the files that the old one was joined to, where it lacks their columns."""
    for member, content in members_of(old.source())[1:] if not old.data.file.bundled else ():
        lacking = absent_columns(old.spec, work.table(), None)
        if member.keys and lacking and dict(member.keys).keys() <= work.table().columns.keys():
            work.amend(former=None)
            work = with_file(work, member, content)
    return work
