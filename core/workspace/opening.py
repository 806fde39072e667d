"""The ways into a data set: by name, by upload and by address. Whatever is refused changes nothing."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..data.catalog import bundled_source, catalog
from ..data.table import Source, Table
from ..notes import InputError
from ..search.editions import is_edition
from ..search.proposal import first_remark, proposals
from ..spec import Reading, Spec
from ..storage import links, saved, store
from ..storage.migrations.first_reader import with_known_header
from ..storage.model_file import is_model, open_model
from . import looks
from .contents import Contents, DataSet, File, Former
from .history import History, State, Step
from .pins import joined
from .results import Results
from .work import Work
from .workspace import Workspace

LONGEST_LINK = 6000  # with the host and the path, it stays under the 8 kB that proxies allow
REPLACED = "This replaced your earlier choices for this data set. Undo brings them back."


class UploadNotHereError(InputError):
    """The address names an upload that this browser's workspace does not have."""


def address(work: Work) -> dict[str, str]:
    """Where there is no link, the address names a data set in this browser's workspace, and nothing more.

    A link in the address bar has a mark by which this browser knows it again.
    """
    if work.data.file.is_model and work.data.share_id:
        return {"share": work.data.share_id}
    if (query := link(work)) is None:
        return {"upload": work.data.id}
    return query | ({"own": mark} if (mark := _mark(work.workspace, work.data.id)) else {})


def _mark(workspace: Workspace, data_id: str) -> str:
    locker = workspace.keeper.locker
    return store.hashed(locker.name + data_id)[:6] if locker else ""


def resumed(workspace: Workspace, query: Mapping[str, str]) -> Work | None:
    """The work as it now is, if the address is one of this browser's own. Another tab may have gone on."""
    marked = (data for data in workspace.contents.data_sets if _mark(workspace, data.id) == query.get("own"))
    return open_by_id(workspace, data.id) if "s" in query and (data := next(marked, None)) else None


def is_behind(work: Work, query: Mapping[str, str]) -> bool:
    return work.results.checked(links.decode_link(query["s"])[0]) != work.spec


def link(work: Work) -> dict[str, str] | None:
    """None for an upload that has not been shared, and for choices too many for an address."""
    data = work.data
    if not data.file.bundled and not data.share_id:
        return None
    token = links.encode_link(data.file.bundled, data.file.digest, work.spec.in_view(work.view()))
    if len(token) > LONGEST_LINK:
        return None
    return {"s": token} if data.file.bundled else {"share": str(data.share_id), "s": token}


def open_by_id(workspace: Workspace, data_id: str) -> Work:
    if found := next((file for file in workspace.contents.rescued if file.digest == data_id), None):
        return open_upload(workspace, workspace.source(found), Reading())
    if workspace.contents.find(data_id) is None:
        file = File.of(bundled_source(data_id))
        add_data_set(
            workspace, file, Step(State(Results(workspace, file).checked(catalog().datasets[data_id].spec)))
        )
    workspace.keeper.update(lambda old: replace(old, last_opened=data_id))
    work = Work(workspace, data_id)
    if not work.data.file.bundled and (spec := with_known_header(work.spec, work.results.table)) != work.spec:
        work.adopt(spec, "read the header as it was read before")
    return work


def open_last(workspace: Workspace) -> Work:
    last = workspace.contents.last_opened
    return open_by_id(workspace, last if last in workspace.titles() else catalog().opening)


def open_upload(workspace: Workspace, source: Source, reading: Reading) -> Work:
    """A file that is here already is opened as it was left."""
    if saved.is_saved(source):
        return _open_stored(workspace, source, "open the saved analysis")
    try:
        file = workspace.hold(source)
        if known := holding(workspace, file):
            return open_by_id(workspace, known.id)
        results = Results(workspace, file)
        spec = _first_fit(results, reading)
        former = _former(workspace, results.table(reading))
        work = add_data_set(
            workspace, file, Step(State(spec), remark=first_remark(results.table(reading), spec))
        )
        work.amend(former=former)
        return work
    finally:
        workspace.release()


def _former(workspace: Workspace, table: Table) -> Former | None:
    """Find the analysis whose columns this table has: the one that was open last, or else the latest."""
    contents = workspace.contents

    def suits(data: DataSet) -> bool:
        """A joined analysis takes the table's other columns from the same files."""
        with suppress(InputError):
            if (data.history.at or not data.file.bundled) and not data.file.is_model:
                is_joined = data.former is not None and not data.file.bundled
                whole = Work(workspace, data.id).lookups().completed(table) if is_joined else table
                return is_edition(data.history.now.state.spec, whole)
        return False

    alike = [data.id for data in contents.data_sets if suits(data)]
    return (
        Former(contents.last_opened if contents.last_opened in alike else alike[-1], is_taken_up=False)
        if alike
        else None
    )


def _first_fit(results: Results, reading: Reading) -> Spec:
    """The likeliest analysis that can be fitted, or that one click would mend."""
    errors = []
    for spec in proposals(results.table(reading), reading):
        try:
            return (results.forecast if spec.forecast else results.fit)(results.checked(spec)).spec
        except InputError as error:
            if error.fix:
                return results.checked(spec)
            errors.append(error)
    raise errors[0]


