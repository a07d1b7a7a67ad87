"""Subscribers to the node's topics, which keep, count and time what comes."""

import time
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from rclpy.node import Node

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.ros.outputs import camera, grid, planner, regions

ALL_TOPICS = {
    **camera.TOPICS,
    **regions.TOPICS,
    **{f"planner/{name}": topic for name, topic in (planner.TOPICS | grid.TOPICS).items()},
    "planner/label_info": camera.TOPICS["label_info"],
}
"""Every output, with its type and quality of service."""


class Listener:
    """Keeps the `latest` message on each of the node's `topics`, counts, and times the masks.

    Each mask adds to `ages`, and to `arrivals`: the seconds since this listener was made.
    """

    def __init__(self, node: Node, topics: Iterable[str], *, source: str = "/vfss") -> None:
        self.latest: dict[str, Any] = {}
        self.counts: Counter[str] = Counter()
        self.ages: list[float] = []
        self._node = node
        self._start = time.monotonic()
        self.arrivals: list[float] = []
        self._subscriptions = [
            node.create_subscription(
                ALL_TOPICS[name][0],
                f"{source}/{name}",
                partial(self._keep, name),
                ALL_TOPICS[name][1],
            )
            for name in topics
        ]

    def close(self) -> None:
        """Unsubscribe."""
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _keep(self, name: str, message: Any) -> None:
        self.latest[name] = message
        self.counts[name] += 1
        if name == "mask":
            now = stamp_to_seconds(self._node.get_clock().now().to_msg())
            self.ages.append(now - stamp_to_seconds(message.header.stamp))
            self.arrivals.append(time.monotonic() - self._start)
