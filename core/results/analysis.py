"""The stages of an analysis, in order, and the result that the library returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape
from os import PathLike

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.frames import table_from_frame
from ..data.reader import TrainingFormat, training_format_of
from ..data.table import Table
from ..design.learning import Remember, forget
from ..design.panels import require_design
from ..design.problem import Problem, cache_key, prepare_further, prepare_problem, resolve_defaults
from ..design.split import PARTS, Part
from ..lazy import lazy
from ..models.families.registry import family_of, idle_choices, takes
from ..models.outcomes.outcome import Metrics, Tally
from ..notes import Fix, InputError, Note
from ..progress import report
from ..spec import Spec, View
from ..words import listed, number
from .fitted import Fitted
from .inference.inference import Inference
from .inference.notes import notes_of
from .outputs import output_of
from .population import InMemory, Learnt
from .predict.intervals import Conformal, MeanInterval
from .predict.new_rows import Input
from .predict.predictor import Output, Predictor
from .training import Trained, task_for, train, train_each


def analyse(table: "Table | pd.DataFrame", spec: Spec, remember: Remember = forget) -> "Analysis":
    """Splits the rows, learns from the training rows, and scores the validation rows.

    `remember` may cache the stages that do not depend on the chosen features.
    """
    report("Fitting")
    table = table if isinstance(table, Table) else table_from_frame(table)
    refuse_idle_choices(spec)
    spec = resolve_defaults(table, spec)
    asked = (table.digest, cache_key(spec))
    problem = remember(asked, lambda: prepare_problem(table, asked[1]))
    require_design(spec)
    problems = [problem, *(prepare_further(table, spec, name) for name in spec.also)]
    problems = [problem.for_features(spec) for problem in problems]
    gappy = problems[0].gaps.by_column if len(problems[0].incomplete) else ()
    complete_in = frozenset(gappy), len(problems[0].incomplete)
    models = _train_all(problems, spec, lambda key, work: remember((asked, complete_in, key), work))
    specs = [spec, *map(spec.for_target, spec.also)]
    first, *further = (
        Analysis.of(each, (problem, model, InMemory(problem)), table)
        for each, problem, model in zip(specs, problems, models, strict=True)
    )
    return replace(first, also=tuple(further))


def refuse_idle_choices(spec: Spec) -> None:
    """Nobody should believe that a choice took effect when it did not."""
    if spec.forecast:
        raise InputError(
            "This analysis is a forecast. Use `fitboard forecast`, or ask it to predict or explain."
        )
    if idle := idle_choices(spec):
        raise InputError(
            f"{listed(idle)} would have no effect with the model {spec.model} as given.",
            Fix("unset idle"),
        )
    if spec.cluster and spec.view.errors not in ("auto", "classical"):
        raise InputError(f"Errors are either clustered or {spec.view.errors}. Choose one.")


def _train_all(problems: list[Problem], spec: Spec, remember: Remember) -> list[Trained]:
    """A target with gaps of its own has other training rows, and is fitted apart."""
    rows = problems[0].parts.train
    alike = [problem for problem in problems if np.array_equal(problem.parts.train, rows)]
    models = dict(zip(alike, train_each(alike, spec, rows, remember), strict=True))
    return [models.get(problem) or train(problem, spec, problem.parts.train) for problem in problems]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Fitted):
    """A fitted model with its results. `also` has an analysis of each further target."""

    training_format: TrainingFormat
    also: tuple["Analysis", ...] = ()
    _tallies: dict[Part, Tally] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, spec: Spec, learnt: Learnt, as_read: Table) -> "Analysis":
        problem, model, _ = learnt
        held_out = model.decision_function(problem.table, problem.parts.validation)
        return cls(spec, *learnt, held_out, training_format=training_format_of(as_read))

    def viewed(self, view: View) -> "Analysis":
        """Return the same fit, shown another way."""
        if view == self.spec.view:
            return self
        return replace(
            self, spec=self.spec.but(view=view), also=tuple(further.viewed(view) for further in self.also)
        )

    @property
    def every_target(self) -> tuple["Analysis", ...]:
        return (self, *self.also)

    def metrics(self, part: Part) -> Metrics:
        return self._tally(part).metrics()

    def baseline(self, part: Part) -> Metrics:
        """Return the metrics of predicting the training mean, rate, quantile or commonest class."""
        return self._tally(part).baseline(self._tally("train"))

    def _tally(self, part: Part) -> Tally:
        if not self.size(part):
            raise InputError(f"There are no {part} rows to score.")
        if part not in self._tallies:
            self._tallies[part] = self.population.tally(part, self.part(part))
        return self._tallies[part]

    @lazy
    def inference(self) -> Inference:
        # It gets a plain copy, since a cycle of references would keep the rows in memory.
        return Inference(Fitted(self.spec, self.problem, self.model, self.population, self.held_out))

    @property
    def terms(self) -> pd.DataFrame:
        return self.inference.terms

    @property
    def anova(self) -> pd.DataFrame:
        return self.inference.anova

    @property
    def effects(self) -> pd.DataFrame:
        return self.inference.effects

    @property
    def statistics(self) -> dict[str, float]:
        return self.inference.statistics

    @lazy
    def notes(self) -> tuple[Note, ...]:
        return tuple(notes_of(self.inference))

    def training_data(self) -> tuple[Floats, Floats]:
        """Return X, with a column per term but the intercept, and the y that the model was fitted to."""
        whole = task_for(
            self.problem, self.spec, self.rows("train"), self.inference.reporting.encoding
        ).rows.whole()
        return whole.X, whole.y

    def training_column(self, name: str) -> Floats:
        """Return its numbers, or the positions of its levels, for the rows of `training_data`."""
        return self.table[name].numbers(self.rows("train"))

    def training_clusters(self) -> Ints:
        """Return a number for each cluster, for the rows of `training_data`."""
        return np.asarray(self.problem.roles[self.rows("train")].groups)

    @lazy
    def output(self) -> Output:
        view = self.spec.view
        return output_of(
            self, MeanInterval.of(self.inference.fit, view.level) if view.mean_interval else None
        )

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.inference.inputs

    @lazy
    def predictor(self) -> Predictor:
        return Predictor(
            self.inputs, self.training_format, tuple(target.output for target in self.every_target)
        )

    def predict(self, data: "pd.DataFrame | str | PathLike[str]") -> pd.DataFrame:
        return self.predictor.predict(data)

    def __repr__(self) -> str:
        return "\n\n".join(x if isinstance(x, str) else x.to_string(**_SHOWN) for x in _printed(self))

    def _repr_html_(self) -> str:
        return "".join(
            f"<p><b>{escape(x)}</b></p>" if isinstance(x, str) else x.to_html(**_SHOWN)
            for x in _printed(self)
        )


_SHOWN = {"float_format": number, "na_rep": ""}


def _printed(analysis: Analysis) -> Iterator["str | pd.DataFrame"]:
    for each in analysis.every_target:
        sizes = ", ".join(f"{each.size(part):,} {part}" for part in PARTS)
        yield f"{family_of(each.spec).title}, predicting {each.spec.modelled}. Rows: {sizes}."
        yield pd.DataFrame({part: each.metrics(part) for part in each.open_parts}).T.dropna(axis=1, how="all")
        terms = each.terms.set_index(["class", "term"] if "class" in each.terms else "term")
        yield terms.replace("", np.nan).dropna(axis=1, how="all")
        yield from (f"Warning: {note.message}" for note in each.notes if note.warning)


def refitted(analysis: Analysis) -> tuple[Predictor, Analysis]:
    """Return the same model, learnt from the rows of every part, and that fit. No score of it is honest."""
    renewed, outputs = [], []
    for old in analysis.every_target:
        spec = old.spec.but(alpha=old.alpha if takes(old.spec, "alpha") else None)
        renewed.append(
            new := Analysis(spec, *old.population.all_for_training(spec), training_format=old.training_format)
        )
        # No rows are left to calibrate on, and the old width is, if anything, a little too wide.
        is_kept = isinstance(old.output.interval, Conformal)
        outputs.append(replace(new.output, interval=old.output.interval) if is_kept else new.output)
    return Predictor(renewed[0].inputs, analysis.training_format, tuple(outputs)), renewed[0]
