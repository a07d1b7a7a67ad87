"""A subscription that adapts to whatever the camera publishes."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks
from sensor_msgs.msg import CompressedImage, Image

from vfss_ros.ros import qos
from vfss_ros.ros.meters import Meter

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
PATIENCE = 5.0  # seconds without a frame


class Source(NamedTuple):
    """Where frames come from, and how."""

    topic: str
    type: str
    reliable: bool


class Camera:
    """Follows the type and reliability of the publishers on `name`, or on `name/compressed`.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses most
    large frames from a reliable camera, so no fixed choice works.
    """

    def __init__(self, node: Node, name: str, on_frame: Callable[[Any], None]) -> None:
        self._node = node
        self._on_frame = on_frame
        self._subscription: Any = None
        self._last_heard = time.monotonic()
        self.source: Source | None = None
        self.received = Meter()
        self.lost = Meter()

        self.topic = node.resolve_topic_name(name)
        compressed = node.resolve_topic_name(f"{name}/compressed")
        if compressed == node.resolve_topic_name(f"{name}/compressed", only_expand=True):
            compressed = f"{self.topic}/compressed"  # Remapping `name` does not reach below it.
        self._topics = (self.topic, compressed)

    def follow(self, *, wanted: bool) -> None:
        """Subscribe to what is published now. Frames that are not `wanted` are not even sent."""
        source = self._find_source()
        if source and not wanted:
            self._last_heard = time.monotonic()
            source = None
        if source == self.source:
            return
        self.close()
        if source:
            self._subscription = self._node.create_subscription(
                IMAGE_TYPES[source.type],
                source.topic,
                self._receive,
                qos.RELIABLE if source.reliable else qos.BEST_EFFORT,
                event_callbacks=SubscriptionEventCallbacks(message_lost=self._count_lost),
            )
            self.source = source

    def close(self) -> None:
        """Unsubscribe, until the next `follow`."""
        if self.source:
            self._node.destroy_subscription(self._subscription)
            self.source = None

    def problem(self) -> str:
        """Say why frames are missing and what to do about it, or return "" if all is well."""
        cure = ""
        if self.source and not self.source.reliable:
            cure = (
                " A best-effort camera loses frames above 0.5 MB: make it reliable, or start it "
                f"with {qos.PROFILE_VARIABLE}={qos.large_image_profile()}"
            )
        if time.monotonic() - self._last_heard > PATIENCE:
            return f"no frames on {self.topic}. {self._describe_graph()}{cure}"
        if self.lost.rate > self.received.rate / 4:
            return f"frames on {self.topic} are lost in transit.{cure}"
        return ""

    def _receive(self, message: Any) -> None:
        self._last_heard = time.monotonic()
        self.received.add()
        self._on_frame(message)

    def _count_lost(self, event: Any) -> None:
        self.lost.add(event.total_count_change)

    def _find_source(self) -> Source | None:
        for topic in self._topics:
            publishers = self._node.get_publishers_info_by_topic(topic)
            for kind in IMAGE_TYPES:
                offers = {
                    each.qos_profile.reliability for each in publishers if each.topic_type == kind
                }
                if offers:
                    return Source(topic, kind, ReliabilityPolicy.BEST_EFFORT not in offers)
        return None

    def _describe_graph(self) -> str:
        publishers = [
            f"{publisher.node_name} ({publisher.topic_type})"
            for topic in self._topics
            for publisher in self._node.get_publishers_info_by_topic(topic)
        ]
        own = {publisher.topic_name for publisher in self._node.publishers}
        topics = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if topic not in own and IMAGE_TYPES.keys() & types
        ]
        return (
            f"Its publishers: {', '.join(publishers) or 'none'}. "
            f"Image topics: {', '.join(topics) or 'none'}."
        )
