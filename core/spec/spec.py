"""The `Spec`, and the changes that span several kinds of choice."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any, Literal, Self

from pydantic import TypeAdapter
from pydantic.dataclasses import dataclass

from .choices import Choices, DataChoices, ModelChoices, RowChoices, TargetChoices, TermChoices
from .records import STRICT, Errors, Search, Timeline, View


@dataclass(frozen=True, config=STRICT, kw_only=True)
class Spec(ModelChoices, TermChoices, RowChoices, DataChoices, TargetChoices):
    """Every choice of an analysis. `decided` lists those that Fitboard made, and nobody has changed."""

    decided: tuple[Literal["cuts", "features", "subject", "timeline"], ...] = ()
    view: View = View()

    def __post_init__(self) -> None:
        for names in (
            self.targets,
            self.chosen,
            self.absorb + self.instruments,
            [shape.column for shape in self.shapes],
            [kind.column for kind in self.kinds],
            [column.name for column in self.derived],
        ):
            if len(set(names)) < len(names):
                raise ValueError("a column is listed twice")

    @classmethod
    def from_dict(cls, choices: Any) -> "Spec":
        return _ADAPTER.validate_python(choices)

    def to_dict(self, *, brief: bool = False) -> dict[str, Any]:
        return dict(_ADAPTER.dump_python(self, mode="json", exclude_defaults=brief))

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return every column that a prediction needs."""
        return tuple(
            dict.fromkeys([*self.explanatory, *filter(None, [self.exposure, self.group]), *self.absorb])
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """Return every column that the analysis needs."""
        rows_by = filter(None, [self.split.column, self.subject, *(rule.column for rule in self.filters)])
        return (
            *self.targets,
            *self.inputs,
            *self.roles.values(),
            *self.design_columns,
            *self.event_columns,
            *rows_by,
            *(self.timeline or Timeline()).columns,
        )

    @property
    def event_columns(self) -> tuple[str, ...]:
        return self.survival.columns if self.survival else ()

    @property
    def repeated_by(self) -> str | None:
        """Return the subject, unless the model allows for it, or the user has named the clusters."""
        is_allowed_for = self.cluster or self.subject in (self.group, *self.explanatory)
        return None if is_allowed_for else self.subject or None

    @property
    def modelled(self) -> str:
        return f"log({self.target})" if self.log_target else self.target

    def deciding(self, **choices: Any) -> Self:
        """Return a copy with choices that Fitboard has made, and may make anew."""
        return self.but(decided=tuple(sorted({*self.decided, *choices})), **choices)

    def as_searched(self, search: Search | None = None) -> Self:
        """Mark the features as chosen by a search that the user asked for."""
        return self._undecided("features").but(searched=True, search=search)

    def as_the_users(self) -> Self:
        """Keep the features from being guessed again."""
        return self._undecided("features")

    def imputing(self, impute: bool = True) -> Self:
        return self.but(impute=impute, missing="auto" if impute else self.missing)

    def _undecided(self, choice: str) -> Self:
        return self.but(decided=tuple(name for name in self.decided if name != choice))

    def is_set(self, name: str) -> bool:
        ours, default = (spec.view if hasattr(View, name) else spec for spec in (self, _DEFAULTS))
        return bool(getattr(ours, name) != getattr(default, name))

    def unset(self, names: Iterable[str]) -> Self:
        names = set(names)
        view = {name: getattr(View, name) for name in names if hasattr(View, name)}
        return self.but(**{name: getattr(_DEFAULTS, name) for name in names - view.keys()}).with_view(**view)

    def reset(self, *kinds: type[Choices]) -> Self:
        return self.unset(choice.name for kind in kinds for choice in fields(kind))

    def without_view(self) -> Self:
        return self.in_view(_DEFAULTS.view)

    def in_view(self, view: View) -> Self:
        return self if view == self.view else self.but(view=view)

    def with_view(self, **changes: Any) -> Self:
        is_same = all(vars(self.view).get(name, ...) is value for name, value in changes.items())
        return self if is_same else self.in_view(replace(self.view, **changes))

    def with_errors(self, errors: Errors | Literal["auto"]) -> Self:
        return self.but(cluster=None, second_cluster=None).with_view(errors=errors)

    def for_target(self, name: str) -> Self:
        """Return the same analysis of a further target, without the classes of the first."""
        return self.but(target=name, also=(), positive=None, cuts=(), strengths=(), shares=0)

    def with_also(self, further: Iterable[str]) -> Self:
        further = tuple(further)
        return self.without(*further).but(also=further) if self.features else self.but(also=further)

    def with_features(self, features: tuple[str, ...] | list[str]) -> Self:
        products, surfaces = (
            tuple(pair for pair in pairs if set(pair) <= set(features))
            for pairs in (self.products, self.surfaces)
        )
        joint, endogenous = (
            tuple(name for name in names if name in features) for names in (self.view.joint, self.endogenous)
        )
        changed = self.but(
            features=tuple(features), products=products, surfaces=surfaces, endogenous=endogenous
        )
        if "features" in self.decided and changed.features != self.features:  # now they are the user's
            changed = changed._undecided("features").but(searched=False)
        return changed.with_view(joint=joint)

    def without(self, *columns: str) -> Self:
        placed = self.location and {self.location.latitude, self.location.longitude} & set(columns)
        kept = self.with_features([name for name in self.chosen if name not in columns])
        return kept.but(location=None) if placed else kept


_ADAPTER = TypeAdapter(Spec)
_DEFAULTS = Spec(target="")
