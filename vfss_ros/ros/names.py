"""The vocabulary on its latched topics."""

import threading

from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from vfss_ros.msg import DiscoveredClasses
from vfss_ros.ros import qos
from vfss_ros.ros.messages import Catalogue
from vfss_ros.ros.outlets import Outlets
from vfss_ros.vocabulary.registry import Vocabulary

NAME_TOPICS = {
    "classes": (DiscoveredClasses, qos.LATCHED),
    "label_info": (LabelInfo, qos.LATCHED),
}
_HEAD_START = Duration(seconds=1)


class NameOutputs(Outlets):
    """Shared by all cameras. Any thread may publish."""

    def __init__(self, node: Node) -> None:
        super().__init__(node, "", NAME_TOPICS)
        self.vocabulary, self._catalogue, self._lock = Vocabulary(), Catalogue(), threading.Lock()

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
                    publisher.wait_for_all_acked(_HEAD_START)
            self.vocabulary = vocabulary
