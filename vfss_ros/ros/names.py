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
from vfss_ros.ros.outlets import Outlets
from vfss_ros.vocabulary.registry import Vocabulary
from vfss_ros.vocabulary.store import save_vocabulary

NAME_TOPICS = {
    "classes": (DiscoveredClasses, qos.LATCHED),
    "label_info": (LabelInfo, qos.LATCHED),
}


class NameOutputs(Outlets):
    """Shared by all cameras. Any thread may publish."""

    def __init__(self, node: Node, file: Path | None) -> None:
        super().__init__(node, "", NAME_TOPICS)
        self.vocabulary, self.problem = Vocabulary(), ""
        self._file, self._saved, self._catalogue = file, 0, Catalogue()
        self._lock = threading.Lock()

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
            # Even with no subscriber, since one may come later.
            self._publishers["classes"].publish(classes)
            self._publishers["label_info"].publish(label_info)
            self.vocabulary = vocabulary
