"""From the plain data of a Spec in an earlier format to today's. What was decided then stays decided."""

from typing import Any


def from_version_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 2 filled gaps, took every row as independent, and had classical errors unless told.

    An old rule is written down only where today's would give another result.
    """
    view, split = dict(fields.get("view", {})), dict(fields.get("split", {}))
    is_now_robust = fields.get("model") == "poisson" or fields.get("weights")
    if view.setdefault("errors", "classical") == "classical" and not is_now_robust:
        view["errors"] = "auto"
    if any(map(fields.get, ("frequency", "cluster", "group"))) or split.get("method") in ("time", "group"):
        split["rules"] = 1
    return {"missing": "fill", **fields, "subject": "", "view": view, "split": split}
