"""`~/mask`, `~/confidence` and the overlays, with the rest of one camera's topics."""

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from vfss_ros.overlay import OverlayPainter
from vfss_ros.result import Segmentation
from vfss_ros.ros import qos
from vfss_ros.ros.conversions.images import array_to_image, rgb_to_jpeg
from vfss_ros.ros.outputs.classes import CLASS_TOPICS
from vfss_ros.ros.outputs.grid import GridOutputs
from vfss_ros.ros.outputs.planner import PlannerOutputs
from vfss_ros.ros.outputs.publishers import LazyPublishers
from vfss_ros.ros.outputs.regions import RegionOutputs
from vfss_ros.spatial.groups import Grouping

IMAGE_TOPICS = {
    "mask": (Image, qos.RELIABLE),
    "confidence": (Image, qos.RELIABLE),
    "overlay": (Image, qos.RELIABLE),
    "overlay/compressed": (CompressedImage, qos.RELIABLE),
}
TOPICS = IMAGE_TOPICS | CLASS_TOPICS
"""Those that need no depth and no planner."""


class CameraOutputs:
    """Publishes under the node's name and then the camera's. Only a subscriber causes work."""

    def __init__(self, node: Node, camera: str, grouping: Grouping) -> None:
        self.prefix = camera and f"{camera}/"
        self.regions = RegionOutputs(node, self.prefix)
        self.planner = PlannerOutputs(node, self.prefix, grouping)
        self.grid = GridOutputs(node, self.prefix, grouping.names)
        self._images = LazyPublishers(node, self.prefix, IMAGE_TOPICS)
        self._painter = OverlayPainter()

    def wanted(self) -> bool:
        """Whether any topic has a subscriber."""
        return self._images.wanted() or self.wants_geometry()

    def wants_overlay(self) -> bool:
        """Whether either overlay has one."""
        return self._images.wanted("overlay", "overlay/compressed")

    def wants_geometry(self) -> bool:
        """Whether a topic that may use depth has one."""
        return self.regions.wanted() or self.planner.wanted() or self.grid.wanted()

    def publish_labels(self, result: Segmentation, header: Header) -> None:
        """Publish the mask and its confidence."""
        self._images.offer("mask", array_to_image, result.mask, "mono16", header)
        self._images.offer("confidence", array_to_image, result.confidence, "mono8", header)

    def publish_overlay(
        self, image: NDArray[np.uint8], result: Segmentation, header: Header, quality: int
    ) -> None:
        """Draw `result` on the RGB `image`, and publish it raw, as a JPEG, or both."""
        overlay = self._painter.draw(image, result)
        self._images.offer("overlay", array_to_image, overlay, "rgb8", header)
        self._images.offer("overlay/compressed", rgb_to_jpeg, overlay, header, quality=quality)

    def close(self) -> None:
        """Withdraw the topics."""
        for publishers in (self._images, self.regions, self.planner, self.grid):
            publishers.close()
