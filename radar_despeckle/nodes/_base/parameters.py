"""A node whose parameters are a group of settings."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from difflib import get_close_matches
from typing import Any, Generic

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.nodes._navtech.settings import SHARED_PARAMETERS
from radar_despeckle.settings import S

_RCLPY_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class SettingsNode(Node, Generic[S]):
    """Declares each setting, and validates a change before `apply` sees it.

    The names in `fixed` can be set only at start-up. `declared` maps each parameter to its setting,
    if the node does not have them all. What is put on `cleanup` runs before the node is
    destroyed, which rclpy may do to one whose constructor raised half-way.
    """

    def __init__(
        self,
        node_name: str,
        group: type[S],
        fixed: Collection[str] = (),
        declared: Mapping[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        self.cleanup = ExitStack()
        super().__init__(node_name, **kwargs)
        fields = group.parameters()
        self._declared = declared or {name: name for name in fields}
        for name, setting in self._declared.items():
            field = fields[setting]
            # The settings check the type, since rclpy would refuse 4 for a double.
            descriptor = ParameterDescriptor(
                description=field.description or "", read_only=name in fixed, dynamic_typing=True
            )
            self.declare_parameter(name, field.default, descriptor)
        self._name_unknown_parameters()
        try:
            self.settings = group(**self._values_of(self.get_parameters(list(self._declared))))
        except RadarError as error:
            raise RadarError(f"{self.get_name()}: {error}") from None
        self.add_on_set_parameters_callback(self._on_set_parameters)

    def apply(self, settings: S) -> None:
        """Take up changed settings. Raising refuses them, and must leave the node as it was."""

    def finished(self) -> bool:
        """Whether the node's work is over. Raises `RadarError` if it ended badly."""
        return False

    def destroy_node(self) -> None:
        self.cleanup.close()
        super().destroy_node()

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = self.settings.changed(**self._values_of(parameters))
            if settings != self.settings:
                self.apply(settings)
        except Exception as error:  # a node outlives any refused change
            self.get_logger().error(f"change refused: {one_line(error)}")
            return SetParametersResult(successful=False, reason=one_line(error))
        self.settings = settings
        return SetParametersResult(successful=True)

    def _values_of(self, parameters: list[Parameter]) -> dict[str, Any]:
        return {self._declared[p.name]: p.value for p in parameters if p.name in self._declared}

    def _name_unknown_parameters(self) -> None:
        known = {*self._declared, *SHARED_PARAMETERS}
        for name in self._parameter_overrides:  # rclpy has no public view of the undeclared ones
            if name not in known and not name.startswith(_RCLPY_PARAMETERS):
                hint = "".join(f"; did you mean '{m}'?" for m in get_close_matches(name, known, 1))
                self.get_logger().warning(f"there is no parameter '{name}'{hint}")
