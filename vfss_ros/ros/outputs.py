"""The topics on which results leave."""

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from vfss_ros.msg import DiscoveredClasses
from vfss_ros.overlay import OverlayPainter
from vfss_ros.result import Segmentation
from vfss_ros.ros import qos
from vfss_ros.ros.images import array_to_image, rgb_to_jpeg
from vfss_ros.ros.messages import vocabulary_to_classes, vocabulary_to_label_info
from vfss_ros.vocabulary.registry import Vocabulary

TOPICS = {
    "mask": (Image, qos.RELIABLE),
    "confidence": (Image, qos.RELIABLE),
    "classes": (DiscoveredClasses, qos.LATCHED),
    "label_info": (LabelInfo, qos.LATCHED),
    "overlay": (Image, qos.RELIABLE),
    "overlay/compressed": (CompressedImage, qos.RELIABLE),
}
OVERLAYS = ("overlay", "overlay/compressed")


class Outputs:
    """Publishes one stream under the node's name. An image is made only for a subscriber."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers = {
            name: node.create_publisher(kind, f"~/{name}", profile)
            for name, (kind, profile) in TOPICS.items()
        }
        self._painter = OverlayPainter()
        self.vocabulary = Vocabulary()

    def wanted(self, *names: str) -> bool:
        """Whether any of these topics has a subscriber."""
        return any(self._publishers[name].get_subscription_count() for name in names)

    def publish_labels(self, result: Segmentation, header: Header, threshold: float) -> None:
        """Publish the names if they have changed, and only then the mask that uses them."""
        if result.vocabulary.revision != self.vocabulary.revision:
            self._publishers["classes"].publish(vocabulary_to_classes(result.vocabulary, header))
            label_info = vocabulary_to_label_info(result.vocabulary, header, threshold)
            self._publishers["label_info"].publish(label_info)
            self.vocabulary = result.vocabulary
        if self.wanted("mask"):
            self._publishers["mask"].publish(array_to_image(result.mask, "mono16", header))
        if self.wanted("confidence"):
            confidence = array_to_image(result.confidence, "mono8", header)
            self._publishers["confidence"].publish(confidence)

    def publish_overlay(
        self, image: NDArray[np.uint8], result: Segmentation, header: Header, quality: int
    ) -> None:
        """Draw `result` on the RGB `image`, and publish it raw, as a JPEG, or both."""
        overlay = self._painter.draw(image, result)
        if self.wanted("overlay"):
            self._publishers["overlay"].publish(array_to_image(overlay, "rgb8", header))
        if self.wanted("overlay/compressed"):
            jpeg = rgb_to_jpeg(overlay, header, quality=quality)
            self._publishers["overlay/compressed"].publish(jpeg)

    def close(self) -> None:
        """Withdraw the topics, and with them the latched names."""
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
