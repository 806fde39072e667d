"""inspect, fit, predict and table."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..data.catalog import catalog, is_distributed, load, open_source
from ..data.table import Source, Table
from ..distributed.pipeline import analyse_whole
from ..distributed.whole import PartOfWhole, open_whole
from ..export.findings import Findings, findings
from ..export.group_table import readable_groups
from ..export.model_alone import calculator_of, written
from ..export.model_table import model_table, numbered
from ..export.predictions import as_file, predict_open_parts
from ..export.records import fit_results, inspection, note_records, plain
from ..export.script import script
from ..export.table_files import table_file
from ..export.tables import as_text, readable_terms
from ..models.families.registry import learns_curves
from ..notes import InputError, Note
from ..results.analysis import Analysis, analyse
from ..results.checks.costs import decide, decision_in_words, has_threshold
from ..results.explain.importance import importance_table
from ..results.summary.equation import joint_sentence, statistics_in_words
from ..results.summary.headline import headline, side_by_side
from ..search.auto import build_best
from ..spec import Reading, Spec
from ..storage import saved
from ..words import count
from .choices import column_named, reading_from, spec_file, spec_from
from .on_cluster import files_of, is_on_dask, place_of, predict_folder, require_summable, showing_progress
from .outputs import write


def inspect(args: Namespace) -> None:
    _, table, start, *_ = _open(args, {})
    found = inspection(table.with_kinds(start.kinds)) | {"reading": asdict(table.reading)}
    if args.json:
        _print_json(found)
        return
    how = ", ".join(
        f"{name} {value!r}" for name, value in found["reading"].items() if value not in (None, False)
    )
    print(f"{table.name}: {count(len(table), 'row')}; {how}\n")
    _print_table(as_text(pd.DataFrame(found["columns"]), 6))
    _print_notes(table.notes)


def fit(args: Namespace) -> None:
    with showing_progress() if is_on_dask(args) else nullcontext():
        printing = _fit(args)
    printing()


def _fit(args: Namespace) -> Callable[[], None]:
    """Does the work and writes the files. What it returns prints the result."""
    source, table, start, given, pins = (_open_on_dask if is_on_dask(args) else _open)(
        args, spec_file(args.spec)
    )
    spec, said = spec_from(args, table, start, names_a_model="model" in given)
    if args.model == "auto":
        built = build_best(table, spec, keep_features=spec.features is not None)
        spec, said = (
            built.spec,
            [*said, *(Note("automatic choice", f"{choice.what}. {choice.why}") for choice in built.choices)],
        )
    analysis = analyse_whole(table, spec) if isinstance(table, PartOfWhole) else analyse(table, spec)
    if args.costs or args.threshold is not None:
        analysis, said = _with_threshold(analysis, said, by_cost=bool(args.costs))
    alone = cache(lambda: calculator_of(analysis, args.refit))
    grouping = args.by and column_named(analysis.table, args.by)
    found = findings(analysis, said, grouping, args.ratio_study)
    outputs: dict[str, Callable[[], bytes]] = {
        "predictions": lambda: as_file(
            predict_open_parts(analysis, source), args.predictions, args.keep_format
        ),
        "save": lambda: saved.save(source, analysis, pins),
        "report": lambda: _report(found),
        "script": lambda: script(analysis, source.bundled or args.data).encode(),
        "table": lambda: table_file(model_table(numbered([analysis]), args.stars), args.table),
        "save_model": lambda: written(alone(), "model"),
        "sql": lambda: written(alone(), "sql", args.dialect or "sqlite"),
        "workbook": lambda: written(alone(), "workbook"),
        "python": lambda: written(alone(), "python"),
    }
    inputs = files_of(args) if is_on_dask(args) else [args.data]
    for flag, content in outputs.items():
        if path := getattr(args, flag):
            write(path, content(), *inputs, *filter(None, [args.spec]))
    return partial(_print_json, fit_results(*found)) if args.json else partial(_print_fits, found)


def _print_fits(found: list[Findings]) -> None:
    if found[1:]:
        _print_table(side_by_side(found[0].analysis))
    for findings_of_target in found:
        _print_fit(findings_of_target)


def _with_threshold(analysis: Analysis, said: list[Note], by_cost: bool) -> tuple[Analysis, list[Note]]:
    if not has_threshold(analysis):
        raise InputError("A threshold needs two classes, and a model that gives probabilities.")
    if not by_cost:
        return analysis, said
    best = decide(analysis)
    view = replace(analysis.spec.view, threshold=best.threshold)
    return analysis.viewed(view), [*said, Note("threshold", decision_in_words(analysis, best))]


def predict(args: Namespace) -> None:
    predictor, drift = saved.predictor_in(open_source(Path(args.saved)).content)
    reading = Reading(**reading_from(args))
    if is_on_dask(args) or Path(args.data).is_dir():
        with showing_progress():
            rows, said = predict_folder(args, predictor, reading)
    else:
        predicted = predictor.predict_file(open_source(args.data), reading)
        write(args.output, as_file(predicted, args.output, args.keep_format), args.data, args.saved)
        rows, said = len(predicted.frame), list(predicted.notes)
    if args.json:
        _print_json({"rows": rows, "notes": note_records([*drift, *said])})
    else:
        print(f"Wrote {count(rows, 'prediction')} to {args.output}")
        _print_notes([*drift, *said])


def table(args: Namespace) -> None:
    analyses = [saved.open_saved(open_source(Path(path)).content).analysis() for path in args.saved]
    write(args.output, table_file(model_table(numbered(analyses), args.stars), args.output), *args.saved)
    print(f"Wrote {count(len(analyses), 'model')} to {args.output}")


class _Opened(NamedTuple):
    source: Source
    table: Table
    start: Spec
    given: dict[str, Any]  # the choices that came in a file
    pins: Mapping[str, Spec] | None = None


def _open(args: Namespace, given: dict[str, Any]) -> _Opened:
    """A bundled data set brings its reading and its column kinds, and a saved analysis all its choices."""
    source = open_source(args.data)
    stored = saved.open_saved(source.content) if saved.is_saved(source) else None
    read = cache(partial(load, source := stored.source if stored else source))
    given = (stored.spec_for(read).to_dict() if stored else {}) | given
    start = _start(args, source.bundled, given)
    return _Opened(source, read(start.reading), start, given, stored.pins if stored else None)


def _open_on_dask(args: Namespace, given: dict[str, Any]) -> _Opened:
    require_summable(args)
    start = _start(args, args.data if is_distributed(args.data) else None, given)
    whole = open_whole(place_of(args), start.reading, args.scheduler or "")
    return _Opened(Source(args.data, b""), whole, start, given)


def _start(args: Namespace, bundled: str | None, given: dict[str, Any]) -> Spec:
    listed_as = catalog().datasets[bundled].spec if bundled else Spec(target="")
    start = Spec.from_dict({"target": "", "reading": listed_as.reading, "kinds": listed_as.kinds} | given)
    return start.but(reading=replace(start.reading, **reading_from(args)))


def _report(found: list[Findings]) -> bytes:
    from ..export.report import report  # plotly is slow to import

    return report(found).encode()


def _print_json(found: dict[str, Any]) -> None:
    print(json.dumps(plain(found), indent=2))


def _print_table(frame: pd.DataFrame) -> None:
    print(frame.to_string(index=False), end="\n\n")


def _print_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        print(f"{'Warning' if note.warning else 'Note'}: {note.message}")


def _print_fit(found: Findings) -> None:
    analysis, check, notes, top = found.analysis, found.check, found.notes, headline(found.analysis)
    print(top.sentence, end="\n\n")
    _print_table(
        pd.DataFrame(
            [
                {"": card.metric.title, **card.values, f"baseline, {analysis.lead}": card.baseline}
                for card in top.cards
            ]
        )
    )
    _print_table(
        as_text(importance_table(analysis)) if learns_curves(analysis.spec) else readable_terms(analysis)
    )
    print(*(f"{name} {value}" for name, value in statistics_in_words(analysis).items()), sep="; ")
    if joint := joint_sentence(analysis):
        print(joint)
    if found.groups is not None:
        print(f"\nOn the {analysis.judged_on} rows:")
        _print_table(readable_groups(analysis, found.groups))
    print(f"Cross-check: {check.verdict}. {check.explanation}")
    _print_notes(notes)
