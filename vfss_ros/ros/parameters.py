"""Settings as ROS parameters."""

from collections.abc import Iterable
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from vfss_ros.errors import VfssError
from vfss_ros.ros.settings import NodeSettings, allowed_values, to_parameter_value

FROZEN = "is fixed while the models are loaded: deactivate and clean up first"


def declare_settings(node: Node) -> NodeSettings:
    """Check the values that `node` was started with, and declare a parameter for each setting."""
    schemas = NodeSettings.schemas()
    given = node._parameter_overrides  # noqa: SLF001 (nothing public lists misspelt names)
    values = {name: given[name].value for name in given if name in schemas}
    # ROS reads `[]` in a parameter file as None.
    settings = NodeSettings(**{name: value for name, value in values.items() if value is not None})
    for name, schema in schemas.items():
        value = to_parameter_value(getattr(settings, name))
        node.declare_parameter(name, value, _to_descriptor(schema), ignore_override=True)
    if unknown := [name for name in given if not node.has_parameter(name)]:
        node.get_logger().warning(f"ignoring unknown parameters: {', '.join(unknown)}")
    return settings


def change_settings(
    settings: NodeSettings, parameters: Iterable[Parameter], *, loaded: bool
) -> NodeSettings:
    """Return `settings` with `parameters` applied, or refuse a wrong value by name."""
    fields = NodeSettings.model_fields
    changes = {change.name: change.value for change in parameters if change.name in fields}
    changed = NodeSettings(**settings.model_dump() | changes)
    for name in changes:
        if loaded and fields[name].frozen and getattr(changed, name) != getattr(settings, name):
            raise VfssError(f"{name} {FROZEN}")
    return changed


def _to_descriptor(schema: dict[str, Any]) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=schema["description"],
        additional_constraints=allowed_values(schema) + (f". It {FROZEN}." * schema["frozen"]),
        dynamic_typing=True,  # The settings check types, and unlike ROS they take 2 for 2.0.
    )
    match schema:
        case {"type": "integer", "minimum": low, "maximum": high}:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        case {"type": "number", "minimum": low, "maximum": high}:
            limits = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [limits]
    return descriptor
