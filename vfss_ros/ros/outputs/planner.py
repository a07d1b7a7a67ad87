"""`~/planner/mask` and the other topics of one frame, for a planner."""

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo, VisionClass

from vfss_ros.ros import qos
from vfss_ros.ros.conversions.clouds import points_to_cloud
from vfss_ros.ros.conversions.images import array_to_image
from vfss_ros.ros.outputs.publishers import LazyPublishers
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.planning import PlannerView

TOPICS = {
    "mask": (Image, qos.RELIABLE),
    "confidence": (Image, qos.RELIABLE),
    "cloud": (PointCloud2, qos.RELIABLE),
    "obstacles": (PointCloud2, qos.RELIABLE),
}
_ACK_TIMEOUT = Duration(seconds=0.2)


class PlannerOutputs(LazyPublishers):
    """Publishes one camera's frames under `~/{prefix}planner`, in the groups of `grouping`."""

    def __init__(self, node: Node, prefix: str, grouping: Grouping) -> None:
        # A third party's costmap layer crashes on a mask that comes before the names.
        self._labels = node.create_publisher(
            LabelInfo, f"~/{prefix}planner/label_info", qos.LATCHED
        )
        classes = [
            VisionClass(class_id=i, class_name=name) for i, name in enumerate(grouping.names)
        ]
        header = Header(stamp=node.get_clock().now().to_msg())
        self._labels.publish(LabelInfo(header=header, class_map=classes))
        super().__init__(node, f"{prefix}planner/", TOPICS)
        self._names_arrived = True
        if grouping.strangers:
            strangers = ", ".join(grouping.strangers)
            node.get_logger().warning(f"groups_file lists names that no lexicon has: {strangers}")

    def publish(self, view: PlannerView, header: Header) -> None:
        """Publish `view` under one `header`, with the clouds if it has points."""
        # A layer that has just joined could get this frame ahead of the latched names. One that
        # never answers is waited for once.
        timeout = _ACK_TIMEOUT if self._names_arrived else Duration()
        self._names_arrived = self._labels.wait_for_all_acked(timeout)
        self.offer("mask", array_to_image, view.groups, "mono8", header)
        self.offer("confidence", array_to_image, view.confidence, "mono8", header)
        if view.points is not None:
            self.offer("cloud", points_to_cloud, view.points, header)
            self.offer("obstacles", points_to_cloud, view.obstacles, header)

    def close(self) -> None:
        """Withdraw the topics."""
        super().close()
        self._node.destroy_publisher(self._labels)
