"""The flags. They are a promise: programs written against them must keep working."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

from ..export.portable.dialects import DIALECTS, dialect_name
from ..notes import InputError

SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "bar": "|",
    "spaces": "spaces",
    "wide-spaces": "wide-spaces",
}


_TABLE_FORMATS = "a table to publish: .docx, .tex, .html or .csv"


class _Once(Action):
    """A second value must not silently replace the first."""

    def __call__(self, _parser: ArgumentParser, args: Namespace, value: Any, flag: str | None = None) -> None:
        given = vars(args).setdefault("given", set())
        if self.dest in given:
            raise InputError(f"{flag} is given twice, but it takes one value. Keep the one that you mean.")
        given.add(self.dest)
        setattr(args, self.dest, value)


class _Models:
    """The names are looked up only when they are needed, since the models are slow to import."""

    def __iter__(self) -> Iterator[str]:
        from ..models.families.registry import FAMILIES

        return iter([*FAMILIES, "auto"])


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # No abbreviations: a new flag would make an abbreviation that works today ambiguous.
        super().__init__(allow_abbrev=False, **options)
        self.register("action", None, _Once)


def parser() -> ArgumentParser:
    top = _Parser(prog="fitboard", description="With no command, starts the dashboard.")
    top.add_argument("--host", default="localhost", help="address to listen on (default: localhost)")
    top.add_argument("--port", type=int, help="port to listen on (default: 8501)")
    commands = top.add_subparsers(dest="command")

    inspect = commands.add_parser("inspect", help="show how a file is read")
    fit = commands.add_parser("fit", help="fit a model and cross-check it")
    predict = commands.add_parser("predict", help="predict new rows with a saved analysis or model")
    score = commands.add_parser("score", help="see whether a model still holds on new rows")
    for command in (predict, score):
        command.add_argument("saved", metavar="SAVED.fitboard")
        command.add_argument(
            "--set",
            action="append",
            nargs=2,
            default=[],
            metavar=("COL", "VALUE"),
            help="one value for every row",
        )
    predict.add_argument(
        "--reasons", type=int, default=0, metavar="N", help="add each row's N largest effects"
    )
    for command in (inspect, fit, predict, score):
        command.add_argument("data", metavar="DATA", help="a table, a saved analysis, or a name such as ames")
        command.add_argument("--json", action="store_true", help="print JSON")
    predict.add_argument("--output", required=True, metavar="OUT", help=".csv or .xlsx")
    for command in (fit, predict, score):
        command.add_argument(
            "--engine", choices=["dask"], help="for a table past memory: DATA may be a folder or a pattern"
        )
        command.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster; default: a local one")
    for command in (fit, predict):
        command.add_argument(
            "--keep-format",
            action="store_true",
            help="write predictions with the data's own separator and header",
        )
    _add_model(fit)
    _add_terms(fit)
    _add_inference(fit)
    _add_split(fit)
    _add_outputs(fit)
    _add_files(fit)
    for command in (fit, score):
        _add_groups(command)
    fit.add_argument(
        "--cross-validate",
        action="store_true",
        help="--by and --ratio-study use every row that is not sealed",
    )
    for command in (inspect, fit, predict, score):
        _add_reading(command)
    _add_forecast(commands.add_parser("forecast", help="forecast the next periods of a series"))
    table = commands.add_parser("table", help="set saved analyses side by side")
    table.add_argument("saved", nargs="+", metavar="SAVED.fitboard")
    table.add_argument("--output", required=True, metavar="OUT", help=_TABLE_FORMATS)
    for command in (fit, table):
        command.add_argument("--stars", action="store_true", help="mark small p-values in the table")
    return top


def _add_model(command: ArgumentParser) -> None:
    group = command.add_argument_group("model")
    add = group.add_argument
    add("--target", metavar="COL")
    add("--also", action="append", metavar="COL", help="a further target, on the same features and split")
    add(
        "--spec",
        metavar="FILE",
        help="the choices in a JSON file or a saved analysis; other flags overrule them",
    )
    add("--feature", action="append", metavar="COL", help="repeat for each; default: every usable column")
    add(
        "--model",
        choices=_Models(),
        metavar="NAME",
        help="%(choices)s. Default: least-squares, or logistic for classes",
    )
    add(
        "--alpha",
        type=float,
        metavar="A",
        help="penalty; ridge, lasso and elastic-net choose one if it is left out",
    )
    add(
        "--l1-ratio",
        type=float,
        metavar="R",
        help="the elastic net's share of L1 (default: 0.5)",
    )
    add("--no-intercept", action="store_true")
    add("--log-target", action="store_true", help="model the log, and score in the target's units")
    add("--categorical", action="append", default=[], metavar="COL", help="treat numbers as categories")
    add("--positive", metavar="CLASS", help="the positive class")
    add(
        "--cut",
        action="append",
        type=float,
        default=[],
        metavar="X",
        help="classify a number at X (default: its median)",
    )
    add(
        "--threshold",
        type=float,
        metavar="P",
        help="call a row positive above this probability (default: 0.5)",
    )
    add(
        "--costs",
        type=float,
        nargs=2,
        metavar=("MISS", "ALARM"),
        help="use the threshold at which these cost least",
    )
    add("--quantile", type=float, metavar="Q", help="for the quantile model (default: 0.5)")
    add("--group", metavar="COL", help="for the mixed model: each group gets its own intercept")
    add("--event", metavar="COL", help="for cox: whether the target, a duration, ended in the event")
    add("--happened", metavar="VALUE", help="the value of --event that means that it did")
    add("--start", metavar="COL", help="for cox: the start date. The target is then the end date, or blank")
    add("--until", type=date.fromisoformat, metavar="YYYY-MM-DD", help="the day that the records end")
    add("--horizon", type=float, metavar="T", help="for cox: risks are of the event by this time")
    add("--weights", metavar="COL", help="precisions: a row of weight 2 has half the variance")
    add("--frequency", metavar="COL", help="a row stands for that many")
    add("--exposure", metavar="COL", help="the time or size that each count is over")
    add = group.add_mutually_exclusive_group().add_argument
    add("--fill-missing", action="store_true", help="train on rows with gaps too, filled with the median")
    add("--impute", action="store_true", help="multiple imputation by chained equations, with Rubin's rules")
    add("--drop-missing", action="store_true", help="drop rows with a missing feature from every part")


def _add_terms(command: ArgumentParser) -> None:
    add = partial(
        command.add_argument_group("columns and terms (repeat as needed)").add_argument,
        action="append",
        nargs=2,
        default=[],
    )
    add("--derive", metavar=("NAME", "EXPRESSION"), help='a new column, such as "price / sqft"')
    add("--reference", metavar=("COL", "LEVEL"), help="the level that the others are measured from")
    add(
        "--order", metavar=("COL", "A,B,C"), help="make it an ordinal, with its levels from lowest to highest"
    )
    add("--product", metavar=("COL", "COL"))
    add("--power", metavar=("COL", "N"), help="every power up to N")
    command.add_argument("--centre", action="store_true", help="report products and powers about the middle")


def _add_inference(command: ArgumentParser) -> None:
    group = command.add_argument_group("inference")
    group.add_argument("--robust", action="store_true", help="the same as --errors HC3")
    group.add_argument(
        "--errors",
        choices=["classical", "HC1", "HC3"],
        help="default: classical, or robust where those mislead",
    )
    group.add_argument(
        "--cluster", action="append", metavar="COL", help="clustered standard errors; twice for two ways"
    )
    group.add_argument(
        "--absorb", action="append", metavar="COL", help="a fixed effect for each level; up to three"
    )
    group.add_argument(
        "--endogenous", action="append", metavar="COL", help="a feature that needs an instrument"
    )
    group.add_argument("--instrument", action="append", metavar="COL", help="for two-stage least squares")
    group.add_argument(
        "--independent", action="store_true", help="neither cluster nor split by an ID that recurs"
    )
    group.add_argument("--joint", action="append", metavar="COL", help="test these features together")
    group.add_argument(
        "--mean-interval", action="store_true", help="predictions also get an interval for the mean"
    )


def _add_forecast(command: ArgumentParser) -> None:
    add = command.add_argument
    add("data", metavar="DATA", help="a table, a saved forecast, or a name such as air_passengers")
    add("--target", metavar="COL")
    add("--time", metavar="COL", help="dates, years or a count of periods")
    add("--within", metavar="COL", help="the month or quarter, if --time is the year")
    add("--series", metavar="COL", help="each of its values is a series of its own")
    add("--horizon", type=int, metavar="N", help="how many periods")
    add(
        "--total-by",
        choices=["day", "week", "month", "quarter", "year"],
        help="first sum the rows of each period",
    )
    add("--keep-last", action="store_true", help="trust a last period that looks incomplete")
    add("--feature", action="append", metavar="COL", help="repeat for each; default: none")
    add("--future", metavar="FILE", help="the features' future values")
    add("--test", action="store_true", help="also score the last horizon")
    add("--output", metavar="OUT.csv")
    add("--report", metavar="OUT.html")
    add("--save", metavar="OUT.fitboard")
    add("--json", action="store_true", help="print JSON")
    _add_reading(command)


def _add_files(command: ArgumentParser) -> None:
    add = command.add_argument_group("further files").add_argument
    add("--append", action="append", default=[], metavar="FILE", help="add its rows, by the columns' names")
    add("--join", metavar="FILE", help="look up its columns")
    add("--on", action="append", default=[], metavar="COL", help="a key of --join, or OURS=THEIRS")
    add("--repeated", choices=["first", "last", "mean", "sum"], help="what a key with several rows takes")


def _add_groups(command: ArgumentParser) -> None:
    group = command.add_argument_group("scores by group")
    group.add_argument(
        "--trim", type=float, choices=[1.5, 3], help="leave out ratios so many IQRs beyond the quartiles"
    )
    group.add_argument("--by", metavar="COL", help="the scores for each level or band of COL")
    group.add_argument("--ratio-study", action="store_true", help="the median ratio, COD, PRD and PRB")


def _add_split(command: ArgumentParser) -> None:
    group = command.add_argument_group("split")
    group.add_argument("--split", metavar="TRAIN/VALIDATION/TEST", help="default: 60/20/20")
    group.add_argument("--seed", type=int, metavar="N")
    add = group.add_mutually_exclusive_group().add_argument
    add("--split-column", metavar="COL", help="COL holds train, validation or test")
    add("--split-time", metavar="COL", help="train on the earliest rows")
    add("--split-group", metavar="COL", help="keep each group in one part")
    add("--split-hash", action="store_true", help="by a hash of each row, as on Dask")
    group.add_argument("--test", action="store_true", help="also score the test rows")


def _add_outputs(command: ArgumentParser) -> None:
    add = command.add_argument_group("files to write").add_argument
    add("--predictions", metavar="OUT", help=".csv or .xlsx")
    add("--save", metavar="OUT.fitboard")
    add("--report", metavar="OUT.html")
    add("--script", metavar="OUT.py")
    add("--r-script", metavar="OUT.R", help="the same estimates in R; it holds the rows")
    add(
        "--at-risk",
        metavar="OUT.csv",
        help="for cox: the rows still waiting, by their risk in one more horizon",
    )
    add("--paragraph", metavar="OUT.txt", help="the methods and results in words")
    add("--table", metavar="OUT", help=_TABLE_FORMATS)
    add("--descriptives", metavar="OUT", help="Table 1, in the same formats")
    add("--descriptives-by", metavar="COL", help="with a column for each group")
    add = command.add_argument_group("the model, without its data").add_argument
    add(
        "--save-model",
        metavar="OUT.fitboard",
        help="for `fitboard predict`, or a calculator in the dashboard",
    )
    add("--sql", metavar="OUT.sql", help="one SELECT over a table called data")
    add("--dialect", type=dialect_name, choices=DIALECTS, help="default: sqlite")
    add("--workbook", metavar="OUT.xlsx", help="with live formulas")
    add("--python", metavar="OUT.py", help="needs only the standard library")
    add("--refit", action="store_true", help="first fit it again, to the rows of every part")


def _add_reading(command: ArgumentParser) -> None:
    add = command.add_argument_group("reading the file (each is worked out if left out)").add_argument
    add("--encoding", metavar="NAME")
    add("--separator", type=lambda text: SEPARATORS.get(text, text), metavar="{" + ",".join(SEPARATORS) + "}")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or ,")
    add("--skip-rows", type=int, metavar="N", help="lines above the header")
    add("--header-rows", type=int, metavar="N", help="lines in the header; 0 for none")
    add("--skip-footer", type=int, metavar="N", help="rows to skip at the end; 0 keeps a totals row")
    add("--dates", choices=["day-first", "month-first"])
    add("--keep-case", action="store_true", help="keep levels apart that differ only in letter case")
    add("--keep-totals", action="store_true", help="keep rows that sum up other rows")
    add("--keep-codes", action="store_true", help="read 999 and postcodes as numbers")
    add("--sheet", metavar="NAME")
