"""From the flags, and perhaps a --spec file, to a Spec. A flag overrules the file."""

import json
import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..design.target import is_categorical
from ..families import usual_model
from ..notes import InputError, Note
from ..reading.column import Column
from ..reading.files.reader import match_name
from ..reading.table import Table
from ..share.document import read_document
from ..spec import Spec, Split
from ..words import listed, names, quoted

_READING_FLAGS = (
    "encoding",
    "separator",
    "decimal",
    "skip_rows",
    "header_rows",
    "skip_footer",
    "keep_case",
    "sheet",
)
_FLAGS = {
    "alpha": "--alpha",
    "log_target": "--log-target",
    "positive": "--positive",
    "cuts": "--cut",
    "robust": "--robust",
}


def reading_from(args: Namespace) -> dict[str, Any]:
    """The settings that flags give."""
    given = {name: getattr(args, name) for name in _READING_FLAGS if getattr(args, name) is not False}
    given["day_first"] = args.dates and args.dates == "day-first"
    return {name: value for name, value in given.items() if value is not None}


def spec_file(path: str | None) -> dict[str, Any]:
    """A Spec as plain data, or the analysis.json of a saved file."""
    if path is None:
        return {}
    try:
        content = Path(path).read_bytes()
        fields = json.loads(content)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise InputError(f'{path} must hold one JSON object, such as {{"target": "price"}}.')
    return read_document(content, "file")[0].to_dict() if "version" in fields else fields


def spec_from(args: Namespace, table: Table, spec: Spec, names_a_model: bool) -> tuple[Spec, list[Note]]:
    """`spec` is what the file and the catalogue say."""
    for name in args.categorical:
        spec = spec.with_kind(_column(table, name), "nominal")
    if not (args.target or spec.target):
        raise InputError("Name the column to predict, with --target or in the --spec file.")
    target = table.with_kinds(spec.kinds)[_column(table, args.target or spec.target)]
    model, also = _model(args, target, spec if names_a_model else None), _columns(table, args.also)
    _require_used_terms(table, spec)
    if spec.features:
        spec = spec.without(target.name, *(also or ()))
    if names_a_model and model != spec.model:
        spec = spec.with_model(model)
    flagged = {
        "model": model,
        "also": also,
        "features": _columns(table, args.feature),
        "alpha": args.alpha,
        "log_target": args.log_target or None,
        "positive": args.positive,
        "cuts": tuple(args.cut) or None,
        "missing": "drop" if args.drop_missing else None,
        "split": _split(args, table, spec.split),
    }
    spec = spec.but(
        target=target.name, **{name: value for name, value in flagged.items() if value is not None}
    )
    revealed = args.test or spec.view.reveal_test
    looks = max(spec.view.test_looks, int(revealed))
    spec = spec.with_view(robust=args.robust or spec.view.robust, reveal_test=revealed, test_looks=looks)
    if args.no_intercept:
        no_bias = replace(spec.perceptron, bias=False)
        spec = spec.but(perceptron=no_bias) if spec.takes("perceptron") else spec.but(intercept=False)
    _require_fitting_flags(args, spec)
    if args.l1_ratio is None:
        return spec, []
    with_share = spec.but(l1_ratio=args.l1_ratio)
    ignored = Note(f"--l1-ratio has no effect with the model {spec.model}.", warning=True)  # always accepted
    return (with_share, []) if spec.takes("l1_ratio") else (spec, [ignored])


def _require_used_terms(table: Table, spec: Spec) -> None:
    """A slip in a hand-written file must not pass for a term that was fitted."""
    for name in [shape.column for shape in spec.shapes] + [name for pair in spec.products for name in pair]:
        table[name]
    for pair in spec.products if spec.features is not None else ():
        if not set(pair) <= set(spec.chosen):
            raise InputError(f"The product of {names(pair)} needs both among the features.")


def _model(args: Namespace, target: Column, given: Spec | None) -> str:
    if args.model not in (None, "auto"):
        return str(args.model)
    if given:
        return given.model
    # Least squares stays the default for any number, even one with two values.
    holds_classes = is_categorical(target) if args.model == "auto" else target.levels is not None
    return usual_model(bool(args.positive or args.cut or holds_classes))


def _column(table: Table, typed: str) -> str:
    """A name may be typed in any letter case, as long as only one column matches."""
    alike = [name for name in table.columns if match_name(name) == match_name(typed)]
    return alike[0] if len(alike) == 1 else table[typed].name


def _columns(table: Table, typed: list[str] | None) -> tuple[str, ...] | None:
    return tuple(dict.fromkeys(_column(table, name) for name in typed)) if typed else None


def _require_fitting_flags(args: Namespace, spec: Spec) -> None:
    """A flag that would be ignored is refused, so that nobody believes it took effect."""
    idle = [_FLAGS.get(option, option) for option in spec.idle_choices()]
    idle += ["--positive"] * bool(args.positive is not None and args.cut)
    if args.model == "auto":  # it decides these itself
        given = {
            "--alpha": args.alpha is not None,
            "--no-intercept": args.no_intercept,
            "--drop-missing": args.drop_missing,
            "--robust": args.robust,
        }
        idle += [flag for flag, is_given in given.items() if is_given]
    if idle:
        flags = listed(dict.fromkeys(idle))
        raise InputError(f"{flags} would have no effect with the model {args.model or spec.model} as given.")


def _split(args: Namespace, table: Table, split: Split) -> Split:
    if args.split is not None:
        shares = re.fullmatch(r"([0-9]+)/([0-9]+)(?:/([0-9]+))?", args.split)
        if not shares:
            raise InputError(
                f"--split takes three whole percentages such as 60/20/20, not {quoted(args.split)}."
            )
        train, validation, test = (int(share or 0) for share in shares.groups())
        split = replace(split, train=train, validation=validation, test=test)
    for method in ("column", "time", "group"):
        if column := getattr(args, f"split_{method}"):
            split = replace(split, method=method, column=_column(table, column))
    return split if args.seed is None else replace(split, seed=args.seed)
