"""What a model found: for each main feature, the change in the prediction that goes with a change in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ...arrays import Floats, sample_of
from ...data.column import Column
from ...data.table import Table
from ...design.derived import lineage
from ...design.encoding import Encoding
from ...design.problem import default_features
from ...models.families.registry import learns_curves
from ..analysis import Analysis
from ..inference.contrasts import Contrast, Contrasts
from ..inference.effects import Averager, training_sample
from ..predict.new_rows import known_values
from .effect_errors import Measure, effect_measure
from .importance import features_by_importance

MOST_DRIVERS, MOST_ROWS = 10, 2000
LOW_TO_HIGH = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
FEWEST_OF_A_LEVEL, RAREST_LEVEL = 5, 0.01
CHANCE = 0.05

Setting = dict[str, float]  # a value for each column; for one with levels, the level's position


@dataclass(frozen=True)
class Estimate:
    """It has a 95% interval, unless that cannot be had."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Driver:
    """The average `change` of the prediction between two settings. For classes it is of one `outcome`.

    A feature that enters as a straight line also has the change `per_step`, for a round `step`.
    """

    start: Setting
    to: Setting
    outcome: int
    change: Estimate
    p_value: float
    step: float = 0.0
    per_step: Estimate | None = None
    is_clear: bool | None = None  # whether it can be told from chance, if that is known

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.start)


@dataclass(frozen=True, eq=False)
class _Question:
    """The two settings were the furthest apart among so many `choices`, which the interval allows for."""

    start: Setting
    to: Setting
    choices: int
    step: float


def drivers_of(analysis: Analysis) -> list[Driver]:
    """Return the main features' effects: the clear ones first, and then by their size."""
    model = analysis.model
    most = min(MOST_ROWS, training_sample(model.fit, Encoding(()), len(model.classes)))
    contrasts, rows = analysis.inference.contrasts(most)
    measure = effect_measure(
        analysis, Averager.over(analysis.inference.fit, model.encoding, contrasts.table, rows)
    )
    features = _features(analysis, contrasts)
    questions = (_question(analysis, contrasts, columns) for columns in features[:MOST_DRIVERS])
    found = [_driver(question, contrasts, measure) for question in questions if question]
    found = [driver for driver in found if np.isfinite(driver.change.value)]
    tried = len(default_features(analysis.table, analysis.spec)) * analysis.spec.searched
    judged = _with_verdicts(found, max(len(features), tried))
    return sorted(judged, key=lambda driver: (not driver.is_clear, -abs(driver.change.value)))


def _features(analysis: Analysis, contrasts: Contrasts) -> list[tuple[str, ...]]:
    """List the columns that can change by themselves. The two coordinates of a map change together."""
    spec, free = analysis.spec, contrasts.free_columns()
    place = (spec.location.latitude, spec.location.longitude) if spec.location else ()
    if len(free) > MOST_DRIVERS - bool(place):
        ranked = features_by_importance(analysis.model, analysis.table, analysis.rows("train"))
        sources = [source for name in ranked for source in sorted(lineage(spec, [name]))]
        free.sort(key=[*sources, *free].index)
    return [place] * bool(place) + [(name,) for name in free if name not in place]


def _question(analysis: Analysis, contrasts: Contrasts, columns: tuple[str, ...]) -> _Question | None:
    """Of the usual settings, take the two whose predictions differ most."""
    first, settings = contrasts.table[columns[0]], _usual_settings(analysis, contrasts, columns)
    if (many := len(settings[first.name])) < 2:
        return None
    ends, choices, step = [0, many - 1], 1, 0.0
    if many > 2 and _is_straight(analysis, contrasts, first):
        # A step moves a probability by very different amounts in different rows, so classes get none.
        step = 0.0 if analysis.classes else _round_step(first, float(np.ptp(settings[first.name])))
    elif many > 2:
        alike = np.zeros(many, dtype=int)
        table = Table(
            {name: replace(c, values=c.values[alike]) for name, c in contrasts.table.columns.items()}
        )
        table = table.with_columns(*replace(contrasts, table=table).at(settings))
        eta = analysis.model.linear_predictor(table, np.arange(many)).reshape(many, -1)
        eta = eta[:, np.ptp(eta, axis=0).argmax()]
        ends, choices = [int(eta.argmin()), int(eta.argmax())], many * (many - 1) // 2
        ends = (
            [0, many - 1]
            if ends[0] == ends[1]
            else sorted(ends)
            if first.is_quantity and not columns[1:]
            else ends
        )
    start, to = ({name: float(values[end]) for name, values in settings.items()} for end in ends)
    return _Question(start, to, choices, step)


