"""The work on one data set: its results, and every way of changing it."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.combined.sources import Lookups
from ..data.table import Source, Table
from ..design.problem import Problem, require_rows_to_hold_out
from ..design.subjects import without_subject
from ..export.forecast_report import is_test_open
from ..export.model_alone import calculator_of
from ..export.roll import Roll
from ..forecast.forecast import Forecast
from ..forecast.scores import scores_on_test
from ..notes import InputError
from ..progress import stage
from ..results.analysis import Analysis
from ..results.predict.form import Calculator
from ..search.advice import Remark, with_tried_fixes
from ..search.auto import Choice, build_best
from ..search.candidates import searched_model
from ..search.comparison import common_ground
from ..search.edits import choices_in, taken_back
from ..search.first_features import with_guessed_features
from ..search.growing import shortened
from ..search.proposal import propose, with_new_target
from ..search.questions import Question, with_question
from ..search.renaming import renamed
from ..spec import Reading, Search, Spec, View
from ..storage.saved import save, save_choices
from ..words import count, number, quoted
from . import looks
from .aside import Carried, carry, superseded
from .cache import Result
from .consequences import score_change, split_change
from .contents import DataSet
from .history import State, Step
from .pins import CURRENT, MOST_PINS, Pin, checked_name, free_name
from .results import Results
from .wording import change_in_words, moves_in_words
from .workspace import Workspace

MOST_DISMISSED = 50


@dataclass(frozen=True)
class Work:
    workspace: Workspace
    id: str

    @property
    def data(self) -> DataSet:
        if found := self.workspace.contents.find(self.id):
            return found
        raise InputError("This data set was removed, in another tab.")

    @property
    def state(self) -> State:
        return self.data.history.now.state

    @property
    def spec(self) -> Spec:
        return self.state.spec

    @property
    def results(self) -> Results:
        return Results(self.workspace, self.data.file)

    def source(self) -> Source:
        return self.workspace.source(self.data.file)

    def remember(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        return self.results.remember(key, compute)

    def table(self) -> Table:
        return self.results.table(self.spec.reading)

    def typed_table(self) -> Table:
        return self.results.typed_table(self.spec)

    def problem(self) -> Problem:
        return self.results.problem(self.spec)

    def analysis(self) -> Analysis:
        """The only way to a revealed test score, so no look goes uncounted."""
        spec, results = self.spec, self.results
        fitted = results.fit(spec)
        if spec.view.reveal_test and len(fitted.rows("test")):
            self._count_look(self.remember(("sketch", spec), lambda: looks.sketch(fitted)))
        return fitted.viewed(self.view())

    def forecast(self) -> Forecast:
        found = self.results.forecast(self.spec)
        if is_test_open(found):
            self._count_look(looks.sketch_of(np.nan_to_num(scores_on_test(found).misses.ravel())))
        return replace(found, spec=self.spec.in_view(self.view()))

    def _count_look(self, model: looks.Sketch) -> None:
        digest, rows = self.data.file.digest, self.results.test_rows(self.spec)
        self.workspace.keeper.update(
            lambda old: replace(old, looks=looks.with_look(old.looks, digest, rows, model))
        )

    def model_alone(self, refit: bool) -> Calculator:
        return self.remember(("alone", self.spec, refit), lambda: calculator_of(self.analysis(), refit))

    def calculator(self) -> Calculator:
        """Return the model that predicts here, whether it has its rows or not."""
        return self.results.calculator() if self.data.file.is_model else self.model_alone(refit=False)

    def roll(self, reasons: int = 0) -> Roll:
        calculator = self.calculator()
        fields = {field.name: field for field in calculator.fields}
        constants = tuple(
            pair for pair in self.data.constants if pair[0] in fields and fields[pair[0]].accepts(pair[1])
        )
        parts = calculator.profile.contributions if calculator.profile else ()
        return Roll(calculator.predictor, constants, parts, reasons * bool(parts), self.lookups())

    def lookups(self) -> Lookups:
        return (
            Lookups()
            if self.data.file.bundled
            else self.remember("lookups", lambda: Lookups.of(self.source()))
        )

    def view(self) -> View:
        """The Spec's view, with the looks at its test rows counted."""
        spec, digest = self.spec, self.data.file.digest
        of_file = tuple(seen for seen in self.workspace.contents.looks if seen.data == digest)
        with suppress(InputError):  # there are no test rows to count
            if of_file:
                rows = self.results.test_rows(spec)
                models, seen = self.remember((of_file, rows), lambda: looks.counts(of_file, digest, rows))
                return replace(spec.view, test_looks=models, test_rows_seen=seen)
        return spec.view

    def amend(self, **changes: Any) -> None:
        data = self.data
        self.workspace.keeper.update(
            lambda old: old.with_data_set(replace(old.find(self.id) or data, **changes))
        )

    def undo(self) -> None:
        self.amend(history=self.data.history.moved(-1))

    def redo(self) -> None:
        self.amend(history=self.data.history.moved(1))

    def record(self, words: str, remark: str = "", **changes: Any) -> None:
        self.amend(history=self.data.history.then(Step(replace(self.state, **changes), words, remark)))

    def change(self, spec: Spec) -> None:
        """A change by hand. A feature that it takes out stays out of searches, unless all are cleared."""
        carried, old = self._carried(spec), self.spec
        waiting = {aside.slot for aside in carried.left}
        out = [n for n in old.chosen if n not in carried.spec.chosen and ("features", n) not in waiting]
        cleared = len(out) > 1 and not carried.spec.chosen
        self._take(carried, kept_out=(*self.state.kept_out, *([] if cleared else out)))

    def retarget(self, target: str) -> None:
        is_return = any(spec.target == target for spec in self._earlier_specs())
        carried = self._carried(with_new_target(self.table(), self.spec, target, is_return))
        if (spec := carried.spec).survival:  # the event has come back, after the features were settled
            is_guess = "features" in spec.decided
            carried = replace(
                carried,
                spec=with_guessed_features(self.table(), spec)
                if is_guess
                else spec.without(*spec.event_columns),
            )
        self._take(carried)

    def ask(self, question: Question) -> None:
        spec = with_question(self.table(), self.spec, question, self._earlier_specs())
        self._take(self._carried(spec), f"ask to {question.lower()}")

    def rename_column(self, old: str, new: str, formula: str) -> None:
        """Give a derived column another name, and perhaps another formula."""
        spec = renamed(self.spec.with_derived(old, formula), {old: new})
        self.adopt(spec.with_view(reveal_test=False), f"rename {quoted(old)} to {quoted(new)}")

    def adopt(self, spec: Spec, words: str, remark: str = "", **changes: Any) -> None:
        """A whole Spec, from a link, a pin or a search. It is taken exactly as it is."""
        carried = superseded(spec, self.results.table(spec.reading), self.state.aside)
        self._take(carried, words, remark, **changes)

    def reread(self, reading: Reading) -> None:
        """If the target's column is gone, and none is waiting to come back, a new one is proposed."""
        spec, table = self.spec.but(reading=reading), self.results.table(reading)
        carried = self._carried(spec).spec
        if carried.target not in {*table.columns, *(derived.name for derived in carried.derived)}:
            fresh = propose(table, reading)
            spec = spec.with_also(name for name in spec.also if name != fresh.target)
            survives = set(spec.chosen) & table.columns.keys() - {fresh.target}
            features = (*spec.chosen, *([] if survives else fresh.chosen))
            spec = spec.but(target=fresh.target, model=fresh.model, features=tuple(dict.fromkeys(features)))
        self._take(self._carried(spec), change_in_words(self.spec, self.spec.but(reading=reading)))

    def dismiss(self, message: str) -> None:
        self.amend(dismissed=(*self.data.dismissed[-MOST_DISMISSED:], message))

    def keep_out(self, names: list[str]) -> None:
        self.record("change what searches leave out", kept_out=tuple(names))

    def build(self) -> None:
        """Starts from the user's own choices: what an earlier build chose is decided afresh."""
        require_rows_to_hold_out(self.problem())
        start = self.spec
        for choice in reversed(self.state.built):
            start = taken_back(choice.edits, start)
        start = start.with_features([name for name in start.chosen if name not in self.state.kept_out])
        built = build_best(self.table(), start, kept_out=self.state.kept_out)
        spec = built.spec.with_view(reveal_test=False)
        # It is taken as it was built, but what only the old model could use waits for that model.
        left = tuple(aside for aside in self._carried(spec).left if aside.slot != ("strengths",))
        waiting = superseded(spec, self.table(), self.state.aside).aside
        carried = Carried(spec, (*waiting, *left), left)
        with stage("Scoring it", 1.0):
            remark = f"{score_change(self.results, self.spec, spec)} {moves_in_words(carried)}".strip()
        self._take(carried, "build the best model", remark, built=built.choices)

    def shorten(self) -> None:
        spec, share = shortened(self.problem(), self.spec)
        kept = count(len(spec.chosen), "feature")
        remark = (
            f"With {kept} of {len(self.spec.chosen)}, the error on training rows "
            f"that were held out is {number(share, 3)} times as large."
        )
        if spec == self.spec:
            raise InputError(
                "No feature can be spared: without any of the weakest, the model is clearly worse."
            )
        self.adopt(spec.as_searched().with_view(reveal_test=False), f"shorten it to {kept}", remark)

    def advised(self, analysis: Analysis, remarks: Iterable[Remark]) -> list[Remark]:
        return with_tried_fixes(analysis, self.table(), remarks)

    def use_selected(self, features: tuple[str, ...], search: Search | None = None) -> None:
        spec = searched_model(self.spec, features).as_searched(search).with_view(reveal_test=False)
        self.adopt(spec, f"use the {count(len(features), 'selected feature')}")

    def drop(self, choice: Choice) -> None:
        self._take(self._carried(taken_back(choice.edits, self.spec)), f"drop {quoted(choice.what)}")

    def is_current(self, pin: Pin) -> bool:
        pinned, now = (
            spec.but(searched=False, search=None, decided=())
            for spec in (pin.on_rows_of(self.spec), self.spec)
        )
        return choices_in(pinned) == choices_in(now)

    def can_pin(self) -> bool:
        return len(self.state.pins) < MOST_PINS and not any(map(self.is_current, self.state.pins))

    def rivals(self) -> dict[str, Spec]:
        """The current model and the pins that answer the same question, each on the current rows."""
        return {
            name: model.without_view().with_view(threshold=model.view.threshold)
            for name, model in self.models().items()
            if common_ground(model) == common_ground(self.spec)
        }

    def models(self) -> dict[str, Spec]:
        """The pins and the current model, each on the current rows. They may have different targets."""
        spec, pins = self.spec, self.state.pins
        models = {pin.name: pin.on_rows_of(spec) for pin in pins}
        return models | ({} if any(map(self.is_current, pins)) else {CURRENT: spec})

    def pin(self) -> None:
        pins = self.state.pins
        if self.can_pin():
            new = Pin(free_name(self.spec, pins), self.spec, self.state.built)
            self.record(f"pin {quoted(new.name)}", pins=(*pins, new))

    def saved(self) -> bytes:
        pins = {pin.name: pin.spec for pin in self.state.pins}
        if self.spec.forecast:
            return save_choices(self.source(), self.typed_table(), self.spec.in_view(self.view()), pins)
        return save(self.source(), self.analysis(), pins)

    def unpin(self, pin: Pin) -> None:
        self.record(f"remove the pin {quoted(pin.name)}", pins=self._pins_but(pin))

    def rename(self, pin: Pin, typed: str) -> None:
        renamed = replace(pin, name=checked_name(typed, self._pins_but(pin)))
        pins = tuple(renamed if other == pin else other for other in self.state.pins)
        self.record(f"rename a pin to {quoted(renamed.name)}", pins=pins)

    def restore(self, pin: Pin) -> None:
        spec = pin.on_rows_of(self.spec).with_view(reveal_test=False)
        self.adopt(spec, f"restore {quoted(pin.name)}", built=pin.built)

    def take_new_rows(self, source: Source | None) -> None:
        self.amend(new_rows=source and self.workspace.hold(source), new_rows_reading=Reading())
        self.workspace.release()

    def _earlier_specs(self) -> list[Spec]:
        """The latest first."""
        history = self.data.history
        return [step.state.spec for step in reversed(history.steps[: history.at])]

    def _pins_but(self, pin: Pin) -> tuple[Pin, ...]:
        return tuple(other for other in self.state.pins if other != pin)

    def _carried(self, spec: Spec) -> Carried:
        """Any change to what is predicted seals the test score again."""
        old, spec = _reopened(self.spec, spec)
        carried = carry(old, self.table(), spec, self.results.table(spec.reading), self.state.aside)
        if _model_of(carried.spec) == _model_of(self.spec):
            return carried
        return replace(carried, spec=carried.spec.with_view(reveal_test=False))

    def _take(self, carried: Carried, words: str = "", remark: str = "", **changes: Any) -> None:
        spec = self.results.checked(carried.spec)
        if spec.target != self.spec.target:
            changes.setdefault("built", ())
        kept_out = dict.fromkeys(changes.pop("kept_out", self.state.kept_out))
        self.record(
            words or change_in_words(self.spec, spec, (*carried.left, *carried.returned)),
            remark or f"{moves_in_words(carried)} {split_change(self.results, self.spec, spec)}".strip(),
            spec=spec,
            aside=carried.aside,
            kept_out=tuple(name for name in kept_out if name not in spec.chosen),
            **changes,
        )


