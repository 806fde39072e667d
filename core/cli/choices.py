"""From the flags, and perhaps a --spec file, to a Spec. A flag overrules the file."""

import csv
import re
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.column import Column
from ..data.days import day_number
from ..data.reader import match_name
from ..data.table import Table
from ..design.derived import prepared
from ..design.problem import default_features
from ..design.subjects import without_subject
from ..design.target import is_categorical
from ..models.families.registry import idle_choices, takes, with_model
from ..models.outcomes.classes import CLASSES
from ..models.outcomes.quantities import QUANTITY
from ..models.outcomes.survival import SURVIVAL
from ..notes import InputError, Note
from ..spec import MOST_ABSORBED, MOST_DEGREE, ROLES, Spec, Survival
from ..words import listed, names, quoted

_READING_FLAGS = (
    "encoding",
    "separator",
    "decimal",
    "skip_rows",
    "header_rows",
    "skip_footer",
    "keep_case",
    "keep_totals",
    "keep_codes",
    "sheet",
)
_FLAGS = {
    "cuts": "--cut",
    "intercept": "--no-intercept",
    "survival": "--event, --start or --horizon",
    "second_cluster": "--cluster",
    "instruments": "--instrument",
}  # the others are named as their options


def reading_from(args: Namespace) -> dict[str, Any]:
    """The settings that flags give."""
    given = {name: getattr(args, name) for name in _READING_FLAGS if getattr(args, name) is not False}
    given["day_first"] = args.dates and args.dates == "day-first"
    return {name: value for name, value in given.items() if value is not None}


def spec_from(args: Namespace, table: Table, spec: Spec, names_a_model: bool) -> tuple[Spec, list[Note]]:
    """`spec` is what the file and the catalogue say."""
    spec = _with_columns(args, table, spec)
    table = prepared(table, spec)
    if not (args.target or spec.target):
        raise InputError("Name the column to predict, with --target or in the --spec file.")
    target = table[column_named(table, args.target or spec.target)]
    model, also = _model(args, target, spec if names_a_model else None), _columns(table, args.also)
    _require_used_terms(table, spec)
    if spec.features:
        spec = spec.without(target.name, *(also or ()))
    if names_a_model and model != spec.model:
        spec = with_model(spec, model)
    flagged: dict[str, Any] = {
        "model": model,
        "also": also,
        "features": _columns(table, args.feature),
        "alpha": args.alpha,
        "log_target": args.log_target or None,
        "positive": args.positive,
        "cuts": tuple(args.cut) or None,
        "missing": "drop"
        if args.drop_missing
        else "fill"
        if args.fill_missing
        else "auto"
        if args.impute
        else None,
        "impute": args.impute or (False if args.drop_missing or args.fill_missing else None),
        "quantile": args.quantile,
        "centred": args.centre or None,
    } | _roles(args, table)
    spec = spec.but(second_cluster=None) if args.cluster else spec
    spec = spec.but(
        target=target.name, **{name: value for name, value in flagged.items() if value is not None}
    )
    spec = _with_survival(args, table, spec)
    spec = without_subject(spec) if args.independent else spec
    spec = _with_view(args, table, _with_terms(args, table, _with_split(args, table, spec)))
    if args.no_intercept:
        no_bias = replace(spec.perceptron, bias=False)
        spec = spec.but(perceptron=no_bias) if takes(spec, "perceptron") else spec.but(intercept=False)
    _require_fitting_flags(args, spec)
    if args.l1_ratio is None:
        return spec, []
    with_share = spec.but(l1_ratio=args.l1_ratio)
    ignored = Note(
        "idle flag", f"--l1-ratio has no effect with the model {spec.model}.", warning=True
    )  # always accepted
    return (with_share, []) if takes(spec, "l1_ratio") else (spec, [ignored])


