"""What the commands do differently for a table on Dask."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..data.catalog import catalog, is_distributed
from ..data.folders import files_in
from ..design.problem import Problem
from ..distributed.checkup import check_up_whole
from ..distributed.whole import open_whole
from ..export.many_predictions import predict_pieces
from ..export.roll import Roll
from ..notes import InputError, Note
from ..progress import Stage, watching
from ..results.monitor.checkup import Checkup
from ..results.predict.profile import Profile
from ..spec import Reading
from ..words import listed
from .outputs import unfinished

_NEED_THE_ROWS = ("predictions", "save", "script", "report", "by", "ratio_study", "costs", "append", "join")


def is_on_dask(args: Namespace) -> bool:
    if args.scheduler and not args.engine:
        raise InputError("--scheduler names a Dask cluster, so it needs --engine dask.")
    return bool(args.engine) or is_distributed(args.data)


def place_of(args: Namespace) -> str:
    return str(catalog().datasets[args.data].path if is_distributed(args.data) else args.data)


def files_of(args: Namespace) -> list[str]:
    return [str(path) for path in files_in(place_of(args)).values()]


def require_summable(args: Namespace) -> None:
    flags = [f"--{name.replace('_', '-')}" for name in _NEED_THE_ROWS if getattr(args, name)]
    if flags := flags + ["--model auto"] * (args.model == "auto"):
        raise InputError(
            f"{listed(flags)} would need all the rows in memory, which Dask does not have. "
            "Write the model with --save-model, and score the files with `fitboard predict`."
        )


def predict_folder(args: Namespace, roll: Roll, reading: Reading) -> tuple[int, list[Note]]:
    output, place = Path(args.output), place_of(args)
    if output.suffix.lower() == ".xlsx":
        raise InputError("The predictions for a table in pieces are written as CSV, not as a workbook.")
    with unfinished(args.output, args.saved, *files_of(args)) as file:
        rows, said = predict_pieces(roll, place, reading, args.scheduler or "", file, args.keep_format)
    has_joined = any(output.samefile(path) for path in files_of(args))
    misplaced = f"{output} lies among the table's files. Move it before they are read again."
    return rows, [*said, *[Note("output among inputs", misplaced, warning=True)] * has_joined]


def score_folder(
    args: Namespace, roll: Roll, profile: Profile, reading: Reading, learnt_from: Problem | None
) -> Checkup:
    if args.by or args.ratio_study:
        raise InputError(
            "--by and --ratio-study would need all the rows in memory, which Dask does not have."
        )
    with showing_progress():
        first = open_whole(place_of(args), reading, args.scheduler or "", roll.predictor.training_format)
        return check_up_whole(roll.predictor, profile, first, roll.completed, learnt_from)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Report on standard error: one line that is rewritten at a terminal, or else a line for each stage."""
    live, last = sys.stderr.isatty(), ""

    def show(stage: Stage | None) -> None:
        nonlocal last
        if stage and live:
            print(f"\r{stage.doing}: {stage.share_done:.0%}".ljust(60), end="", file=sys.stderr, flush=True)
        elif stage and stage.doing != last:
            print(last := stage.doing, file=sys.stderr, flush=True)

    try:
        with watching(show):
            yield
    finally:
        print("\r".ljust(60) * live, end="\r" * live, file=sys.stderr)
