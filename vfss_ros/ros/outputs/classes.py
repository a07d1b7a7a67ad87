"""The two latched lists of names: `~/classes` and `~/label_info`."""

import threading

from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from vfss_ros.msg import DiscoveredClasses
from vfss_ros.ros import qos
from vfss_ros.ros.conversions.classes import ClassConverter
from vfss_ros.ros.outputs.publishers import LazyPublishers
from vfss_ros.vocabulary.registry import Vocabulary

CLASS_TOPICS = {"classes": (DiscoveredClasses, qos.LATCHED), "label_info": (LabelInfo, qos.LATCHED)}
_ACK_TIMEOUT = Duration(seconds=1)


class ClassOutputs(LazyPublishers):
    """Shared by all cameras. Any thread may publish."""

    def __init__(self, node: Node) -> None:
        super().__init__(node, "", CLASS_TOPICS)
        self.vocabulary, self._catalogue, self._lock = (
            Vocabulary(),
            ClassConverter(),
            threading.Lock(),
        )

    def publish(self, vocabulary: Vocabulary, header: Header, threshold: float) -> None:
        """Publish `vocabulary` if it is new, even with no subscriber, since one may come later."""
        with self._lock:
            if vocabulary.revision <= self.vocabulary.revision:
                return
            messages = self._catalogue.update(vocabulary, header, threshold)
            for publisher, message in zip(self._publishers.values(), messages, strict=True):
                publisher.publish(message)
                # A subscriber may still hold the names of an earlier run, with another list.
                if not self.vocabulary.classes:
                    publisher.wait_for_all_acked(_ACK_TIMEOUT)
            self.vocabulary = vocabulary