def _roles(args: Namespace, table: Table) -> dict[str, Any]:
    if len(clusters := _columns(table, args.cluster) or ()) > 2:
        raise InputError("--cluster is given more than twice, and errors are clustered in at most two ways.")
    if len(absorb := _columns(table, args.absorb) or ()) > MOST_ABSORBED:
        raise InputError(f"--absorb takes up to {MOST_ABSORBED} columns.")
    single = {str(role): typed for role in ROLES if role != "cluster" and (typed := getattr(args, role))}
    return {
        **{role: column_named(table, typed) for role, typed in single.items()},
        **dict(zip(("cluster", "second_cluster"), clusters, strict=False)),
        "absorb": absorb or None,
        "endogenous": _columns(table, args.endogenous),
        "instruments": _columns(table, args.instrument),
    }


def _with_survival(args: Namespace, table: Table, spec: Spec) -> Spec:
    given = {
        name: column_named(table, typed) for name in ("event", "start") if (typed := getattr(args, name))
    }
    told = {
        "happened": args.happened,
        "until": args.until and day_number(args.until),
        "horizon": args.horizon,
    }
    changes: dict[str, Any] = given | {name: value for name, value in told.items() if value is not None}
    if args.at_risk and not (changes or spec.survival):
        raise InputError("--at-risk needs a time to an event. Give --event or --start.")
    return (
        spec.but(survival=replace(Survival() if given else spec.survival or Survival(), **changes))
        if changes
        else spec
    )


def _with_columns(args: Namespace, table: Table, spec: Spec) -> Spec:
    """A formula may need a column's kind, and a kind may be a derived column's."""
    for name, formula in args.derive:
        spec = spec.with_derived(name, formula)
    named = Table(
        {
            **table.columns,
            **{derived.name: Column(derived.name, "numeric", np.empty(0)) for derived in spec.derived},
        }
    )
    for name in args.categorical:
        spec = spec.with_kind(column_named(named, name), "nominal")
    for typed, order in args.order:
        name = column_named(named, typed)
        levels = tuple(level.strip() for level in next(csv.reader([order]), []))
        known = prepared(table, spec.with_kind(name, "ordinal", ()))[name].levels or ()
        if strangers := [level for level in levels if level not in known]:
            raise InputError(
                f"{quoted(name)} has no level {names(strangers)} to order. It has {names(known, 20)}."
            )
        spec = spec.with_kind(name, "ordinal", levels)
    return spec


def _with_terms(args: Namespace, table: Table, spec: Spec) -> Spec:
    """A column that a term is asked of becomes a feature."""
    pairs = [(column_named(table, left), column_named(table, right)) for left, right in args.product]
    shapes: list[tuple[str, dict[str, Any]]] = [
        (column_named(table, name), {"reference": level}) for name, level in args.reference
    ]
    for typed, degree in args.power:
        if not table[name := column_named(table, typed)].is_quantity or degree not in map(
            str, range(1, MOST_DEGREE + 1)
        ):
            raise InputError(
                f"--power takes a numeric column and a whole number up to {MOST_DEGREE}, "
                f"not {names([name, degree])}."
            )
        shapes.append((name, {"curve": "polynomial", "degree": int(degree)}))
    if square := next((left for left, right in pairs if left == right), None):
        raise InputError(
            f"A product needs two different columns. For the square of {quoted(square)}, use --power."
        )
    for name, changes in shapes:
        spec = spec.with_shape(name, **changes)
    if needed := [
        *(name for pair in pairs for name in pair),
        *(name for name, _ in shapes),
        *spec.endogenous,
    ]:
        features = default_features(table, spec) if spec.features is None else spec.features
        spec = spec.with_features(list(dict.fromkeys([*features, *needed])))
    return spec.but(products=tuple({frozenset(pair): pair for pair in (*spec.products, *pairs)}.values()))


