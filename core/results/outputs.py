"""From a fit to what its `Predictor` keeps of it: the inputs, and each target's model and interval."""

from dataclasses import replace

from ..design.split import PARTS
from ..design.target import summarise_target
from ..models.families.family import TargetSummary
from ..models.families.registry import takes
from .fitted import Fitted
from .predict.imputation_error import fill_uncertainties, new_group_uncertainty
from .predict.intervals import MeanInterval, calibrate
from .predict.new_rows import Input, describe_inputs
from .predict.predictor import Output


def inputs_of(fitted: Fitted) -> tuple[Input, ...]:
    return describe_inputs(fitted.table, fitted.spec, fitted.rows("train"), fitted.population.span)


def summary_of(fitted: Fitted) -> TargetSummary:
    """Describe the target of the training rows."""
    found = summarise_target(fitted.problem.target.column, fitted.rows("train"))
    span = fitted.population.span(fitted.spec.target)
    return replace(found, lowest=span[0]) if span and found.is_number else found


def output_of(fitted: Fitted, of_mean: MeanInterval | None) -> Output:
    spec, model, view, interval = fitted.spec, fitted.model, fitted.spec.view, None
    if takes(spec, "level"):
        trained, held = (
            fitted.population.calibration_rows(part, fitted.part(part)).like_training(fitted.problem.gaps)
            for part in PARTS[:2]
        )
        interval = calibrate(spec, model.fit, trained, held, fitted.population.mean_precision())
    finite = fitted.rows("train")[model.is_finite]
    uncertainties = (
        fill_uncertainties(model, fitted.table, finite, view.level)
        if view.widen_for_gaps or not interval
        else ()
    )
    if model.groups:
        uncertainties += (new_group_uncertainty(model.groups, model.fit.statistics["group_sd"], view.level),)
    uncertainties += tuple(
        new_group_uncertainty(each, float(each.effects.std()), view.level) for each in model.absorbed
    )
    never_negative = bool(interval and summary_of(fitted).lowest >= 0)
    return Output(
        spec.target,
        fitted.unit,
        model,
        view.threshold,
        view.level,
        interval,
        of_mean,
        uncertainties,
        never_negative,
    )
