"""The topics that Nav2's semantic layer and obstacle layer read."""

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo, VisionClass

from vfss_ros.result import Segmentation
from vfss_ros.ros import qos
from vfss_ros.ros.clouds import points_to_cloud
from vfss_ros.ros.images import array_to_image
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.spatial.ground import Floats
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.planning import planner_view

TOPICS = {"mask": Image, "confidence": Image, "cloud": PointCloud2, "obstacles": PointCloud2}
_HEAD_START = Duration(seconds=0.2)


class PlannerOutputs:
    """Publishes one camera's frames under `~/{prefix}planner`, in the groups of `grouping`."""

    def __init__(self, node: Node, prefix: str, grouping: Grouping) -> None:
        self._node, self._grouping = node, grouping
        # The semantic layer crashes on a mask that comes before the names, so they go out first.
        self._labels = node.create_publisher(
            LabelInfo, f"~/{prefix}planner/label_info", qos.LATCHED
        )
        classes = [
            VisionClass(class_id=i, class_name=name) for i, name in enumerate(grouping.names)
        ]
        header = Header(stamp=node.get_clock().now().to_msg())
        self._labels.publish(LabelInfo(header=header, class_map=classes))
        self._publishers = {
            name: node.create_publisher(kind, f"~/{prefix}planner/{name}", qos.RELIABLE)
            for name, kind in TOPICS.items()
        }
        self._names_arrived = True
        if grouping.strangers:
            strangers = ", ".join(grouping.strangers)
            node.get_logger().warning(f"groups_file lists names that no lexicon has: {strangers}")

    def wanted(self) -> bool:
        """Whether a topic that carries frames has a subscriber."""
        return any(publisher.get_subscription_count() for publisher in self._publishers.values())

    def publish(
        self, result: Segmentation, points: Floats | None, header: Header, settings: NodeSettings
    ) -> None:
        """Publish `result` under one `header`, and the clouds too if there are `points`."""
        view = planner_view(
            result,
            points,
            self._grouping,
            obstacle_groups=settings.obstacle_groups,
            least_confidence=settings.planner_confidence,
        )
        # A layer that has just joined could get this frame ahead of the latched names. One that
        # never answers is waited for once.
        patience = _HEAD_START if self._names_arrived else Duration()
        self._names_arrived = self._labels.wait_for_all_acked(patience)
        for name, pixels in ("mask", view.groups), ("confidence", view.confidence):
            if self._publishers[name].get_subscription_count():
                self._publishers[name].publish(array_to_image(pixels, "mono8", header))
        for name, cloud in ("cloud", view.points), ("obstacles", view.obstacles):
            if cloud is not None and self._publishers[name].get_subscription_count():
                self._publishers[name].publish(points_to_cloud(cloud, header))

    def close(self) -> None:
        """Withdraw the topics."""
        for publisher in self._labels, *self._publishers.values():
            self._node.destroy_publisher(publisher)
