"""What a model found, in sentences."""

from collections.abc import Sequence

import numpy as np

from ...data.spellings import TRUTHS
from ...models.families.errors import reports_errors
from ...words import amount, count, listed, number, one_format
from ..analysis import Analysis
from ..explain.drivers import Driver, Estimate, Setting
from ..explain.what_if import value_text

MOST_SENTENCES = 5


def found_sentences(analysis: Analysis, drivers: Sequence[Driver], most: int = MOST_SENTENCES) -> list[str]:
    """Give a sentence for each of the largest effects, and then one for those that may be chance."""
    said = [_sentence(analysis, driver) for driver in drivers if driver.is_clear is not False][:most]
    unclear = [driver_name(driver) for driver in drivers if driver.is_clear is False]
    if unclear and not said:
        return [_nothing_clear(analysis)]
    if unclear and len(said) < most:
        said.append(
            f"The effect{'s' * (len(unclear) > 1)} of {listed(unclear, 3)} cannot be told from chance."
        )
    return said


def _nothing_clear(analysis: Analysis) -> str:
    spec = analysis.spec
    can_tell = len(spec.chosen) > 1 and analysis.model.fit.covariance and not spec.searched
    if can_tell and analysis.inference.tester.joint(spec.explanatory).p_value < 0.01:
        return "Together the features matter, but no single one's effect can be told from chance."
    return (
        f"No feature's effect on {spec.target} can be told from chance "
        f"in these {count(analysis.size('train'), 'row')}."
    )


def driver_name(driver: Driver) -> str:
    return "location" if len(driver.columns) > 1 else driver.columns[0]


def setting_text(analysis: Analysis, setting: Setting) -> str:
    columns = [(analysis.table[name], value) for name, value in setting.items()]
    if len(columns) > 1:
        return f"({', '.join(number(value, 5) for _, value in columns)})"
    return value_text(*columns[0])


def _sentence(analysis: Analysis, driver: Driver) -> str:
    effect = driver.per_step or driver.change
    return f"{_change_in_feature(analysis, driver)} goes with {_change_in_target(analysis, driver, effect)}."


def _change_in_feature(analysis: Analysis, driver: Driver) -> str:
    column, name = analysis.table[driver.columns[0]], driver_name(driver)
    if not driver.step:
        return f"{name} {setting_text(analysis, driver.to)}, against {setting_text(analysis, driver.start)},"
    if column.kind == "date":
        return f"{name} later by {number(driver.step)} day{'s' * (driver.step != 1)}"
    return f"{name} higher by {'one level' if column.levels else amount(driver.step, column.unit)}"


def _change_in_target(analysis: Analysis, driver: Driver, effect: Estimate) -> str:
    sign, classes, target = np.sign(effect.value) or 1, analysis.classes, analysis.spec.target
    value, *ends = np.array([effect.value, effect.lower, effect.upper]) * sign * (100 if classes else 1)
    precision = max(np.fmin(np.ptp(ends) / 4, value / 10), 0.1 * bool(classes))
    write, bare = (one_format([value, *ends], unit, precision) for unit in (analysis.unit, ""))
    interval = "" if np.isnan(ends).any() else f" ({bare(min(ends))} to {bare(max(ends))})"
    more = "more" if sign > 0 else "less"
    if not classes:
        return f"{write(value)} {more}{f' {target}' * (not analysis.unit)}{interval}"
    named = classes[driver.outcome]
    of = f"of {named}" if named.casefold() not in TRUTHS else f"of {target} = {named}"
    return (
        f"{bare(value)} points {more} "
        f"{'chance' if analysis.model.has_probabilities else 'calls'} {of}{interval}"
    )


def how_to_read_drivers(analysis: Analysis, drivers: Sequence[Driver]) -> str:
    said = (
        "Each is an average over the training rows, "
        "with the other features held fixed. It need not be a cause."
    )
    if all(driver.is_clear is None for driver in drivers):
        return f"{said} This fit gives no intervals, so any of these may be chance."
    if reports_errors(analysis.spec):
        return f"{said} Brackets and bars are 95% intervals."
    return f"{said} Brackets and bars show how far this model's estimate may move on other rows (95%)."
