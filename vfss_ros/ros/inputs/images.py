"""Frames from whatever the camera publishes, or the reason why there are none."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from rclpy.node import Node

from vfss_ros.ros import qos
from vfss_ros.ros.inputs.subscription import AdaptiveSubscription
from vfss_ros.ros.meters import Meter
from vfss_ros.video.topic import IMAGE_TYPES, VIDEO_TYPES

TYPES = (*IMAGE_TYPES, *VIDEO_TYPES.values())
PACKET_QUEUE = 64  # A frame of video needs the packets before it, so none may be dropped.
SILENCE = 5.0  # seconds without a frame


class ImageSubscription(AdaptiveSubscription):
    """Follows the images on `name`, or else on one of its `transports`."""

    def __init__(
        self,
        node: Node,
        name: str,
        on_frame: Callable[[Any], None],
        transports: Sequence[str] = ("compressed", *VIDEO_TYPES),
    ) -> None:
        topics = [node.resolve_topic_name(name)]
        for transport in transports:
            below = node.resolve_topic_name(f"{name}/{transport}")
            if below == node.resolve_topic_name(f"{name}/{transport}", only_expand=True):
                below = f"{topics[0]}/{transport}"  # Remapping `name` does not reach below it.
            topics.append(below)
        super().__init__(node, topics, _installed_types(), self._receive)
        self._on_frame = on_frame
        self._last_heard = time.monotonic()
        self.received = Meter()

    @property
    def silent(self) -> bool:
        """Whether frames are overdue."""
        return time.monotonic() - self._last_heard > SILENCE

    def update(self, *, wanted: bool) -> bool:
        """As for any subscription. Frames that are published but not `wanted` are not overdue."""
        published = super().update(wanted=wanted)
        if published and not wanted:
            self._last_heard = time.monotonic()
        return published

    def problem(self) -> str:
        """Say why frames are missing and what to do about it, or return "" if all is well."""
        fix = ""
        if self.source and not self.source.reliable:
            fix = (
                " A best-effort camera loses frames above 0.5 MB: make it reliable, or start it "
                f"with {qos.PROFILE_VARIABLE}={qos.large_image_profile()}"
            )
        if self.silent:
            return f"no frames on {self.topic}. {self._describe_graph()}{fix}"
        if self.lost.rate > self.received.rate / 4:
            return f"frames on {self.topic} are lost in transit.{fix}"
        return ""

    def _queue_depth(self, kind: str) -> int:
        return 1 if kind == "sensor_msgs/msg/Image" else PACKET_QUEUE

    def _receive(self, message: Any) -> None:
        self._last_heard = time.monotonic()
        self.received.add()
        self._on_frame(message)

    def _describe_graph(self) -> str:
        publishers = [
            f"{publisher.node_name} ({self._describe_type(publisher.topic_type)})"
            for topic in self._topics
            for publisher in self._node.get_publishers_info_by_topic(topic)
        ]
        own = {publisher.topic_name for publisher in self._node.publishers}
        topics = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if topic not in own and set(TYPES) & set(types)
        ]
        return (
            f"Its publishers: {', '.join(publishers) or 'none'}. "
            f"Image topics: {', '.join(topics) or 'none'}."
        )

    def _describe_type(self, kind: str) -> str:
        lacking = kind in TYPES and kind not in self._types
        return f"{kind}: install {kind.partition('/')[0]}" if lacking else kind


def _installed_types() -> dict[str, type]:
    types = {}
    for kind in TYPES:
        package, _, name = kind.split("/")
        with suppress(ImportError, AttributeError):  # Older foxglove_msgs have no video.
            types[kind] = getattr(import_module(f"{package}.msg"), name)
    return types
