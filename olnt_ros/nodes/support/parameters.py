"""Settings as ROS parameters."""

from collections.abc import Callable
from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Setting, Settings
from olnt_ros.settings.nodes import READ_ONLY

Group = TypeVar("Group", bound=Settings)

# Node options under which misspelt names reach us, instead of being ignored or refused by rclpy.
SEE_ALL_PARAMETERS: dict[str, Any] = {
    "allow_undeclared_parameters": True,
    "automatically_declare_parameters_from_overrides": True,
}


def declare_settings(node: Node, defaults: Group) -> Group:
    """Declare a parameter for each setting, and return the values that the user started it with.

    An unknown name only gets a warning: under `/**` it may be meant for another node.
    """
    given = {}
    for name, value in _ours(node.get_parameters_by_prefix("").values()).items():
        node.undeclare_parameter(name)
        if name in defaults.definitions():
            given[name] = value
            continue
        try:
            defaults.changed({name: value})
        except InputError as error:
            node.get_logger().warning(str(error))
    settings = defaults.changed(given)
    for name, definition in settings.definitions().items():
        descriptor = _descriptor(name, definition)
        node.declare_parameter(name, getattr(settings, name), descriptor, ignore_override=True)
    return settings


def on_change(node: Node, apply: Callable[[dict[str, Any]], None]) -> None:
    """Pass on the values that a user sets. An InputError refuses them, with its reason."""

    def check(parameters: list[Parameter]) -> SetParametersResult:
        try:
            apply(_ours(parameters))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(check)


def _ours(parameters: Any) -> dict[str, Any]:
    """All but those that ROS itself gives a node."""
    theirs = ("use_sim_time", "start_type_description_service", "qos_overrides.")
    return {p.name: p.value for p in parameters if not p.name.startswith(theirs)}


def _descriptor(name: str, definition: Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=definition.help,
        additional_constraints=definition.allowed,
        read_only=name in READ_ONLY,
        dynamic_typing=True,  # so that 1 does for 1.0; the setting checks the type
    )
    if definition.limits:
        low, high = definition.limits
        if isinstance(definition.default, float):
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
