"""The answer for one case, as cards."""

from dataclasses import dataclass

from ...data.table import Table
from ...models.links import Hazard
from ...words import one_format, percent
from ..predict.form import FIRST
from ..predict.predictor import Output


@dataclass(frozen=True)
class Answer:
    label: str
    value: str
    help: str
    rule: str = ""  # by which a class is picked


def answers(output: Output, case: Table, centre: str = "mean") -> list[Answer]:
    found = {name: values[0] for name, values in output.columns(case, FIRST).items()}
    label, level = f"Predicted {output.target}", f"{percent(output.level)} interval"
    if output.interval is None:
        chances = zip(output.model.classes, list(found.values())[1:], strict=False)
        if isinstance(output.model.link, Hazard):
            risk = percent(list(found.values())[-1], 1)
            return [
                Answer(
                    f"Risk of {output.model.classes[1]}",
                    risk,
                    "The model's probability, counted from the start.",
                )
            ]
        return [
            Answer(label, found["prediction"], "The class that the model picks.", output.class_rule),
            *(
                Answer(name, percent(chance, 1), "The model's probability of this class.")
                for name, chance in chances
            ),
        ]

    write = one_format(found.values(), output.unit)

    def ends(prefix: str) -> str:
        return " to ".join(write(found[prefix + end]) for end in ("lower", "upper"))

    cards = [
        Answer(label, write(found["prediction"]), "The model's best single guess."),
        Answer(
            level,
            "none" if output.interval.method == "none" else ends(""),
            "Where the true value of this one case should lie.",
        ),
    ]
    about = "How well the prediction itself is known. Single cases spread more widely."
    return [*cards, Answer(f"{level} for the {centre}", ends("mean_"), about)] if output.of_mean else cards
