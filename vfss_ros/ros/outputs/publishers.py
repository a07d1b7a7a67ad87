"""Publishers whose messages are made only for a subscriber."""

from collections.abc import Callable, Mapping
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

Topics = Mapping[str, tuple[type, QoSProfile]]
"""The type and the quality of service of each topic, by its short name."""


class LazyPublishers:
    """A publisher on `~/{prefix}{name}` for each of `topics`."""

    def __init__(self, node: Node, prefix: str, topics: Topics) -> None:
        self._node = node
        self._publishers = {
            name: node.create_publisher(kind, f"~/{prefix}{name}", profile)
            for name, (kind, profile) in topics.items()
        }

    def wanted(self, *names: str) -> bool:
        """Whether any of these topics, or with no `names` any at all, has a subscriber."""
        publishers = self._publishers
        return any(publishers[name].get_subscription_count() for name in names or publishers)

    def offer(self, name: str, make: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        """Publish `make(*args, **kwargs)` on `name`, if that has a subscriber."""
        if self.wanted(name):
            self._publishers[name].publish(make(*args, **kwargs))

    def close(self) -> None:
        """Withdraw the topics."""
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
