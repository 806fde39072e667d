"""A fit's equation, statistics and joint test, as text."""

import numpy as np

from ...words import count, names, number, p_value
from ..analysis import Analysis
from ..inference.reporting import INTERCEPT

STATISTIC_TITLES = {
    "adjusted_r2": "Adjusted R²",
    "within_r2": "Within R²",
    "f": "F",
    "f_p_value": "p of F",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "mcfadden_r2": "McFadden's R²",
    "first_stage_f": "First-stage F",
    "robust_first_stage_f": "First-stage F, robust",
    "cragg_donald_f": "Cragg–Donald F",
    "overidentification": "Over-identification χ²",
    "overidentification_p_value": "p of over-identification",
    "log_likelihood": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "residual_df": "Residual df",
    "dispersion": "Dispersion",
    "scale": "Scale of a miss",
    "pinball": "Pinball loss",
    "group_sd": "SD between groups",
    "residual_sd": "SD within groups",
    "intraclass": "Share between groups",
    "imputations": "Imputations",
    "events": "Events",
    "proportional_statistic": "Proportional hazards χ²",
    "proportional_p_value": "p of proportional hazards",
    "clusters": "Clusters",
    "effective_terms": "Effective terms",
}


def equation(analysis: Analysis, most: int = 12) -> str:
    """One line for each score, with its first `most` terms."""
    spec, terms, lines = analysis.spec, analysis.terms, []
    terms, cuts = (
        terms[: len(terms) - (many := len(analysis.inference.reporting.cuts))],
        terms["estimate"][len(terms) - many :],
    )
    shifts = f" + log({spec.exposure})" * bool(spec.exposure) + f" + the effect of its {spec.group}" * bool(
        spec.group
    )
    shifts += "".join(f" + the effect of its {name}" for name in spec.absorb if not spec.survival)
    for label, rows in terms.groupby("class", sort=False) if "class" in terms else [(None, terms)]:
        used = rows[rows["estimate"].fillna(0) != 0]
        pieces = [
            f"{'−' if weight < 0 else '+'} "
            f"{number(abs(weight), 6)}{'' if term == INTERCEPT else f' · {term}'}"
            for term, weight in zip(used["term"][:most], used["estimate"], strict=False)
        ]
        more = f" + {count(len(used) - most, 'more term')}" if len(used) > most else ""
        right = " ".join(pieces) or "+ 0"
        lines.append(f"{_left_side(analysis, label)} = {right[0].strip('+')}{right[2:]}{more}{shifts}")
    lines += [
        f"P({spec.target} ≤ {name}) = σ({number(cut, 6)} − score)"
        for name, cut in zip(analysis.classes, cuts, strict=False)
    ]
    return "\n".join(lines)


def _left_side(analysis: Analysis, label: str | None) -> str:
    classes = analysis.classes
    scored, against = (label or classes[1], classes[0]) if classes else (analysis.spec.target, "")
    return analysis.model.link.left_side(scored, against)


def statistics_in_words(analysis: Analysis) -> dict[str, str]:
    found, titles = analysis.statistics, STATISTIC_TITLES
    return {
        titles[key]: p_value(value) if key.endswith("p_value") else number(value)
        for key, value in found.items()
        if key in titles
    }


def joint_sentence(analysis: Analysis) -> str:
    if (joint := analysis.inference.joint) is None:
        return ""
    tested, freedom = names(analysis.spec.view.joint), analysis.inference.fit.residual_df
    if np.isnan(joint.statistic):
        return (
            f"The joint test of {tested} is undefined: a term has no standard error, or clusters are too few."
        )
    df = f"{joint.df}, {freedom:,.0f}" if joint.test.endswith("F") else joint.df
    p = p_value(joint.p_value)
    return (
        f"Joint test of {tested}: {joint.test}({df}) = {number(joint.statistic)}, "
        f"p {p.replace('<', '< ') if '<' in p else '= ' + p}."
    )
