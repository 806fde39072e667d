"""Whether a fit's instruments are strong, and whether they agree with one another."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import linalg, special

from ...arrays import Floats
from ...models.rows import Block
from ...models.solvers.fit import Fit
from ...notes import Note
from ...words import number, p_value
from .sandwich import meat_of, with_errors
from .terms import inference

WEAK = 10  # Staiger and Stock's rule for the first stage's F
STRENGTHS = ("first_stage_f", "robust_first_stage_f", "cragg_donald_f")


def first_stage_table(
    fit: Fit, errors: str, terms: Sequence[str], instruments: Sequence[str]
) -> pd.DataFrame:
    """Give each instrument's coefficient for each endogenous term, with the chosen errors."""
    tables, last = [], slice(-len(instruments), None)
    for term, stage in zip(terms, _with_errors(fit, errors), strict=True):
        found = inference(stage.coefficients[last], stage.std_errors[last], stage.residual_df)
        tables.append(pd.DataFrame({"endogenous": term, "term": instruments, **found}))
    return pd.concat(tables, ignore_index=True)


def instrument_statistics(fit: Fit, errors: str, instruments: int) -> dict[str, float]:
    """`fit` has classical errors. Of several endogenous terms, the weakest first stage is given."""
    found = {"first_stage_f": np.min([_partial_f(stage, instruments) for stage in fit.first_stages])}
    if errors != "classical":
        found["robust_first_stage_f"] = np.min(
            [_partial_f(s, instruments) for s in _with_errors(fit, errors)]
        )
    if len(fit.first_stages) > 1:
        found["cragg_donald_f"] = _cragg_donald(fit, instruments)
    return found | _overidentification(fit, errors)


def _with_errors(fit: Fit, errors: str) -> list[Fit]:
    return [with_errors(stage, stage.partialled, errors) for stage in fit.first_stages if stage.partialled]


def _whitened_slopes(stage: Fit, instruments: int) -> Floats:
    """Return the instruments' coefficients, turned so that they are independent and equally sure."""
    assert stage.covariance is not None
    slopes, root = stage.coefficients[-instruments:], stage.covariance.in_full()[-instruments:, 0]
    slopes, root = slopes[~np.isnan(slopes)], root[~np.isnan(slopes)]
    errors = np.linalg.norm(root, axis=1)
    if len(slopes) > stage.residual_df or not (errors > 0).all():  # too few clusters, or an exact fit
        return slopes * np.nan
    vectors, lengths, _ = np.linalg.svd(root / errors[:, None], full_matrices=False)
    return np.asarray(vectors.T @ (slopes / errors) / lengths)


def _partial_f(stage: Fit, instruments: int) -> float:
    assert stage.covariance is not None
    with np.errstate(divide="ignore"):
        return float(np.mean(_whitened_slopes(stage, instruments) ** 2) / stage.covariance.scale**2)


def _cragg_donald(fit: Fit, instruments: int) -> float:
    """Each F can be high though one instrument does all the work. This is the F of the weakest mix."""
    stages = fit.first_stages

    def products(block: Block) -> Floats:
        residuals = block.y - np.column_stack([stage.linear_predictor(block.X) for stage in stages])
        return block.weighted(residuals).T @ residuals

    assert fit.first_stage_rows is not None
    noise = fit.first_stage_rows.reduce(products) / stages[0].residual_df
    slopes = np.column_stack([_whitened_slopes(stage, instruments) for stage in stages])
    # Inverted, since the noise is singular where endogenous terms add up to an instrument.
    return float(1 / np.linalg.eigvals(np.linalg.solve(slopes.T @ slopes, noise)).real.max() / len(slopes))


def _overidentification(fit: Fit, errors: str) -> dict[str, float]:
    """Sargan's test or, under robust errors, Hansen's J: do the spare instruments explain the residuals?"""
    rows, second, first = fit.partialled, fit.covariance, fit.first_stages[0].covariance
    assert rows and second and first

    def every(block: Block) -> Floats:
        return first.whiten(np.asarray(block.instruments))

    def sums(block: Block) -> tuple[Floats, Floats, float]:
        weighted, residuals = block.weighted(every(block)), fit.slopes(block).residuals[0]
        return (
            second.whiten(block.X).T @ weighted,
            residuals @ weighted,
            block.weighted(residuals) @ residuals,
        )

    used, moments, rss = rows.reduce(sums)
    spare = linalg.null_space(used)
    if not (df := spare.shape[1]):
        return {}
    moments = moments @ spare
    if errors == "classical":
        meat = np.eye(df) * rss / rows.count
    else:
        meat = meat_of(
            rows, lambda block: fit.row_gradients(block, every(block) @ spare), errors == "clustered"
        )[0]
    sizes = np.linalg.eigvalsh(meat)
    statistic = float(moments @ np.linalg.solve(meat, moments)) if sizes[0] > 1e-10 * sizes[-1] else np.nan
    return {
        "overidentification": statistic,
        "overidentification_p_value": float(special.chdtrc(df, statistic)),
    }


def instrument_notes(statistics: Mapping[str, float]) -> Iterator[Note]:
    if "first_stage_f" not in statistics:
        return
    f = np.nanmin([statistics[key] for key in STRENGTHS if key in statistics] + [np.inf])
    if f < WEAK:
        verdict = (
            f"The instruments are weak: F is {number(f, 3)}, under {WEAK}. "
            "The estimate may be far off, and its interval too narrow."
        )
    else:
        verdict = f"The instruments are not weak by the usual rule: F is {number(f, 3)}, above {WEAK}."
    yield Note("weak instruments" if f < WEAK else "instruments", verdict, warning=f < WEAK)
    p = statistics.get("overidentification_p_value", np.nan)
    if np.isnan(p):
        said = "These data cannot test whether the instruments are valid. That rests on your argument."
    elif p < 0.05:
        said = f"The instruments disagree about the effect (p: {p_value(p)}), so at least one may be invalid."
    else:
        said = f"The instruments agree about the effect (p: {p_value(p)}). That does not prove them valid."
    yield Note("overidentification", said, warning=p < 0.05)
    yield Note(
        "two stages", "Two-stage least squares aims at the effect, so it predicts worse than least squares."
    )