def _model_of(spec: Spec) -> Hashable:
    fitting = spec.forecast and replace(spec.forecast, plan=(), other_plan=())
    return spec.without_view().but(
        searched=False, search=None, decided=(), forecast=fitting
    ), spec.view.threshold


def _reopened(old: Spec, new: Spec) -> tuple[Spec, Spec]:
    """What Fitboard decided is decided anew when its grounds change. What the user changes is theirs."""
    untouched = {
        "cuts": new.cuts == old.cuts or new.target != old.target,
        "subject": new.subject == old.subject
        and (new.split.column == old.split.column or new.split.method != old.split.method),
    }
    new = new.but(decided=tuple(name for name in new.decided if untouched.get(name, True)))
    if "cuts" in new.decided and (new.model, new.roles, new.target) != (old.model, old.roles, old.target):
        decided = tuple(name for name in new.decided if name != "cuts")
        old, new = old.but(cuts=()), new.but(cuts=(), decided=decided)
    if "subject" in new.decided and (new.filters, new.reading) != (old.filters, old.reading):
        old, new = (without_subject(spec).but(subject=None) for spec in (old, new))
    if (
        "timeline" in new.decided
        and not new.forecast
        and (new.filters, new.reading, new.kinds, new.target)
        != (old.filters, old.reading, old.kinds, old.target)
    ):
        old, new = old.but(timeline=None), new.but(timeline=None)
    return old, new
