"""The base of every group of settings.

A setting is a field with a type, default, range and description. Node parameters, command options
and the tables in the docs all come from it, so its type is one that a ROS parameter can hold.
"""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from radar_despeckle.errors import RadarError

S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise RadarError("; ".join(map(_explain, error.errors()))) from None

    @classmethod
    def of(cls: type[S], **values: Any) -> S:
        """The constructor, for values whose types are not yet known to be right."""
        return cls(**values)

    def only(self, group: type["Settings"]) -> dict[str, Any]:
        """The values that belong to `group`, as keyword arguments."""
        return self.model_dump(include=set(group.model_fields))

    def changed(self: S, **values: Any) -> S:
        """A validated copy with some values replaced."""
        return type(self)(**{**self.model_dump(), **values})


def _explain(problem: Any) -> str:
    if not problem["loc"]:  # a rule that spans several settings
        return str(problem["ctx"]["error"])
    name = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"there is no setting '{name}'"
    return f"{name} = {problem['input']!r}: {problem['msg'].replace('Input should', 'must')}"
