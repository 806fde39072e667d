"""The same choices, for columns that have other names."""

from collections.abc import Mapping

from ..design.formula_syntax import with_names
from ..spec import ROLES, Spec

_ONE_NAME = ("target", "subject", "second_cluster", *ROLES)
_LISTS = ("also", "features", "absorb", "endogenous", "instruments")
_PAIRS = ("products", "surfaces")
_RECORDS = {"kinds": "column", "shapes": "column", "filters": "column", "derived": "name"}


def renamed(spec: Spec, names: Mapping[str, str]) -> Spec:
    """`names` has the new name for each old one that changes."""
    choices = spec.to_dict()

    def new(name: str) -> str:
        return names.get(name, name)

    choices |= {key: new(choices[key]) for key in _ONE_NAME}
    choices |= {key: choices[key] and list(map(new, choices[key])) for key in _LISTS}
    choices |= {key: [list(map(new, pair)) for pair in choices[key]] for key in _PAIRS}
    choices["directions"] = [(new(name), way) for name, way in spec.directions]
    choices["view"]["joint"] = list(map(new, spec.view.joint))
    places = [(record, key) for listing, key in _RECORDS.items() for record in choices[listing]]
    places += [(choices["location"], key) for key in ("latitude", "longitude") if spec.location]
    places += [(choices["survival"], key) for key in ("event", "start") if spec.survival]
    places += [(choices["timeline"], key) for key in ("time", "within", "series") if spec.timeline]
    places += [
        (entry, "column")
        for plan in ("plan", "other_plan")
        if spec.forecast
        for entry in choices["forecast"][plan]
    ]
    for record, key in [*places, (choices["split"], "column")]:
        record[key] = new(record[key])
    for column in choices["derived"]:
        column["formula"] = with_names(column["formula"], names)
    # Strengths are stored by their terms' names. Those that are lost are learnt again.
    return Spec.from_dict(choices)
