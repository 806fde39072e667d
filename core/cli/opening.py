"""From the command's files to a table, and the choices that came with them."""

from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..data.catalog import catalog, is_distributed, load, open_source
from ..data.combined.matching import named_alike
from ..data.combined.sources import Member, with_member
from ..data.table import Source, Table
from ..distributed.whole import open_whole
from ..notes import InputError, Note
from ..search.editions import absent_columns, carried_over, reading_for
from ..spec import Reading, Spec
from ..storage import saved
from ..storage.choices_file import choices_in_file
from ..words import listed, quoted
from .choices import column_named, reading_from
from .on_cluster import is_on_dask, place_of, require_summable


@dataclass(frozen=True, eq=False)
class Opened:
    source: Source
    table: Table
    start: Spec
    given: dict[str, Any]  # the choices that came in a file
    pins: Mapping[str, Spec] | None = None
    notes: Sequence[Note] = ()


def open_data(args: Namespace, given: dict[str, Any]) -> Opened:
    """A bundled data set brings its reading and its column kinds, and a saved analysis all its choices."""
    source = open_source(args.data)
    stored = saved.open_saved(source.content) if saved.is_saved(source) else None
    read = cache(partial(load, source := stored.source if stored else source))
    given = (stored.spec_for(read).to_dict() if stored else {}) | given
    start = _start(args, source.bundled, given)
    combined = _with_further_files(args, source, partial(read, start.reading)) if "append" in args else source
    table = read(start.reading) if combined is source else load(combined, start.reading)
    return Opened(combined, table, start, given, stored.pins if stored else None)


def open_for_fit(args: Namespace) -> Opened:
    choices = open_source(Path(args.spec)) if args.spec else None
    opener = _open_on_dask if is_on_dask(args) else open_data
    if choices is None or not saved.is_saved(choices):
        return opener(args, choices_in_file(choices.content, args.spec) if choices else {})
    stored = saved.open_saved(choices.content)
    read = cache(partial(load, stored.source))
    spec = stored.spec_for(read)
    reading = Reading() if is_on_dask(args) else reading_for(spec, partial(load, open_source(args.data)))
    opened = opener(args, {"reading": reading})
    if absent := absent_columns(spec, opened.table, read(spec.reading)):
        likely = (
            f"{quoted(name)}" + f" (perhaps {quoted(guess)} now)" * bool(guess)
            for name, guess in absent.items()
        )
        raise InputError(f"{args.data} lacks {listed(likely, 20)}, which the choices need.")
    carried, notes = carried_over(spec, None if is_on_dask(args) else read(spec.reading), opened.table, {})
    carried = carried.but(reading=opened.start.reading)
    return replace(opened, start=carried, given=carried.to_dict(), notes=notes)


def _with_further_files(args: Namespace, source: Source, first: Callable[[], Table]) -> Source:
    if bool(args.join) != bool(args.on) or (args.repeated and not args.join):
        raise InputError("--join needs --on, and --on and --repeated need --join.")
    for more in map(open_source, args.append):
        source = with_member(source, Member(more.name), more.content)
    if not args.join:
        return source
    other = load(more := open_source(args.join), Reading())
    pairs = (
        (typed, typed) if named_alike([typed], first()) or "=" not in typed else typed.split("=", 1)
        for typed in args.on
    )
    keys = tuple((column_named(first(), ours), column_named(other, theirs)) for ours, theirs in pairs)
    return with_member(source, Member(more.name, keys=keys, summary=args.repeated), more.content)


def _open_on_dask(args: Namespace, given: dict[str, Any]) -> Opened:
    require_summable(args)
    start = _start(args, args.data if is_distributed(args.data) else None, given)
    whole = open_whole(place_of(args), start.reading, args.scheduler or "")
    return Opened(Source(args.data, b""), whole, start, given)


def _start(args: Namespace, bundled: str | None, given: dict[str, Any]) -> Spec:
    listed_as = catalog().datasets[bundled].spec if bundled else Spec(target="")
    start = Spec.from_dict({"target": "", "reading": listed_as.reading, "kinds": listed_as.kinds} | given)
    return start.but(reading=replace(start.reading, **reading_from(args)))
