"""predict and score."""

import io
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..data.catalog import open_source
from ..data.combined.sources import Lookups
from ..export.checkup_tables import checkup_cards, checkup_groups, checkup_record, readable_drifts
from ..export.group_table import readable_groups
from ..export.records import note_records
from ..export.roll import Roll, rolled
from ..notes import InputError, Note
from ..results.monitor.checkup import check_up
from ..results.predict.predictor import Predictor
from ..results.predict.reasons import MOST_REASONS
from ..spec import Reading
from ..storage import saved
from ..storage.model_file import is_model
from ..words import count
from .choices import column_named, reading_from, require_grouping
from .on_cluster import is_on_dask, predict_folder, score_folder, showing_progress
from .outputs import print_json, print_notes, print_table, unfinished, write


def predict(args: Namespace) -> None:
    if not 0 <= args.reasons <= MOST_REASONS:
        raise InputError(f"--reasons takes a number up to {MOST_REASONS}.")
    content, reading = open_source(Path(args.saved)).content, Reading(**reading_from(args))
    if args.reasons:
        predictor, profile, notes = saved.profiled_predictor_in(content)
        roll = replace(
            _roll(args, predictor, content), contributions=profile.contributions, reasons=args.reasons
        )
    else:
        predictor, notes = saved.predictor_in(content)
        roll = _roll(args, predictor, content)
    if _is_in_pieces(args):
        with showing_progress():
            rows, said = predict_folder(args, roll, reading)
    else:
        rows, said = _predict_file(args, roll, reading)
    if args.json:
        print_json({"rows": rows, "notes": note_records([*notes, *said])})
    else:
        print(f"Wrote {count(rows, 'prediction')} to {args.output}")
        print_notes([*notes, *said])


def _predict_file(args: Namespace, roll: Roll, reading: Reading) -> tuple[int, list[Note]]:
    source, is_workbook = open_source(args.data), args.output.lower().endswith(".xlsx")
    if (
        Path(args.output).exists() and not Path(args.output).is_file()
    ):  # such as /dev/stdout, which cannot be rewound
        found = rolled(roll, source, reading, is_workbook, args.keep_format, held := io.BytesIO())
        write(args.output, held.getvalue())
    else:
        with unfinished(args.output, args.data, args.saved) as file:
            found = rolled(roll, source, reading, is_workbook, args.keep_format, file)
    return found.cautions.total(), list(found.top.notes)


def _is_in_pieces(args: Namespace) -> bool:
    return is_on_dask(args) or Path(args.data).is_dir()


def _roll(args: Namespace, predictor: Predictor, content: bytes) -> Roll:
    lookups = Lookups() if is_model(content) else Lookups.of(saved.open_saved(content).source)
    return Roll(predictor, tuple((name, value) for name, value in args.set), lookups=lookups)


def score(args: Namespace) -> None:
    require_grouping(args)
    predictor, profile, notes = saved.profiled_predictor_in(content := open_source(Path(args.saved)).content)
    roll, reading = _roll(args, predictor, content), Reading(**reading_from(args))
    learnt_from = None if is_model(content) else saved.open_saved(content).problem()
    output, groups = predictor.outputs[0], None
    if _is_in_pieces(args):
        found = score_folder(args, roll, profile, reading, learnt_from)
    else:
        given = roll.read(open_source(args.data), reading)
        found = check_up(predictor, profile, given, learnt_from)
        if args.by or args.ratio_study:
            groups = checkup_groups(
                found, args.by and column_named(given, args.by), args.ratio_study, args.trim
            )
    notes = [*notes, *found.notes]
    if args.json:
        print_json(checkup_record(found, groups, notes))
        return
    print(found.reason, end="\n\n")
    if cards := checkup_cards(found, profile, output):
        print_table(pd.DataFrame(cards, columns=["", count(found.rows, "new row"), ""]))
    if groups is not None:
        print_table(readable_groups(profile.question, output.unit, groups, in_order=True))
    print_table(readable_drifts(found, output))
    print_notes(notes)
