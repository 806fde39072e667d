"""inspect, fit and predict."""

import json
import re
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from ..analysis import Analysis, analyse
from ..data.catalog import catalog, load, open_source
from ..data.files.reader import match_name
from ..data.table import Source, Table
from ..evaluate.cross_check import CrossCheck, cross_check
from ..evaluate.headline import headline
from ..evaluate.prediction import predict_file, predict_open_parts
from ..notes import InputError, Note
from ..search.auto import build_best
from ..search.proposal import natural_model
from ..search.suspects import suspicions
from ..share import results, saved
from ..share.script import script
from ..share.spreadsheet import to_csv
from ..spec import PerceptronRule, Reading, Spec, Split, View
from ..words import count, listed, quoted


def inspect(args: Namespace) -> None:
    _, table, start = _open(args)
    found = results.inspection(table.with_kinds(start.kinds)) | {"reading": asdict(table.reading)}
    if args.json:
        _print_json(found)
        return
    how = ", ".join(
        f"{name} {value!r}" for name, value in found["reading"].items() if value not in (None, False)
    )
    print(f"{table.name}: {count(len(table), 'row')}; {how}\n")
    _print_table(results.as_text(pd.DataFrame(found["columns"]), 6))
    _print_notes(table.notes)


def fit(args: Namespace) -> None:
    source, table, start = _open(args)
    spec, said = _spec(args, table, start), []
    if args.model == "auto":
        built = build_best(table, spec, keep_features=bool(args.feature))
        spec, said = built.spec, [Note(f"{choice.what}. {choice.why}") for choice in built.choices]
    analysis = analyse(table, spec)
    check = cross_check(analysis)
    notes = [*said, *analysis.notes, *suspicions(analysis.problem, analysis.spec, list(analysis.spec.chosen))]
    outputs: dict[str, Callable[[], bytes]] = {
        "predictions": lambda: to_csv(predict_open_parts(analysis)),
        "save": lambda: saved.save(source, analysis),
        "report": lambda: _report(analysis, check, notes),
        "script": lambda: script(analysis, source.bundled or args.data).encode(),
    }
    for flag, content in outputs.items():
        if path := getattr(args, flag):
            _write(path, content(), args.data)
    if args.json:
        _print_json(results.fit_results(analysis, check, notes))
    else:
        _print_fit(analysis, check, notes)


def predict(args: Namespace) -> None:
    stored = saved.open_saved(open_source(Path(args.saved)).content)
    table = load(stored.source, stored.spec.reading)
    analysis = analyse(table, stored.spec)
    predicted = predict_file(analysis, table, open_source(args.data), _reading(args))
    _write(args.output, to_csv(predicted.frame), args.data, args.saved)
    notes = [*saved.drift_notes(stored.results, analysis), *predicted.notes]
    if args.json:
        _print_json({"rows": len(predicted.frame), "notes": results.note_records(notes)})
    else:
        print(f"Wrote {count(len(predicted.frame), 'prediction')} to {args.output}")
        _print_notes(notes)


def _reading(args: Namespace) -> Reading:
    names = (
        "encoding",
        "separator",
        "decimal",
        "skip_rows",
        "header_rows",
        "skip_footer",
        "keep_case",
        "sheet",
    )
    return Reading(
        **{name: getattr(args, name) for name in names}, day_first=args.dates and args.dates == "day-first"
    )


def _open(args: Namespace) -> tuple[Source, Table, Spec]:
    """The Spec holds how the file is read, and a bundled data set's column kinds."""
    source, reading = open_source(args.data), _reading(args)
    if saved.is_saved(source):
        raise InputError(
            "That is a saved analysis, not a table. Use it with `fitboard predict`, "
            "or open it in the dashboard."
        )
    start = catalog().datasets[source.bundled].spec if source.bundled else Spec(target="")
    reading = start.reading if reading == Reading() else reading
    return source, load(source, reading), Spec(target="", reading=reading, kinds=start.kinds)


