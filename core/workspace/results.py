"""What follows from one file and a Spec, through the server's cache."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from ..analysis import Analysis, analyse
from ..design.derived import prepared
from ..design.problem import Problem, pose, question, settle
from ..notes import InputError
from ..predict.form import Calculator
from ..reading.catalog import load
from ..reading.table import Table
from ..search.leaks import Leak, find_leaks
from ..share.model_file import open_model
from ..spec import Reading, Spec
from . import cache, looks
from .cache import Result
from .contents import File
from .workspace import Workspace


@dataclass(frozen=True)
class Results:
    workspace: Workspace
    file: File

    def remember(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        return cache.shared().remember((self.file.digest, (self.file.name, self.file.bundled, key)), compute)

    def table(self, reading: Reading) -> Table:
        """As it was read, without any Spec's kinds."""
        if self.file.is_model:
            raise InputError("This is a model alone, with no rows.")
        return self.remember(reading, lambda: load(self.workspace.source(self.file), reading))

    def calculator(self) -> Calculator:
        """Of a file that is a model alone."""
        return self.remember("calculator", lambda: open_model(self.workspace.source(self.file).content))

    def typed_table(self, spec: Spec) -> Table:
        table = self.table(spec.reading)
        return self.remember((spec.reading, spec.kinds, spec.derived), lambda: prepared(table, spec))

    def problem(self, spec: Spec) -> Problem:
        table = self.table(spec.reading)
        return self.remember((table.digest, question(spec)), lambda: pose(table, spec))

    def fit(self, spec: Spec) -> Analysis:
        """With the test rows sealed."""
        fitting = spec.without_view()
        fitted = self.remember(fitting, lambda: analyse(self.table(spec.reading), fitting, self.remember))
        return fitted.viewed(replace(spec.view, reveal_test=False))

    def leaks(self, problem: Problem, spec: Spec) -> list[Leak]:
        """Searched once for each question, whatever the model."""
        return self.remember(("leaks", question(spec), spec.folds), lambda: find_leaks(problem, spec))

    def test_rows(self, spec: Spec) -> str:
        return self.remember(("test", question(spec)), lambda: looks.packed(self.problem(spec).parts.test))

    def checked(self, spec: Spec) -> Spec:
        """Refuses a Spec that names what the table lacks. One that merely cannot be fitted passes."""
        table = self.typed_table(spec)
        for name in spec.columns:
            table[name]
        return settle(self.table(spec.reading), spec.without_idle()).with_view(test_looks=0, test_rows_seen=0)
