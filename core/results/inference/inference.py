"""Standard errors, tests and effects of one fit. Each is worked out when it is first asked for."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from ...arrays import sample_of
from ...data.table import Table
from ...design.encoding import Encoding
from ...design.gaps import Gaps, gaps_in
from ...design.panels import endogenous_terms, instrument_columns
from ...design.timeline import is_series
from ...lazy import lazy
from ...models.families.errors import errors_of, is_binomial
from ...models.families.registry import family_of
from ...models.outcomes.quantities import regression_metrics
from ...models.rows import Rows
from ...models.solvers.fit import Fit
from ...models.solvers.moments import Spread, spread_of
from ...models.solvers.pooling import pooled
from ...notes import Fix, InputError, Note
from ...words import quoted
from ..fitted import Fitted
from ..outputs import inputs_of
from ..population import InMemory
from ..predict.new_rows import Input, completed
from ..training import response, task_for, train
from .contrasts import Contrasts
from .effects import marginal_effects, training_sample
from .instruments import first_stage_table, instrument_statistics
from .proportional import Proportionality, proportionality
from .reporting import Reporting
from .sandwich import with_errors
from .separability import perceptron_ending
from .serial import with_serial_errors
from .terms import term_table
from .tests import Test, Tester
from .wild_bootstrap import has_bootstrap, wild_p_values


@dataclass(frozen=True, eq=False)
class Inference:
    of: Fitted

    @lazy
    def fit(self) -> Fit:
        """Return the fit with the chosen standard errors."""
        fit, errors = self.of.model.fit, errors_of(self.of.spec)
        if fit.imputed:
            tasks = (
                task_for(
                    self.of.problem.imputed(donors),
                    self.of.spec,
                    self.of.rows("train"),
                    self.of.model.encoding,
                )
                for donors in self.of.model.imputations
            )
            each = [with_errors(own, task.rows, errors) for own, task in zip(fit.imputed, tasks, strict=True)]
            return replace(pooled(each), link=fit.link)
        return self._serial or (
            fit if errors == "classical" else with_errors(fit, self.of.summed_task().rows, errors)
        )

    @lazy
    def _serial(self) -> Fit | None:
        spec = self.of.spec
        is_open = spec.view.errors == "auto" and errors_of(spec) != "clustered"
        return (
            with_serial_errors(self.of)
            if is_open and is_series(spec) and self.of.share_at_hand == 1
            else None
        )

    @property
    def errors(self) -> str:
        """Name their kind. Only the residuals can tell whether a series needs serial ones."""
        return "serial" if self._serial else errors_of(self.of.spec)

    @lazy
    def reporting(self) -> Reporting:
        centred = self.of.spec.centred or not self.of.spec.has_centring
        return Reporting.of(self.of.model.fit, self.of.model.encoding, self.of.model.classes, centred)

    @lazy
    def statistics(self) -> dict[str, float]:
        """Return R², F and the like. With a log target they describe the log."""
        found, spec = dict(self.of.model.fit.statistics), self.of.spec
        if is_binomial(spec):  # they would count single trials, and so match no other program's
            found = {
                key: value for key, value in found.items() if key not in ("log_likelihood", "aic", "bic")
            }
        if "f" in found and self.errors != "classical":
            overall = self.tester.joint(spec.explanatory)
            found |= {"f": overall.statistic, "f_p_value": overall.p_value}
        if self.of.model.fit.first_stages and self.of.model.fit.covariance:
            found |= instrument_statistics(self.of.model.fit, self.errors, len(self._instruments))
        if tested := self.proportionality:
            found |= {"proportional_statistic": tested.statistic, "proportional_p_value": tested.p_value}
        if joint := self.joint:
            found |= {
                "joint_statistic": joint.statistic,
                "joint_df": joint.df,
                "joint_p_value": joint.p_value,
            }
        return found | ({"clusters": self.fit.residual_df + 1} if self.is_clustered else {})

    @property
    def is_clustered(self) -> bool:
        return errors_of(self.of.spec) == "clustered" and self.of.model.fit.covariance is not None

    @lazy
    def spread(self) -> Spread:
        """Return the mean and SD of each fitted term over the training rows."""
        return self.of.population.spread(self.of.train)

    @lazy
    def terms(self) -> pd.DataFrame:
        # A standardised effect is per SD of the term and, if the score is the quantity, in SDs of that.
        unit = (
            1
            if self.of.model.classes or self.of.model.link.ratio
            else self.of.population.target_sd(self.of.train)
        )
        is_as_fitted = self.reporting.uncentring_matrix is None
        spread = self.spread if is_as_fitted else spread_of(self.of.summed_task(self.reporting.encoding).rows)
        terms = term_table(self.fit, self.reporting, self.of.model.classes, spread.sd / unit)
        if self.is_clustered and has_bootstrap(
            self.of.model.fit, self.of.summed_task().rows, self.fit.residual_df + 1
        ):
            p_values = wild_p_values(self.of.model.fit, self.of.task().rows, self.reporting)
            terms.insert(terms.columns.get_loc("p_value") + 1, "bootstrap_p_value", p_values)
        return self._beside_complete_rows(terms) if self.fit.imputed else terms

    def _beside_complete_rows(self, terms: pd.DataFrame) -> pd.DataFrame:
        spec, rows = self.of.spec.but(impute=False), self.of.rows("train")
        problem = replace(self.of.problem.on_rows(rows[gaps_in(self.of.table, spec, rows)[1]]), gaps=Gaps())
        try:
            if len(problem.parts.train) <= len(terms):
                return terms
            theirs = Inference(
                Fitted(spec, problem, train(problem, spec, problem.parts.train), InMemory(problem))
            ).terms
        except InputError:
            return terms
        keys = list(terms.filter(["class", "term"]))
        theirs = (
            theirs.drop_duplicates(keys).set_index(keys)[["estimate", "std_error"]].add_prefix("complete_")
        )
        return terms.join(theirs, on=keys)

    @lazy
    def proportionality(self) -> Proportionality | None:
        fit = self.of.model.fit
        return proportionality(self.of) if fit.baselines and fit.covariance and not fit.separation else None

    @lazy
    def first_stage(self) -> pd.DataFrame:
        model = self.of.model
        is_instrumented = endogenous_terms(model.encoding, self.of.spec) & ~np.isnan(model.fit.coefficients)
        terms = list(compress(model.encoding.names, is_instrumented))
        return first_stage_table(model.fit, self.errors, terms, self._instruments)

    @lazy
    def _instruments(self) -> list[str]:
        return list(instrument_columns(self.of.table, self.of.spec))

    @property
    def tester(self) -> Tester:
        of = self.of
        return Tester(
            self.fit, of.model.encoding, of.summed_task().rows, of.spec, self.errors, self._refitted_tester
        )

    def _refitted_tester(self, encoding: Encoding) -> Tester:
        of, fit_to = self.of, family_of(self.of.spec).fit
        each = [
            fit_to(task_for(of.problem.imputed(donors), of.spec, of.rows("train"), encoding))
            for donors in of.model.imputations
        ]
        fit = pooled(each) if each else fit_to(of.summed_task(encoding))
        return Inference(replace(self.of, model=replace(self.of.model, encoding=encoding, fit=fit))).tester

    @lazy
    def anova(self) -> pd.DataFrame:
        return self.tester.anova()

    @lazy
    def joint(self) -> Test | None:
        features = self.of.spec.view.joint
        if strangers := [name for name in features if name not in self.of.spec.explanatory]:
            fix = Fix("drop joint")
            raise InputError(f"Only features can be tested, and {quoted(strangers[0])} is not one.", fix)
        return self.tester.joint(features) if features and self.fit.covariance else None

    @lazy
    def effects(self) -> pd.DataFrame:
        """Return the average marginal effects."""
        model = self.of.model
        most = training_sample(model.fit, model.encoding, len(model.classes))
        return marginal_effects(self.fit, *self.contrasts(most), model.classes)

    def contrasts(self, most: int) -> tuple[Contrasts, Rows]:
        """Return the changes that can be made to a sample of the training rows, and that sample."""
        rows, inputs = self.of.rows("train")[sample_of(len(self.of.rows("train")), most)], self.inputs
        columns = (self.of.table[known.name] for known in inputs)
        table = Table(
            {column.name: replace(column, values=column.values[rows], odd=None) for column in columns}
        )
        contrasts = Contrasts(self.of.model.encoding, table, self.of.spec, partial(completed, inputs=inputs))
        return contrasts, self.of.task().rows.sample(most)

    @lazy
    def inputs(self) -> tuple[Input, ...]:
        return inputs_of(self.of)

    @lazy
    def ending(self) -> Note:
        """Say why a method that learns in epochs stopped."""
        return perceptron_ending(self.of.model.fit, self.of.task().rows, self.of.spec, self.of.classes)


def fitted_r2(fitted: Fitted) -> float:
    """Return the R² of the training rows, on the scale that the model was fitted on."""
    truth = replace(fitted.train.truth, actual=response(fitted.problem, fitted.spec, fitted.rows("train")))
    return regression_metrics(truth, fitted.train.eta)["r2"]
