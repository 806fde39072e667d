"""The forecast command."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from ..data.catalog import catalog, load, open_source
from ..data.table import Table
from ..design.derived import prepared
from ..export.forecast_report import forecast_record, forecast_report, outlook_table, summary_sentences
from ..export.spreadsheet import to_csv
from ..forecast.forecast import forecast_of
from ..forecast.plans import plan_from
from ..notes import InputError
from ..spec import Forecasting, Reading, Spec, Timeline
from ..storage import saved
from .choices import column_named
from .on_cluster import showing_progress
from .opening import open_data
from .outputs import print_json, print_notes, print_table, write


def forecast(args: Namespace) -> None:
    opened = open_data(args, {})
    listed_as = catalog().datasets[opened.source.bundled].spec if opened.source.bundled else opened.start
    start = opened.start if opened.start.forecast or not listed_as.forecast else listed_as
    table = prepared(opened.table, start)
    with showing_progress() if args.series else nullcontext():
        found = forecast_of(opened.table, spec := _spec_from(args, table, start))
    if args.future:
        plan = plan_from(
            load(open_source(args.future), Reading(day_first=table.reading.day_first)), found.panel, spec
        )
        found = replace(found, spec=spec.but(forecast=replace(found.options, plan=plan)))
    outputs: dict[str, Callable[[], bytes]] = {
        "output": lambda: to_csv(found.to_frame()),
        "report": lambda: forecast_report(found, table).encode(),
        "save": lambda: saved.save_choices(opened.source, table, found.spec, opened.pins),
    }
    for flag, content in outputs.items():
        if path := getattr(args, flag):
            write(path, content(), args.data, *filter(None, [args.future]))
    found = replace(found, notes=(*table.notes, *found.notes))
    if args.json:
        print_json(forecast_record(found))
        return
    print(*summary_sentences(found), sep="\n", end="\n\n")
    print_table(outlook_table(found, found.outlook()))
    print_notes(found.notes)


def _spec_from(args: Namespace, table: Table, start: Spec) -> Spec:
    """A saved forecast brings its own choices, and flags overrule them."""
    timeline, horizon = (
        start.timeline or Timeline(),
        args.horizon or (start.forecast and start.forecast.horizon),
    )
    if (
        not (args.target or start.target)
        or not (args.time or timeline.time)
        or not horizon
        or args.horizon == 0
    ):
        raise InputError("A forecast needs --target, --time and a --horizon of at least 1.")
    named = {
        key: column_named(table, typed)
        for key in ("time", "within", "series")
        if (typed := getattr(args, key))
    }
    options = replace(start.forecast or Forecasting(horizon), horizon=horizon)
    options = replace(
        options, total_by=args.total_by or options.total_by, keep_last=args.keep_last or options.keep_last
    )
    features = args.feature or (start.chosen if start.forecast else ())
    spec = start.with_features(list(dict.fromkeys(column_named(table, name) for name in features)))
    spec = spec.but(
        target=column_named(table, args.target or start.target),
        timeline=replace(timeline, **named),
        forecast=options,
    )
    return spec.with_view(reveal_test=args.test or spec.view.reveal_test)
