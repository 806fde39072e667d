"""What an analysis is for. A question is a preset of ordinary choices, and is read back from them."""

from collections.abc import Iterable
from typing import Literal, get_args

from ..data.table import Table
from ..design.derived import prepared
from ..spec import Spec, Split
from .first_features import with_guessed_features

Question = Literal["Predict", "Explain"]
QUESTIONS: tuple[Question, ...] = get_args(Question)


def question_of(spec: Spec) -> Question:
    return "Explain" if spec.split.train == 100 and spec.split.method != "column" else "Predict"


def with_question(table: Table, spec: Spec, question: Question, earlier: Iterable[Spec] = ()) -> Spec:
    """`earlier` are the analysis's former Specs, the latest first. Predict takes up their split again."""
    if question == "Explain":
        split = Split(100, 0, 0, spec.split.seed)
    else:
        columns = {None, *prepared(table, spec).columns} - {spec.target}
        splits = (
            old.split for old in earlier if question_of(old) == question and old.split.column in columns
        )
        split = next(splits, Split(seed=spec.split.seed, column=spec.subject or None))
    spec = spec.but(split=split)
    return with_guessed_features(table, spec) if "features" in spec.decided else spec
