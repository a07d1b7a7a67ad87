"""The vocabulary on its way out: to the file that keeps it, and to the latched topics."""

import threading
from pathlib import Path

from rclpy.node import Node
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from vfss_ros.errors import VfssError
from vfss_ros.msg import DiscoveredClasses
from vfss_ros.ros import qos
from vfss_ros.ros.messages import Catalogue
from vfss_ros.vocabulary.registry import Vocabulary
from vfss_ros.vocabulary.store import save_vocabulary

NAME_TOPICS = {
    "classes": (DiscoveredClasses, qos.LATCHED),
    "label_info": (LabelInfo, qos.LATCHED),
}


class NameOutputs:
    """Shared by all cameras. Any thread may publish."""

    def __init__(self, node: Node, file: Path | None) -> None:
        self.vocabulary = Vocabulary()
        self.problem = ""
        self._node, self._file = node, file
        self._saved, self._catalogue = 0, Catalogue()
        self._lock = threading.Lock()
        self._classes, self._label_info = (
            node.create_publisher(kind, f"~/{name}", profile)
            for name, (kind, profile) in NAME_TOPICS.items()
        )

    def wanted(self) -> bool:
        """Whether either topic has a subscriber."""
        return any(each.get_subscription_count() for each in (self._classes, self._label_info))

    def publish(self, vocabulary: Vocabulary, header: Header, threshold: float) -> None:
        """Publish `vocabulary` if it is new. A new id is on disk before anyone hears of it."""
        with self._lock:
            if vocabulary.revision <= self.vocabulary.revision:
                return
            if self._file and len(vocabulary.classes) > self._saved:
                try:
                    save_vocabulary(vocabulary, self._file)
                    self._saved, self.problem = len(vocabulary.classes), ""
                except VfssError as error:
                    self.problem = str(error)
            classes, label_info = self._catalogue.update(vocabulary, header, threshold)
            self._classes.publish(classes)
            self._label_info.publish(label_info)
            self.vocabulary = vocabulary

    def close(self) -> None:
        """Withdraw the topics, and with them the latched names."""
        for publisher in (self._classes, self._label_info):
            self._node.destroy_publisher(publisher)
