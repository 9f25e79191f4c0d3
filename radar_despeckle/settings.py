"""The base of every group of settings.

A setting is a field with a type, default, range and description. Node parameters, command options
and the tables in the docs all come from it, so its type is one that a ROS parameter can hold.

A field may also be a whole group. Code then reads `settings.group.name`, while users, who see one
flat list of names, write `name=`.
"""

from copy import copy
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from radar_despeckle.errors import RadarError

S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        for field, group in self._groups().items():
            own = {name: values.pop(name) for name in group.parameters() if name in values}
            given = values.get(field, group())
            if not isinstance(given, group):
                raise RadarError(f"there is no setting '{field}'")
            values[field] = given.changed(**own) if own else given
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise RadarError("; ".join(map(_explain, error.errors()))) from None

    @classmethod
    def of(cls: type[S], **values: Any) -> S:
        """The constructor, for flat names and for values whose types are not yet known."""
        return cls(**values)

    @classmethod
    def parameters(cls) -> dict[str, FieldInfo]:
        """Every setting by its flat name, with those of the groups within."""
        groups = cls._groups()
        found: dict[str, FieldInfo] = {}
        for name, field in cls.model_fields.items():
            found |= groups[name].parameters() if name in groups else {name: field}
        return found

    @classmethod
    def field(cls, name: str) -> Any:
        """A setting's definition, for another group to have it too."""
        return copy(cls.parameters()[name])

    def values(self) -> dict[str, Any]:
        """Every value by its flat name."""
        found: dict[str, Any] = {}
        for name, value in self:
            found |= value.values() if isinstance(value, Settings) else {name: value}
        return found

    def only(self, *groups: type["Settings"]) -> dict[str, Any]:
        """The values that belong to `groups`, as keyword arguments."""
        names = parameters_of(*groups)
        return {name: value for name, value in self.values().items() if name in names}

    def changed(self: S, **values: Any) -> S:
        """A validated copy with some values replaced."""
        return type(self)(**{**self.values(), **values})

    @classmethod
    def _groups(cls) -> dict[str, type["Settings"]]:
        kinds = {name: field.annotation for name, field in cls.model_fields.items()}
        return {n: k for n, k in kinds.items() if isinstance(k, type) and issubclass(k, Settings)}


def parameters_of(*groups: type[Settings]) -> dict[str, FieldInfo]:
    return {name: field for group in groups for name, field in group.parameters().items()}


def _explain(problem: Any) -> str:
    if not problem["loc"]:  # a rule that spans several settings
        return str(problem["ctx"]["error"])
    name = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"there is no setting '{name}'"
    return f"{name} = {problem['input']!r}: {problem['msg'].replace('Input should', 'must')}"
