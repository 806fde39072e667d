"""A model that leaves without its data, and what it still holds of them."""

from dataclasses import replace
from typing import Literal

from ..design.encoders import Place
from ..models.families.registry import family_of
from ..results.analysis import Analysis, refitted
from ..results.explain.case import fields_of
from ..results.monitor.gauges import profile_of
from ..results.predict.form import Calculator
from ..results.predict.predictor import Predictor
from ..results.summary.headline import headline
from ..storage.model_file import save_model
from ..words import count, listed

Form = Literal["model", "sql", "workbook", "python"]


def calculator_of(analysis: Analysis, refit: bool = False) -> Calculator:
    predictor, final = refitted(analysis) if refit else (analysis.predictor, analysis)
    quality, profile = headline(analysis).sentence, profile_of(analysis, final)
    if refit:
        quality += " It was then fitted again, to the held-out rows too."
    needed = {known.name for known in (*predictor.inputs, *profile.outcome_inputs)}
    forms = {name: form for name, form in predictor.training_format.forms.items() if name in needed}
    codes = {name: codes for name, codes in predictor.training_format.missing_codes.items() if name in needed}
    predictor = replace(
        predictor, training_format=replace(predictor.training_format, forms=forms, missing_codes=codes)
    )
    return Calculator(predictor, fields_of(analysis), f"{family_of(analysis.spec).title}. {quality}", profile)


def written(calculator: Calculator, form: Form, dialect: str = "sqlite") -> bytes:
    from .portable import python_file, sql, workbook  # their libraries are slow to import

    match form:
        case "model":
            return save_model(calculator)
        case "sql":
            return sql.sql(calculator.predictor, dialect).encode()
        case "workbook":
            return workbook.workbook(calculator.predictor, calculator.start)
        case "python":
            return python_file.python_file(calculator.predictor).encode()


def holdings(predictor: Predictor) -> str:
    levels = sum(len(known.levels or ()) for known in predictor.inputs)
    encoders = [encoder for output in predictor.outputs for encoder in output.model.encoding.encoders]
    held = {
        "the weights": True,
        f"the names of {count(len(predictor.inputs), 'column')}": True,
        f"the names of their {count(levels, 'level')}": levels,
        "each number's deciles, lowest and highest value": any(known.span for known in predictor.inputs),
        "the values at which curves bend": any(
            getattr(encoder, "grid", ()) or getattr(encoder, "knots", ()) for encoder in encoders
        ),
        "the centres of clusters of rows on the map": any(isinstance(encoder, Place) for encoder in encoders),
    }
    said = f"It holds no rows. It does hold {listed(what for what, holds in held.items() if holds)}."
    return said + " The weight of a level with very few rows tells something of those rows." * bool(levels)