def _column(table: Table, typed: str) -> str:
    """A name may be typed in any letter case, as long as only one column matches."""
    alike = [name for name in table.columns if match_name(name) == match_name(typed)]
    return alike[0] if len(alike) == 1 else table[typed].name


def _spec(args: Namespace, table: Table, spec: Spec) -> Spec:
    for name in args.categorical:
        spec = spec.with_kind(_column(table, name), "nominal")
    target = table.with_kinds(spec.kinds)[_column(table, args.target)]
    model = args.model
    if model in (None, "auto"):
        two_numbers = (
            model is None and target.levels is None
        )  # least squares stays the default for any number
        model = (
            "logistic"
            if args.positive or args.cut
            else "least-squares"
            if two_numbers
            else natural_model(target)
        )
    spec = spec.but(
        target=target.name,
        features=tuple(dict.fromkeys(_column(table, name) for name in args.feature))
        if args.feature
        else None,
        model=model,
        alpha=args.alpha,
        l1_ratio=args.l1_ratio,
        intercept=not args.no_intercept,
        perceptron=PerceptronRule(bias=not args.no_intercept),
        log_target=args.log_target,
        positive=args.positive,
        cuts=tuple(args.cut),
        missing="drop" if args.drop_missing else "fill",
        split=_split(args, table),
        view=View(robust=args.robust, reveal_test=args.test, test_looks=int(args.test)),
    )
    _require_fitting_flags(args, spec)
    return spec


def _require_fitting_flags(args: Namespace, spec: Spec) -> None:
    """A flag that would be ignored is refused, so that nobody believes it took effect."""
    idle = {
        "--alpha": args.alpha is not None
        and (args.model == "auto" or spec.model in ("least-squares", "perceptron")),
        "--no-intercept": args.no_intercept and args.model == "auto",
        "--drop-missing": args.drop_missing and args.model == "auto",
        "--log-target": args.log_target and spec.classifies,
        "--positive": args.positive is not None and (not spec.classifies or bool(args.cut)),
        "--cut": bool(args.cut) and not spec.classifies,
        "--robust": args.robust and (args.model == "auto" or spec.model != "least-squares"),
    }
    if flags := [flag for flag, is_idle in idle.items() if is_idle]:
        raise InputError(
            f"{listed(flags)} would have no effect with the model {args.model or spec.model} as given."
        )


def _split(args: Namespace, table: Table) -> Split:
    shares = re.fullmatch(r"([0-9]+)/([0-9]+)(?:/([0-9]+))?", args.split)
    if not shares:
        raise InputError(f"--split takes three whole percentages such as 60/20/20, not {quoted(args.split)}.")
    train, validation, test = (int(share or 0) for share in shares.groups())
    for method in ("column", "time", "group"):
        if column := getattr(args, f"split_{method}"):
            return Split(train, validation, test, args.seed, method, _column(table, column))
    return Split(train, validation, test, args.seed)


def _report(analysis: Analysis, check: CrossCheck, notes: list[Note]) -> bytes:
    from ..share.report import report  # plotly is slow to import

    return report(analysis, check, notes).encode()


def _write(path: str, content: bytes, *inputs: str) -> None:
    if Path(path).exists() and any(Path(given).exists() and Path(path).samefile(given) for given in inputs):
        raise InputError(f"Writing to {path} would overwrite the input. Choose another name.")
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _print_json(found: dict[str, Any]) -> None:
    print(json.dumps(results.plain(found), indent=2))


def _print_table(frame: pd.DataFrame) -> None:
    print(frame.to_string(index=False), end="\n\n")


def _print_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        print(f"{'Warning' if note.warning else 'Note'}: {note.message}")


def _print_fit(analysis: Analysis, check: CrossCheck, notes: list[Note]) -> None:
    top = headline(analysis)
    print(top.sentence, end="\n\n")
    _print_table(
        pd.DataFrame(
            [
                {"": card.metric.title, **card.values, f"baseline, {analysis.lead}": card.baseline}
                for card in top.cards
            ]
        )
    )
    _print_table(results.readable_terms(analysis))
    print(f"Cross-check: {check.verdict}. {check.explanation}")
    _print_notes(notes)
