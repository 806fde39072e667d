"""An R script that gives the same estimates and standard errors. It holds the rows that were used.

Those rows are only numbers, and the formula has only plain names. Users' text goes in through `_text` alone.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..arrays import unrolled
from ..design.imputation import filled
from ..design.panels import endogenous_terms, instrument_columns
from ..models.families.registry import family_of
from ..notes import InputError
from ..results.analysis import Analysis
from ..results.inference.reporting import INTERCEPT
from ..results.training import response

MOST_CELLS = 3_000_000
_SCRIPT = """\
# Reproduces a Fitboard model in R. It needs the package {package}.
# Each term is a column of the rows at the end, as Fitboard prepared it.

estimate <- function(d) {{
  fit <- {call}
  V <- {covariance}
  list(b = coef(fit), V = V)
}}

report <- function(d) {{
{gathering}
  shown <- c(
    {names}
  )
  data.frame(term = unname(shown), estimate = unname(b[names(shown)]), std_error = unname(se[names(shown)]))
}}

rows <- read.csv(colClasses = "numeric", text = "
{rows}")

result <- report(rows)
print(result, digits = 7)
"""
_ONCE = """\
  found <- estimate(d)
  b <- found$b
  se <- setNames(sqrt(diag(found$V)), names(b))"""
_BY_RUBINS_RULES = """\
  # One fit for each imputed table, pooled by Rubin's rules.
  fits <- lapply(split(d, d$imputation), estimate)
  each <- do.call(cbind, lapply(fits, function(f) f$b))
  within <- Reduce(`+`, lapply(fits, function(f) diag(f$V))) / length(fits)
  b <- rowMeans(each)
  se <- setNames(sqrt(within + (1 + 1 / length(fits)) * apply(each, 1, var)), names(b))"""
_CLUSTERED = """{{
    clusters <- d[grep("^cluster", names(d))]
    G <- min(sapply(clusters, function(codes) length(unique(codes))))
    V <- sandwich::sandwich(fit, bread. = {bread},
      meat. = sandwich::meatCL(fit, cluster = clusters, type = "HC0", cadjust = FALSE))
    if (ncol(clusters) > 1) {{ # two ways can give negative variances, which become 0
      parts <- eigen(V, symmetric = TRUE)
      if (min(parts$values) < 0) V <- parts$vectors %*% (pmax(parts$values, 0) * t(parts$vectors))
    }}
    V * G / (G - 1) * (nrow(d) - 1) / (nrow(d) - length(coef(fit)))
  }}"""
_BY_INFLUENCE = """{{
    sums <- rowsum(residuals(fit, "dfbeta"), {units})
    crossprod(sums) * nrow(sums) / (nrow(sums) - 1) * (nrow(d) - 1) / (nrow(d) - ncol(sums))
  }}"""


def why_no_r_script(analysis: Analysis) -> str:
    spec, fit = analysis.spec, analysis.model.fit
    if spec.survival and spec.second_cluster:
        return "A Cox model that is clustered two ways has no R script."
    if not (model := family_of(spec).in_r) or fit.penalty or len(analysis.classes) > 2:
        return "This model has no R script that has been verified to give its numbers."
    if (
        fit.covariance is None
        or fit.separation
        or analysis.inference.errors in ("serial", "HC3" * bool(model.covariance))
    ):
        return "R would not give these standard errors. Choose others, or complete rows."
    cells = analysis.summed_task().rows.count * (fit.params.size + 5) * max(len(fit.imputed), 1)
    return f"The script holds the rows, and they would be over {MOST_CELLS:,} cells." * bool(
        cells > MOST_CELLS or analysis.share_at_hand < 1
    )


def r_script(analysis: Analysis) -> str:
    if why := why_no_r_script(analysis):
        raise InputError(why)
    fit, encoding = analysis.model.fit, analysis.inference.reporting.encoding
    kept = np.flatnonzero(~np.isnan(fit.coefficients))
    labels, instruments = (
        [encoding.names[at] for at in kept],
        list(instrument_columns(analysis.table, analysis.spec)),
    )
    plain = _plain_names([*labels, *instruments])
    is_endogenous = dict(zip(plain, endogenous_terms(encoding, analysis.spec)[kept], strict=False))
    rows = pd.concat(_rows(analysis, kept, plain))
    package, call, covariance = (
        _by_survival if fit.baselines else _by_fixest if fit.partialled else _by_base_r
    )(analysis, is_endogenous, plain[len(kept) :], list(rows))
    names = {"(Intercept)": INTERCEPT} if fit.has_intercept else {}
    names |= {
        "fit_" * bool(is_endogenous[name]) + name: label for name, label in zip(plain, labels, strict=False)
    }
    return _SCRIPT.format(
        package=package,
        call=call,
        covariance=covariance,
        gathering=_BY_RUBINS_RULES if fit.imputed else _ONCE,
        names=",\n    ".join(f'"{name}" = {_text(label)}' for name, label in names.items()),
        rows=rows.to_csv(index=False, lineterminator="\n"),
    )


def _text(text: str) -> str:
    """Write a string of R, in which all but plain signs are escaped."""
    escaped = re.sub(r"[^ -~]|[\"\\]", lambda sign: rf"\U{{{ord(sign[0]) or 32:x}}}", text[:500])
    return f'"{escaped}"'


def _plain_names(labels: Iterable[str]) -> list[str]:
    """The prefix keeps them apart from R's own words, and from the other columns."""
    names = ["x_" + "_".join(re.findall(r"[A-Za-z0-9]+", label))[:40] for label in labels]
    return [name if names.count(name) == 1 else f"{name}.{at + 1}" for at, name in enumerate(names)]


def _rows(analysis: Analysis, kept: np.ndarray, names: list[str]) -> Iterator[pd.DataFrame]:
    problem, trained = analysis.problem, analysis.rows("train")
    frequency = problem.roles[trained].frequency
    rows = trained if frequency is None else trained[unrolled(frequency, MOST_CELLS)]
    roles, is_clustered = problem.roles[rows], analysis.inference.is_clustered
    others = {
        "y": response(problem, analysis.spec, rows),
        "weight": roles.precision,
        "exposure": roles.exposure,
        "cluster1": roles.groups if is_clustered else None,
        "cluster2": roles.second_groups if is_clustered else None,
        **{
            f"absorbed{at + 1}": codes
            for at, codes in enumerate([] if roles.absorbed is None else roles.absorbed.T)
        },
    }
    if roles.follow_up is not None:
        others |= {"y": roles.follow_up[:, 0], "event": roles.follow_up[:, 1]}
    for at, donors in enumerate(analysis.model.imputations or ({},)):
        X = analysis.inference.reporting.encoding.matrix(filled(analysis.table, trained, donors), rows)[
            :, kept
        ]
        frame = pd.DataFrame(
            X if roles.instruments is None else np.hstack([X, roles.instruments]), columns=names
        )
        given = others | {"imputation": np.full(len(rows), at + 1) if donors else None}
        yield frame.assign(**{name: values for name, values in given.items() if values is not None})


def _by_base_r(
    analysis: Analysis, terms: dict[str, bool], _instruments: list[str], columns: list[str]
) -> tuple[str, str, str]:
    model, errors = family_of(analysis.spec).in_r, analysis.inference.errors
    assert model is not None
    formula = " + ".join(
        [*["0"] * (not analysis.spec.intercept), *terms, *["offset(log(exposure))"] * ("exposure" in columns)]
    )
    call = model.call.format(f"y ~ {formula}, data = d" + ", weights = weight" * ("weight" in columns))
    bread = f"nrow(d) * {model.covariance}" if model.covariance else "sandwich::bread(fit)"
    if errors == "classical":
        return "stats", call, model.covariance or "vcov(fit)"
    if errors == "clustered":
        return "sandwich", call, _CLUSTERED.format(bread=bread)
    return (
        "sandwich",
        call,
        f'sandwich::sandwich(fit, bread. = {bread}, meat. = sandwich::meatHC(fit, type = "{errors}"))',
    )


def _by_survival(
    analysis: Analysis, terms: dict[str, bool], _instruments: list[str], columns: list[str]
) -> tuple[str, str, str]:
    model, errors = family_of(analysis.spec).in_r, analysis.inference.errors
    assert model is not None
    formula = " + ".join([*terms, *["strata(absorbed1)"] * bool(analysis.spec.absorb)])
    call = model.call.format(
        f"Surv(y, event) ~ {formula}, data = d" + ", weights = weight" * ("weight" in columns)
    )
    units = "d$cluster1" if errors == "clustered" else "seq_len(nrow(d))"
    return (
        "survival",
        f"{{ library(survival); {call} }}",
        "vcov(fit)" if errors == "classical" else _BY_INFLUENCE.format(units=units),
    )


def _by_fixest(
    analysis: Analysis, terms: dict[str, bool], instruments: list[str], columns: list[str]
) -> tuple[str, str, str]:
    def named(start: str) -> str:
        return " + ".join(name for name in columns if name.startswith(start))

    exogenous, endogenous = ([name for name in terms if terms[name] == side] for side in (False, True))
    stages = f"{' + '.join(endogenous)} ~ {' + '.join(instruments)}" * bool(instruments)
    given = " + ".join(["0"] * (not analysis.spec.intercept) + exogenous) or "1"
    formula = " | ".join(filter(None, [f"y ~ {given}", named("absorbed"), stages]))
    is_count = bool(analysis.model.link.ratio)
    more = ", weights = ~weight" * ("weight" in columns) + ", offset = ~log(exposure)" * (
        "exposure" in columns
    )
    more += ", glm.tol = 1e-12" * is_count + ", fixef.tol = 1e-10" * bool(analysis.spec.absorb)
    errors = {"classical": '"iid"' + ", ssc = fixest::ssc(K.adj = FALSE)" * is_count, "HC1": '"hetero"'}
    chosen = errors.get(analysis.inference.errors, f"~ {named('cluster')}")
    return (
        "fixest",
        f"fixest::{'fepois' if is_count else 'feols'}({formula}, data = d{more})",
        f"vcov(fit, vcov = {chosen})",
    )
