"""Cox regression, for the time until something happens."""

from ...notes import Fix, InputError
from ..outcomes.survival import SURVIVAL
from ..solvers.cox import cox
from ..solvers.fit import Fit
from .family import SANDWICH, Family, InR, Option, Task, robust_if_weighted, usual_if

_ALWAYS: frozenset[Option] = frozenset({"survival", "absorb", "weights", "alpha", "threshold"})


def _fit(task: Task) -> Fit:
    spec, alpha = task.spec, task.spec.alpha or 0.0
    assert spec.survival and spec.survival.horizon and task.rows.follow_up is not None
    if spec.absorb[1:]:
        raise InputError("Cox regression takes one column of strata. Derive one that combines them.")
    if (events := int(task.rows.follow_up[:, 1].sum())) <= (0 if alpha else task.rows.width):
        raise InputError(
            f"There are {events:,} events for {task.rows.width:,} terms. Use fewer features, or a penalty.",
            Fix("penalise"),
        )
    return cox(task.rows, spec.survival.horizon, alpha, task.scales if alpha else None)


COX = Family(
    name="cox",
    title="Cox",
    use_when="For the time until something happens, where some are still waiting.",
    suits=lambda summary: usual_if(False, summary.is_number and summary.lowest >= 0),
    outcome=SURVIVAL,
    options=lambda spec: _ALWAYS if spec.alpha else _ALWAYS | SANDWICH | {"joint"},
    default_errors=lambda spec: None if spec.alpha else robust_if_weighted(spec),
    penalised=lambda spec: bool(spec.alpha),
    penalised_form={"model": "cox", "alpha": 0.01},
    fit=_fit,
    in_r=InR("coxph({}, x = TRUE, robust = FALSE, control = coxph.control(1e-11, timefix = FALSE))"),
    reference=None,  # it needs the times, so checks/survival.py has it
)
