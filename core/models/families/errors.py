"""Which standard errors a Spec gets."""

from typing import Literal

from ...spec import Errors, Spec
from .registry import family_of, takes

# With fewer rows of shares, robust errors would be too small more often than the binomial's are.
FEWEST_SHARES_FOR_ROBUST = 20


def trials_of(spec: Spec) -> str | None:
    """Return the column that would count a share's trials."""
    can_count = not spec.cuts and spec.positive is None and family_of(spec).fits_shares
    return (spec.weights or spec.frequency) if can_count else None


def is_binomial(spec: Spec) -> bool:
    return spec.shares > 0 and trials_of(spec) is not None


def reports_errors(spec: Spec) -> bool:
    return family_of(spec).default_errors(spec) is not None


def clustered_by(spec: Spec) -> str | None:
    is_open = spec.view.errors != "classical" if is_binomial(spec) else spec.view.errors == "auto"
    return spec.cluster or (spec.repeated_by if is_open and takes(spec, "cluster") else None)


def errors_of(spec: Spec) -> Errors | Literal["clustered"]:
    """Return their kind. The robust errors of shares take the trials of a row for one cluster."""
    chosen = spec.view.errors
    if clustered_by(spec):
        return "clustered"
    if is_binomial(spec) and takes(spec, "errors"):
        is_few = chosen == "auto" and spec.shares < FEWEST_SHARES_FOR_ROBUST
        return "classical" if is_few or chosen == "classical" else "clustered"
    return family_of(spec).default_errors(spec) or "classical" if chosen == "auto" else chosen
