"""What the node says about itself on /diagnostics."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node


@dataclass(frozen=True)
class Health:
    """What a part is doing, what is wrong with it, and its figures. "" is no problem."""

    state: str
    errors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    values: Mapping[str, object] = field(default_factory=dict)


def health_to_diagnostics(health: Health, node: Node) -> DiagnosticArray:
    """Return one status, named after `node`, at the level of the worst problem."""
    level = DiagnosticStatus.OK
    if any(health.errors):
        level = DiagnosticStatus.ERROR
    elif any(health.warnings):
        level = DiagnosticStatus.WARN
    status = DiagnosticStatus(
        level=level,
        name=f"{node.get_namespace()}/{node.get_name()}: segmentation".lstrip("/"),
        message="; ".join(filter(None, health.errors + health.warnings)) or health.state,
        hardware_id=str(health.values.get("device", "none")),
        values=[KeyValue(key=key, value=str(value)) for key, value in health.values.items()],
    )
    message = DiagnosticArray(status=[status])
    message.header.stamp = node.get_clock().now().to_msg()
    return message
