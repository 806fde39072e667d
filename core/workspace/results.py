"""What follows from one file and a Spec, through the server's cache."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from ..data.catalog import catalog, described, is_distributed, load
from ..data.table import Table
from ..design.derived import prepared
from ..design.problem import Problem, cache_key, prepare_problem, resolve_defaults
from ..distributed.defaults import obstacle, with_hash_split
from ..distributed.pipeline import analyse_whole
from ..distributed.whole import PartOfWhole, open_whole
from ..forecast.forecast import Forecast, forecast_of
from ..forecast.scores import rows_in_test
from ..models.families.registry import without_idle
from ..notes import InputError
from ..results.analysis import Analysis, analyse
from ..results.predict.form import Calculator
from ..search.candidates import Leak
from ..search.leaks import find_leaks
from ..settings import settings
from ..spec import Reading, Spec
from ..storage.model_file import open_model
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
        return self.remember(reading, lambda: self._read(reading))

    def _read(self, reading: Reading) -> Table:
        if not is_distributed(self.file.bundled):
            return load(self.workspace.source(self.file), reading)
        dataset = catalog().datasets[str(self.file.bundled)]
        sample = open_whole(dataset.path, reading, settings().scheduler).sampled()
        return described(replace(sample, name=self.file.name, digest=self.file.digest), dataset)

    def sample_remark(self, spec: Spec) -> str:
        """Say which results of a table on Dask are of all its rows, and which only of the sample."""
        table = self.table(spec.reading)
        if len(table) == table.rows_in_all:
            return ""
        sample, rows = f"a random sample of {len(table):,}", f"{table.rows_in_all:,} rows"
        if reason := obstacle(table, spec):
            return f"{reason}, so everything here is from {sample} of the {rows}."
        return (
            f"Fit's cards, coefficients and tests use all {rows}. "
            f"The Data page, row numbers, charts, checks and searches use {sample}."
        )

    def calculator(self) -> Calculator:
        """Open a file that is a model alone."""
        return self.remember("calculator", lambda: open_model(self.workspace.source(self.file).content))

    def typed_table(self, spec: Spec) -> Table:
        table = self.table(spec.reading)
        return self.remember((spec.reading, spec.kinds, spec.derived), lambda: prepared(table, spec))

    def problem(self, spec: Spec) -> Problem:
        table, key = self.table(spec.reading), cache_key(spec)
        return self.remember((table.digest, key), lambda: prepare_problem(table, key))

    def fit(self, spec: Spec) -> Analysis:
        """Return the cached analysis, with the test rows sealed."""
        fitting = spec.without_view()
        sealed = spec.with_view(reveal_test=False).view
        return self.remember(fitting, lambda: self._analysed(fitting)).viewed(sealed)

    def forecast(self, spec: Spec) -> Forecast:
        """Return the cached forecast, with the Spec's plans and view."""
        assert spec.forecast is not None
        fitting = spec.without_view().but(forecast=replace(spec.forecast, plan=(), other_plan=()))
        return replace(
            self.remember(fitting, lambda: forecast_of(self.table(spec.reading), fitting)), spec=spec
        )

    def _analysed(self, spec: Spec) -> Analysis:
        table = self.table(spec.reading)
        if isinstance(table, PartOfWhole) and not obstacle(table, spec):
            return analyse_whole(table, spec)
        return analyse(table, spec, self.remember)

    def leaks(self, problem: Problem, spec: Spec) -> list[Leak]:
        """Searched once for each question, whatever the model."""
        return self.remember(("leaks", cache_key(spec), spec.folds), lambda: find_leaks(problem, spec))

    def test_rows(self, spec: Spec) -> str:
        if spec.forecast:
            return looks.packed(rows_in_test(self.forecast(spec), self.typed_table(spec)))
        return self.remember(("test", cache_key(spec)), lambda: looks.packed(self.problem(spec).parts.test))

    def checked(self, spec: Spec) -> Spec:
        """Refuses a Spec that names what the table lacks. One that merely cannot be fitted passes."""
        table = self.typed_table(spec)
        for name in spec.columns:
            table[name]
        spec = with_hash_split(spec) if isinstance(table, PartOfWhole) else spec
        resolved = self.remember(  # a whole class may open one link
            ("resolved", spec), lambda: resolve_defaults(self.table(spec.reading), without_idle(spec))
        )
        return resolved.with_view(test_looks=0, test_rows_seen=0)