def _with_view(args: Namespace, table: Table, spec: Spec) -> Spec:
    if len([flag for flag in (args.robust, args.errors, args.cluster) if flag]) > 1:
        raise InputError("--robust, --errors and --cluster each choose the standard errors. Give one.")
    if args.errors or args.robust:
        spec = spec.with_errors(args.errors or "HC3")
    elif args.cluster:
        spec = spec.with_view(errors="auto")
    if args.costs and args.threshold is not None:
        raise InputError("--costs and --threshold each set the threshold. Give one.")
    if args.costs:
        spec = spec.with_view(miss_cost=args.costs[0], alarm_cost=args.costs[1])
    if args.threshold is not None:
        spec = spec.with_view(threshold=args.threshold)
    view, revealed = spec.view, args.test or spec.view.reveal_test
    return spec.with_view(
        reveal_test=revealed,
        test_looks=max(view.test_looks, int(revealed)),
        joint=_columns(table, args.joint) or view.joint,
        mean_interval=args.mean_interval or view.mean_interval,
    )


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
    if args.event or args.start:
        return SURVIVAL.usual_model
    if given:
        return given.model
    has_classes = args.positive or args.cut or (is_categorical(target) and not args.log_target)
    return (CLASSES if has_classes else QUANTITY).usual_model


def column_named(table: Table, typed: str) -> str:
    """A name may be typed in any letter case, as long as only one column matches."""
    alike = [name for name in table.columns if match_name(name) == match_name(typed)]
    return alike[0] if len(alike) == 1 else table[typed].name


def _columns(table: Table, typed: list[str] | None) -> tuple[str, ...] | None:
    return tuple(dict.fromkeys(column_named(table, name) for name in typed)) if typed else None


def _require_fitting_flags(args: Namespace, spec: Spec) -> None:
    """A flag that would be ignored is refused, so that nobody believes it took effect."""
    idle = [_FLAGS.get(option, f"--{option.replace('_', '-')}") for option in idle_choices(spec)]
    idle += ["--positive"] * bool(args.positive is not None and args.cut)
    if args.model == "auto":  # it decides these itself
        given = {
            "--alpha": args.alpha is not None,
            "--no-intercept": args.no_intercept,
            "--drop-missing": args.drop_missing,
            "--robust": args.robust,
            "--errors": args.errors,
            "--cluster": args.cluster,
            "--impute": args.impute,
            "--absorb": args.absorb,
            "--instrument": args.instrument,
            "--joint": args.joint,
            "--mean-interval": args.mean_interval,
        }
        idle += [flag for flag, is_given in given.items() if is_given]
    if args.descriptives_by and not args.descriptives:
        raise InputError("--descriptives-by groups the table of --descriptives, so it needs that.")
    if args.stars and not args.table:
        raise InputError("--stars marks a table, so it needs --table.")
    if args.dialect and not args.sql:
        raise InputError("--dialect is that of --sql, so it needs --sql.")
    if args.refit and not (args.save_model or args.sql or args.workbook or args.python):
        raise InputError(
            "--refit changes only what --save-model, --sql, --workbook and --python write. Give one."
        )
    if idle:
        flags = listed(dict.fromkeys(idle))
        raise InputError(f"{flags} would have no effect with the model {args.model or spec.model} as given.")


def _with_split(args: Namespace, table: Table, spec: Spec) -> Spec:
    if args.split is not None:
        shares = re.fullmatch(r"([0-9]+)/([0-9]+)(?:/([0-9]+))?", args.split)
        if not shares:
            raise InputError(
                f"--split takes three whole percentages such as 60/20/20, not {quoted(args.split)}."
            )
        train, validation, test = (int(share or 0) for share in shares.groups())
        spec = spec.with_split(train=train, validation=validation, test=test)
    for method in ("column", "time", "group"):
        if column := getattr(args, f"split_{method}"):
            spec = spec.with_split(method=method, column=column_named(table, column))
    spec = spec.with_split(method="hash", column=spec.subject or None) if args.split_hash else spec
    return spec if args.seed is None else spec.with_split(seed=args.seed)


def require_grouping(args: Namespace) -> None:
    if args.trim and not args.ratio_study:
        raise InputError("--trim leaves ratios out of a study, so it needs --ratio-study.")
    if getattr(args, "cross_validate", False) and not (args.by or args.ratio_study):
        raise InputError("--cross-validate changes only --by and --ratio-study. Give one.")
