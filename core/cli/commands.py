"""inspect, fit and table."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

import pandas as pd

from ..data.catalog import open_source
from ..distributed.pipeline import analyse_whole
from ..distributed.whole import PartOfWhole
from ..export.at_risk import most_at_risk
from ..export.descriptives import descriptives
from ..export.findings import Findings, Grouping, findings
from ..export.group_table import readable_groups
from ..export.model_alone import calculator_of, written
from ..export.model_table import model_table, numbered
from ..export.paragraph import paragraph
from ..export.predictions import as_file, predict_open_parts
from ..export.r_script import r_script
from ..export.records import fit_results, inspection
from ..export.script import script
from ..export.spreadsheet import to_csv
from ..export.table_files import table_file
from ..export.tables import as_text, readable, readable_terms
from ..models.families.registry import learns_curves
from ..notes import InputError, Note
from ..results.analysis import Analysis, analyse
from ..results.checks.costs import decide, decision_in_words, has_threshold
from ..results.explain.importance import importance_table
from ..results.summary.equation import joint_sentence, statistics_in_words
from ..results.summary.headline import headline, side_by_side
from ..search.auto import build_best
from ..storage import saved
from ..words import count
from .choices import column_named, require_grouping, spec_from
from .on_cluster import files_of, is_on_dask, showing_progress
from .opening import open_data, open_for_fit
from .outputs import print_json, print_notes, print_table, write


def inspect(args: Namespace) -> None:
    opened = open_data(args, {})
    table, start = opened.table, opened.start
    found = inspection(table.with_kinds(start.kinds)) | {"reading": asdict(table.reading)}
    if args.json:
        print_json(found)
        return
    how = ", ".join(
        f"{name} {value!r}" for name, value in found["reading"].items() if value not in (None, False)
    )
    print(f"{table.name}: {count(len(table), 'row')}; {how}\n")
    print_table(as_text(pd.DataFrame(found["columns"]), 6))
    print_notes(table.notes)


def fit(args: Namespace) -> None:
    with showing_progress() if is_on_dask(args) else nullcontext():
        printing = _fit(args)
    printing()


def _fit(args: Namespace) -> Callable[[], None]:
    """Does the work and writes the files. What it returns prints the result."""
    opened = open_for_fit(args)
    source, table, pins = opened.source, opened.table, opened.pins
    spec, said = spec_from(args, table, opened.start, names_a_model="model" in opened.given)
    said = [*opened.notes, *said]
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
    grouping = Grouping(
        args.by and column_named(analysis.table, args.by), args.ratio_study, args.trim, args.cross_validate
    )
    require_grouping(args)
    found = findings(analysis, said, grouping if args.by or args.ratio_study else None)
    outputs: dict[str, Callable[[], bytes]] = {
        "predictions": lambda: as_file(
            predict_open_parts(analysis, source), args.predictions, args.keep_format
        ),
        "save": lambda: saved.save(source, analysis, pins),
        "report": lambda: _report(found),
        "script": lambda: script(analysis, source.bundled or args.data).encode(),
        "table": lambda: table_file(model_table(numbered([analysis]), args.stars), args.table),
        "at_risk": lambda: to_csv(most_at_risk(analysis)),
        "r_script": lambda: r_script(analysis).encode(),
        "paragraph": lambda: paragraph(analysis).encode(),
        "descriptives": lambda: _descriptives(analysis, args.descriptives_by, args.descriptives),
        "save_model": lambda: written(alone(), "model"),
        "sql": lambda: written(alone(), "sql", args.dialect or "sqlite"),
        "workbook": lambda: written(alone(), "workbook"),
        "python": lambda: written(alone(), "python"),
    }
    inputs = files_of(args) if is_on_dask(args) else [args.data]
    for flag, content in outputs.items():
        if path := getattr(args, flag):
            write(path, content(), *inputs, *args.append, *filter(None, [args.spec, args.join]))
    return (
        partial(print_json, fit_results(*found))
        if args.json
        else partial(_print_fits, found, args.cross_validate)
    )


def _descriptives(analysis: Analysis, by: str | None, path: str) -> bytes:
    return table_file(
        descriptives(analysis.problem, analysis.spec, by and column_named(analysis.table, by)), path
    )


def _print_fits(found: list[Findings], cross_validated: bool) -> None:
    if found[1:]:
        print_table(side_by_side(found[0].analysis))
    for findings_of_target in found:
        _print_fit(findings_of_target, cross_validated)


def _with_threshold(analysis: Analysis, said: list[Note], by_cost: bool) -> tuple[Analysis, list[Note]]:
    if not has_threshold(analysis):
        raise InputError("A threshold needs two classes, and a model that gives probabilities.")
    if not by_cost:
        return analysis, said
    best = decide(analysis)
    view = replace(analysis.spec.view, threshold=best.threshold)
    return analysis.viewed(view), [*said, Note("threshold", decision_in_words(analysis, best))]


def table(args: Namespace) -> None:
    analyses = [saved.open_saved(open_source(Path(path)).content).analysis() for path in args.saved]
    write(args.output, table_file(model_table(numbered(analyses), args.stars), args.output), *args.saved)
    print(f"Wrote {count(len(analyses), 'model')} to {args.output}")


def _report(found: list[Findings]) -> bytes:
    from ..export.report import report  # plotly is slow to import

    return report(found).encode()


def _print_fit(found: Findings, cross_validated: bool) -> None:
    analysis, check, notes, top = found.analysis, found.check, found.notes, headline(found.analysis)
    print(top.sentence, end="\n\n")
    print_table(
        pd.DataFrame(
            [
                {"": card.metric.title, **card.values, f"baseline, {analysis.lead}": card.baseline}
                for card in top.cards
            ]
        )
    )
    print_table(
        as_text(importance_table(analysis)) if learns_curves(analysis.spec) else readable_terms(analysis)
    )
    print(*(f"{name} {value}" for name, value in statistics_in_words(analysis).items()), sep="; ")
    if analysis.spec.instruments:
        print("\nThe first stage:")
        print_table(readable(analysis, analysis.inference.first_stage))
    if joint := joint_sentence(analysis):
        print(joint)
    if found.groups is not None:
        print(f"\nOn the {'cross-validated' if cross_validated else analysis.judged_on} rows:")
        print_table(readable_groups(analysis.spec, analysis.unit, found.groups))
    print(f"Cross-check: {check.verdict}. {check.explanation}")
    print_notes(notes)
