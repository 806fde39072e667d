"""What a check returns."""

from dataclasses import dataclass

from ....notes import Fix

FEWEST_ROWS = 30


@dataclass(frozen=True)
class Check:
    """`fault` is None where there is too little data to tell."""

    name: str
    figure: str
    verdict: str
    fault: bool | None
    fix: Fix | None = None
    other_fix: Fix | None = None


def unknown(name: str, why: str = "There are too few rows to tell.") -> Check:
    return Check(name, "–", why, None)