def reconnect(workspace: Workspace, query: Mapping[str, str]) -> Work:
    """Resume a page that was open all along. Its address may be older than what another tab has done."""
    if "s" in query:
        name, share_id = links.decode_link(query["s"])[1], query.get("share", "")
        for data in workspace.contents.data_sets:
            if data.id == name or data.share_id == share_id:
                return Work(workspace, data.id)
    return open_address(workspace, query)


def open_address(workspace: Workspace, query: Mapping[str, str]) -> Work:
    """A link either opens exactly what it says, or raises."""
    token, share_id = query.get("s"), query.get("share")
    if token is None and share_id is None:
        if "upload" in query and workspace.contents.find(query["upload"]) is None:
            raise UploadNotHereError("This address is for an uploaded file that is not here.")
        return open_by_id(workspace, query["upload"]) if "upload" in query else open_last(workspace)
    if token is None:
        return _open_stored(
            workspace, Source("Shared calculator", store.get(str(share_id))), "open a link", share_id
        )
    spec, name, digest = links.decode_link(token)
    if share_id is None:
        if name is None:
            raise InputError(
                "This link is for an uploaded file, but the part that names the share is missing."
            )
        source = bundled_source(name)
        links.require_same_data(source.digest, digest)
        return _open_with(workspace, File.of(source), spec, "open a link")
    if known := next((data for data in workspace.contents.data_sets if data.share_id == share_id), None):
        links.require_same_data(known.file.digest, digest)
        spec = links.decode_link(token, partial(workspace.source, known.file))[0]
        return _open_with(workspace, known.file, spec, "open a link")
    shared = saved.open_saved(store.get(share_id))
    links.require_same_data(shared.source.digest, digest)
    spec = links.decode_link(token, lambda: shared.source)[0]
    wanted = shared if shared.spec == spec else replace(shared, spec=spec, results={}, resolved=None)
    return _open_saved(workspace, wanted, "open a link", share_id)


def _open_stored(workspace: Workspace, source: Source, words: str, share_id: str | None = None) -> Work:
    if not is_model(source.content):
        return _open_saved(workspace, saved.open_saved(source.content), words, share_id)
    target = open_model(source.content).predictor.outputs[0].target
    try:
        known = holding(workspace, file := workspace.hold(source))
        work = open_by_id(
            workspace,
            known.id if known else add_data_set(workspace, file, Step(State(Spec(target=target)))).id,
        )
    finally:
        workspace.release()
    work.amend(share_id=share_id or work.data.share_id)
    return work


def _open_saved(workspace: Workspace, stored: saved.Saved, words: str, share_id: str | None = None) -> Work:
    try:
        file = workspace.hold(stored.source)
        work = _open_with(
            workspace, file, stored.spec_for(Results(workspace, file).table), words, stored.pins
        )
    finally:
        workspace.release()
    drift = None
    with suppress(InputError):  # the page says why it cannot be fitted
        drift = next(iter(saved.drift_notes(stored.results, work.analysis())), None)
    work.amend(share_id=share_id or work.data.share_id, drift=drift and (work.spec, drift.message))
    return work


def _open_with(
    workspace: Workspace, file: File, sent: Spec, words: str, pins: Mapping[str, Spec] | None = None
) -> Work:
    results, known = Results(workspace, file), holding(workspace, file)
    spec = results.checked(sent if file.bundled else with_known_header(sent, results.table))
    first = State(spec, pins=joined((), pins or {}))
    work = open_by_id(
        workspace, file.bundled or (known.id if known else add_data_set(workspace, file, Step(first)).id)
    )
    every_pin = joined(work.state.pins, pins or {})
    if (work.spec, work.state.pins) != (spec, every_pin):
        had_work = known and (known.history.at or not file.bundled) and work.spec != spec
        work.adopt(spec, words, REPLACED if had_work else "", pins=every_pin)
    _count_senders_looks(work, sent)
    return work


def _count_senders_looks(work: Work, sent: Spec) -> None:
    """A revealed model is counted when it is shown, so it is taken off here."""
    view, digest = sent.view, work.data.file.digest
    if view.test_looks or view.test_rows_seen:
        with suppress(InputError):
            told = (
                work.results.test_rows(work.spec),
                view.test_looks - view.reveal_test,
                view.test_rows_seen,
            )
            work.workspace.keeper.update(
                lambda old: replace(old, looks=looks.with_told(old.looks, digest, *told))
            )


def holding(workspace: Workspace, file: File) -> DataSet | None:
    return next((data for data in workspace.contents.data_sets if data.file == file), None)


def add_data_set(workspace: Workspace, file: File, first: Step) -> Work:
    new = DataSet(file.bundled or secrets.token_hex(6), file, History((first,)))

    def added(old: Contents) -> Contents:
        rescued = tuple(other for other in old.rescued if other.digest != file.digest)
        return replace(old.with_data_set(new), rescued=rescued, last_opened=new.id)

    workspace.keeper.update(added)
    return Work(workspace, new.id)
