"""The heartbeat that Nav2's lifecycle manager expects of each node that it has activated."""

import uuid
from typing import Any

from rclpy.node import Node

from vfss_ros.ros.meters import STEADY

PERIOD, TIMEOUT = 0.1, 4.0  # seconds, as Nav2's own servers have them


class Bond:
    """Our end of a bond. Like Nav2's servers, it goes on if the manager dies."""

    def __init__(self, node: Node) -> None:
        from bond.msg import Status  # Only a managed node needs the package.

        self._node = node
        self._publisher = node.create_publisher(Status, "bond", 5)
        self._status = Status(
            id=node.get_name(), heartbeat_period=PERIOD, heartbeat_timeout=TIMEOUT
        )
        self._timer: Any = None

    def form(self) -> None:
        """Begin to send heartbeats."""
        self._status.instance_id, self._status.active = str(uuid.uuid4()), True
        self._timer = self._node.create_timer(PERIOD, self._publish, clock=STEADY)

    def release(self) -> None:
        """Tell the manager that the node is no longer active, if it was."""
        if self._status.active:
            self._node.destroy_timer(self._timer)
            self._status.active = False
            self._publish()

    def _publish(self) -> None:
        self._status.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(self._status)