def _usual_settings(analysis: Analysis, contrasts: Contrasts, columns: tuple[str, ...]) -> dict[str, Floats]:
    """Return a number's quantiles, the levels that are not rare, or the places of some rows."""
    values = np.array([contrasts.table[name].numbers() for name in columns])
    values = values[:, ~np.isnan(values).any(axis=0)]
    if len(columns) > 1:
        return dict(zip(columns, values[:, sample_of(values.shape[1], 20)], strict=True))
    (name,), (x,) = columns, values
    distinct, sizes = np.unique(x, return_counts=True)
    if len(distinct) <= 2:  # the sample may lack a rare one
        return {name: np.unique(known_values(analysis.table[name], analysis.rows("train")))[:MOST_ROWS]}
    if contrasts.table[name].is_quantity:
        usual = np.unique(np.quantile(x, LOW_TO_HIGH, method="nearest"))
        if len(usual) < 2:  # nearly every row has one value
            usual = np.unique([usual[0], np.quantile(x[x != usual[0]], 0.5, method="nearest")])
        return {name: usual}
    is_common = sizes >= min(max(FEWEST_OF_A_LEVEL, RAREST_LEVEL * len(x)), np.sort(sizes)[-2])
    return {name: distinct[is_common]}


def _is_straight(analysis: Analysis, contrasts: Contrasts, column: Column) -> bool:
    spec, shape = analysis.spec, analysis.spec.shape(column.name)
    is_plain = shape.curve == "line" and not shape.log and not shape.seasons and not learns_curves(spec)
    is_mapped = spec.location and column.name in (spec.location.latitude, spec.location.longitude)
    return column.is_quantity and is_plain and not is_mapped and len(contrasts.followed(column)) == 1


def _round_step(column: Column, spread: float) -> float:
    """Return a power of ten within the usual spread."""
    step = 10.0 ** np.floor(np.log10(spread))
    return 1.0 if column.levels is not None else float(step)


def _driver(question: _Question, contrasts: Contrasts, measure: Measure) -> Driver:
    ones = np.ones(len(contrasts.table))
    values, errors, df = measure(Contrast("", contrasts.at(question.start), contrasts.at(question.to), ones))
    outcome = len(values) - 1 if len(values) <= 2 else int(np.nan_to_num(np.abs(values)).argmax())
    choices = question.choices * (len(values) if len(values) > 2 else 1)
    reach = special.stdtrit(df, 1 - CHANCE / 2 / choices)

    def estimate(values: Floats, errors: Floats) -> Estimate:
        return Estimate(
            *(values[outcome] + np.array([0, -reach, reach]) * [0, *[errors[outcome]] * 2]).tolist()
        )

    with np.errstate(all="ignore"):
        statistic = abs(values[outcome]) / errors[outcome] if values[outcome] else 0 * errors[outcome]
    p_value = float(np.minimum(2 * choices * special.stdtr(df, -statistic), 1))
    driver = Driver(question.start, question.to, outcome, estimate(values, errors), p_value)
    if not question.step:
        return driver
    column = contrasts.table[driver.columns[0]]
    x = np.nan_to_num(column.numbers(), nan=float(np.nanmedian(column.numbers())))
    below, above = ((Column(column.name, "numeric", x + side * question.step),) for side in (0, 1))
    per_step = estimate(*measure(Contrast("", below, above, ones))[:2])
    return replace(driver, step=question.step, per_step=per_step)


def _with_verdicts(drivers: list[Driver], tested: int) -> Iterator[Driver]:
    """Judge by Holm's method, since among many features some always look clear."""
    is_clear = True
    for rank, driver in enumerate(sorted(drivers, key=lambda driver: np.nan_to_num(driver.p_value, nan=2))):
        shown = driver.per_step or driver.change
        is_clear = is_clear and driver.p_value < CHANCE / (tested - rank)
        verdict = is_clear and shown.lower * shown.upper > 0
        yield replace(driver, is_clear=None if np.isnan(driver.p_value) else verdict)
