"""A fitted model with all that predicting needs, and no training rows. It is stored as plain JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from ...arrays import Ints
from ...data.catalog import open_source
from ...data.files.cells import Written, distinct_names
from ...data.frames import table_from_frame
from ...data.reader import TrainingFormat, match_name, read_with_cells
from ...data.remarks import remarks
from ...data.table import Table
from ...expressions.evaluator import Evaluator
from ...expressions.tree import Value, above
from ...models.links import by_class
from ...notes import Note
from ...spec import Reading
from ...words import exact, in_rows, names, quoted
from .imputation_error import FillUncertainty, reach_of, widened
from .intervals import Conformal, Interval, MeanInterval
from .model import Evaluate, Model
from .new_rows import Input, asked_for, conformed, doubtful_inputs, outside_notes


@dataclass(frozen=True, eq=False)
class Output:
    """The prediction of one target. A classifier has no `interval`."""

    target: str
    unit: str
    model: Model
    threshold: float
    level: float
    interval: Interval | None
    of_mean: MeanInterval | None
    uncertainties: Annotated[tuple[FillUncertainty, ...], Field(alias="doubts")]
    never_negative: bool  # in the training rows

    def answers(self, etas: list[Value], evaluate: Evaluate, per_row: Any = None) -> dict[str, Value]:
        """Return `prediction`, then `lower` and `upper` for a quantity, or each class's probability.

        Exports call this too, with trees. Lacking `per_row`, they get no interval that needs the covariance.
        """
        model, link = self.model, self.model.link
        etas = link.for_each_class(etas)
        found = {"prediction": link.prediction(etas, self.threshold)}
        if self.interval and (per_row or isinstance(self.interval, Conformal)):
            middle, reach = model.middle(etas[0], evaluate), evaluate(reach_of(self.uncertainties, model))
            found["lower"], found["upper"] = widened(
                *self.interval.ends(middle, link, per_row), middle, link, reach
            )
        if self.of_mean and per_row:
            found["mean_lower"], found["mean_upper"] = self.of_mean.ends(etas[0], link, per_row)
        chances = zip(model.classes, link.chances(etas), strict=False)
        return found | {f"probability {name}": chance for name, chance in chances}

    def columns(self, table: Table, rows: Ints) -> dict[str, NDArray[Any]]:
        etas = by_class(self.model.linear_predictor(table, rows))
        per_row = partial(self.model.per_row, table, rows)
        found = self.answers(etas, Evaluator(table, rows), per_row)
        return found | {"prediction": self.model.as_labels(found["prediction"])}

    @property
    def class_rule(self) -> str:
        """Describe the threshold that decides the class, or return nothing if there is none."""
        classes = self.model.classes
        has_threshold = len(classes) == 2 and self.model.has_probabilities
        return f"{quoted(classes[1])} above {exact(round(100 * self.threshold, 6))}%" if has_threshold else ""

    def below_zero(self, answers: Mapping[str, Value], prefix: str = "") -> dict[str, Value]:
        """Flag the answers that the target never has."""
        if not self.never_negative:
            return {}
        negative, lower = (above(0.0, answers.get(prefix + name, 0.0)) for name in ("prediction", "lower"))
        return {"prediction": negative, "lower bound": above(lower, negative)}

    def sign_notes(self, answers: Mapping[str, Any], prefix: str = "") -> list[Note]:
        return [
            Note(
                "below zero",
                f"The {what} is below zero{in_rows(flags > 0)}, though "
                f"{quoted(self.target)} never is in the training data. Do not rely on it. "
                "A model of the log, or one for counts, cannot go below zero.",
                self.target,
                warning=True,
            )
            for what, flags in self.below_zero(answers, prefix).items()
            if (flags > 0).any()
        ]


@dataclass(frozen=True, eq=False)
class Predictions:
    frame: pd.DataFrame
    notes: tuple[Note, ...]
    written: Written = field(default_factory=Written)


@dataclass(frozen=True, eq=False)
class Predictor:
    inputs: tuple[Input, ...]
    training_format: Annotated[TrainingFormat, Field(alias="precedent")]
    outputs: tuple[Output, ...]

    def predict(self, data: "pd.DataFrame | str | PathLike[str]") -> pd.DataFrame:
        """For a DataFrame, whose index the result keeps, or a file. Any notes are in `attrs["notes"]`."""
        if isinstance(data, str | PathLike):
            found, _ = self.predict_table(
                read_with_cells(open_source(data), Reading(), self.training_format)[0]
            )
        else:
            found, _ = self.predict_table(table_from_frame(data))
            found.frame.index = data.index
        found.frame.attrs["notes"] = [note.message for note in found.notes]
        return found.frame

    @property
    def prefixed(self) -> dict[str, Output]:
        """A further target's columns have its name in front."""
        return {f"{output.target}: " * (at > 0): output for at, output in enumerate(self.outputs)}

    def columns(self, table: Table, rows: Ints) -> pd.DataFrame:
        """Predict rows of a table that already has the kinds of training."""
        return pd.DataFrame(
            {
                prefix + name: values
                for prefix, output in self.prefixed.items()
                for name, values in output.columns(table, rows).items()
            }
        )

    def caution_flags(
        self, answers: Mapping[str, Value], sums: Value, evaluate: Evaluate
    ) -> dict[str, Value]:
        """Flag each reason to trust an answer less. `sums` are those of the first target's terms."""
        model = self.outputs[0].model
        flags = {why: evaluate(flag) for why, flag in doubtful_inputs(self.inputs, model).items()}
        flags["held at the limit"] = model.is_held(sums)
        for prefix, output in self.prefixed.items():
            flags |= {
                f"{prefix}{what} below zero": x for what, x in output.below_zero(answers, prefix).items()
            }
        return flags

    def cautions(self, table: Table, rows: Ints, answers: pd.DataFrame) -> Any:
        """Say for each row why its answer in `columns` deserves less trust."""
        model = self.outputs[0].model
        flagged = self.caution_flags(
            answers, model.limits and model.sums(table, rows), Evaluator(table, rows)
        )
        codes, texts = np.zeros(len(rows), dtype=int), [""]
        for reason, flags in flagged.items():
            if (raised := np.broadcast_to(flags > 0, len(rows))).any():
                codes, pairs = pd.factorize(2 * codes + raised)
                texts = [", ".join(filter(None, [texts[pair // 2], reason * (pair % 2)])) for pair in pairs]
        return pd.array(texts, dtype="str").take(codes)

    def predict_table(self, given: Table) -> tuple[Predictions, Table]:
        """Also return the rows as the model took them."""
        table, rows, first = conformed(given, self.inputs), np.arange(len(given)), self.outputs[0]
        # A fix would change the analysis, which these rows are no part of.
        notes = [replace(note, fix=None) for note in (*_about_inputs(given, table), *table.notes)]
        notes += first.model.notes_on(table, rows, "new ")
        notes += outside_notes(self.inputs, table)
        answers = self.columns(table, rows)
        for prefix, output in self.prefixed.items():
            about = "" if output is first else f"For {quoted(output.target)}: "
            notes += output.sign_notes(answers, prefix)
            notes += [Note("interval", about + output.interval.explanation)] if output.interval else []
            notes += (
                [Note("class rule", f"{about}The prediction is {output.class_rule}.")]
                if output.class_rule
                else []
            )
        return Predictions(answers, tuple(notes)), table

    def __repr__(self) -> str:
        targets = names(output.target for output in self.outputs)
        return (
            f"<Fitboard predictor of {targets}, from {names(known.name for known in asked_for(self.inputs))}>"
        )


def _about_inputs(given: Table, used: Table) -> list[Note]:
    """Nothing is said of a column that is only copied, and the others are described as they are used."""
    stale = {note.message for column in given.columns.values() for note in remarks(column, given.lines)}
    needed = set(map(match_name, used.columns))
    kept = [
        n for n in given.notes if n.message not in stale and (not n.column or match_name(n.column) in needed)
    ]
    return kept + [note for column in used.columns.values() for note in remarks(column, given.lines)]


def beside(given: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """The given columns, then ours. If a name is taken, the given column gets a number."""
    given = given.reset_index(drop=True)
    given.columns = distinct_names([*predicted.columns, *given.columns])[len(predicted.columns) :]
    return pd.concat([given, predicted], axis=1)
