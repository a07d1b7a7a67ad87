"""`~/regions`, `~/cloud` and `~/markers`: where things are."""

import cv2
import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from vfss_ros.msg import Regions
from vfss_ros.overlay import TINT
from vfss_ros.result import Segmentation
from vfss_ros.ros import qos
from vfss_ros.ros.conversions.clouds import points_to_cloud
from vfss_ros.ros.conversions.markers import regions_to_markers
from vfss_ros.ros.conversions.regions import regions_to_message
from vfss_ros.ros.outputs.publishers import LazyPublishers
from vfss_ros.spatial.regions import find_regions
from vfss_ros.spatial.resample import resample

TOPICS = {
    "cloud": (PointCloud2, qos.RELIABLE),
    "markers": (MarkerArray, qos.RELIABLE),
    "regions": (Regions, qos.RELIABLE),
}


class RegionOutputs(LazyPublishers):
    """Publishes one camera's regions, markers and cloud."""

    def __init__(self, node: Node, prefix: str = "") -> None:
        super().__init__(node, prefix, TOPICS)

    def publish(
        self,
        image: NDArray[np.uint8],
        result: Segmentation,
        points: NDArray[np.float32] | None,
        header: Header,
    ) -> None:
        """Publish the frame `image`. Without `points` there are only regions, with no position."""
        if self.wanted("regions") or (points is not None and self.wanted("markers")):
            regions = find_regions(result, points)
            self.offer("regions", regions_to_message, regions, header)
            if points is not None:
                self.offer("markers", regions_to_markers, regions, header)
        if points is not None:
            self.offer("cloud", _labelled_cloud, image, result, points, header)


def _labelled_cloud(
    image: NDArray[np.uint8], result: Segmentation, points: NDArray[np.float32], header: Header
) -> PointCloud2:
    image, label, confidence = (
        resample(pixels, points.shape) for pixels in (image, result.mask, result.confidence)
    )
    palette = np.zeros((int(label.max()) + 1, 4), np.uint8)
    for known in result.vocabulary.classes[: len(palette) - 1]:
        palette[known.id, :3] = known.colour[::-1]
    plain = cv2.cvtColor(image, cv2.COLOR_RGB2BGRA)
    bgra = cv2.addWeighted(plain, 1 - TINT, palette.take(label, axis=0), TINT, 0)
    cv2.copyTo(plain, (label == 0).view(np.uint8), bgra)
    # PCL and rviz take the bytes as one float. With an alpha, half of all colours would be NaN.
    rgb = (bgra.view("<u4") & 0xFFFFFF).view("<f4")
    return points_to_cloud(points, header, rgb=rgb, label=label, confidence=confidence)
