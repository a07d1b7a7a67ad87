"""A subscription that adapts to whatever is published."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

from vfss_ros.ros import qos
from vfss_ros.ros.meters import Meter


class TopicSource(NamedTuple):
    """Where messages come from, and how."""

    topic: str
    type: str
    reliable: bool
    latched: bool


class AdaptiveSubscription:
    """Follows the type and quality of service of the publishers on the first of `topics` in use.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses most
    large frames from a reliable camera, so no fixed choice works.
    """

    def __init__(
        self,
        node: Node,
        topics: Sequence[str],
        types: Mapping[str, type],
        on_message: Callable[[Any], None],
    ) -> None:
        self._node = node
        self._topics = topics
        self._types = types
        self._on_message = on_message
        self._subscription: Any = None
        self.topic = topics[0]
        self.source: TopicSource | None = None
        self.lost = Meter()

    def update(self, *, wanted: bool) -> bool:
        """Subscribe to what is published now, and return whether anything is.

        Messages that are not `wanted` are not even sent.
        """
        offered = self._find_source()
        source = offered if wanted else None
        if source != self.source:
            self.close()
            if source:
                self._subscribe(source)
        return offered is not None

    def close(self) -> None:
        """Unsubscribe, until the next `update`."""
        if self.source:
            self._node.destroy_subscription(self._subscription)
            self.source = None

    def _subscribe(self, source: TopicSource) -> None:
        reliable = qos.LATCHED if source.latched else qos.RELIABLE
        profile = copy(reliable if source.reliable else qos.BEST_EFFORT)
        profile.depth = self._queue_depth(source.type)
        self._subscription = self._node.create_subscription(
            self._types[source.type],
            source.topic,
            self._on_message,
            profile,
            event_callbacks=SubscriptionEventCallbacks(message_lost=self._count_lost),
        )
        self.source = source

    def _queue_depth(self, _kind: str) -> int:
        return 1

    def _count_lost(self, event: Any) -> None:
        self.lost.add(event.total_count_change)

    def _find_source(self) -> TopicSource | None:
        for topic in self._topics:
            publishers = self._node.get_publishers_info_by_topic(topic)
            for kind in self._types:
                if offers := [each.qos_profile for each in publishers if each.topic_type == kind]:
                    return TopicSource(
                        topic,
                        kind,
                        all(each.reliability != ReliabilityPolicy.BEST_EFFORT for each in offers),
                        all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers),
                    )
        return None
