"""A camera's calibration, and the lens that goes with a frame."""

from collections import deque

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from vfss_ros.ros.conversions.camera_info import info_to_lens
from vfss_ros.ros.inputs.frame import Frame
from vfss_ros.ros.inputs.subscription import AdaptiveSubscription
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.rectification import LensChooser

HISTORY = 64


class CalibrationSubscription(AdaptiveSubscription):
    """Keeps the latest messages on `{prefix}camera_info`."""

    def __init__(self, node: Node, prefix: str = "") -> None:
        self._infos: deque[CameraInfo] = deque(maxlen=HISTORY)
        self._chooser = LensChooser()
        topic = node.resolve_topic_name(f"{prefix}camera_info")
        types = {"sensor_msgs/msg/CameraInfo": CameraInfo}
        super().__init__(node, [topic], types, self._keep)

    def lens_for(self, frame: Frame, kind: str) -> Lens:
        """Return the lens that took `frame`, whose `kind` is `raw`, `rectified` or `auto`."""
        info = frame.nearest(self._infos, self.topic)
        lens = info_to_lens(info, rectified=kind == "rectified")
        frame.check_view(self.topic, info.header, lens.size_wh)
        if kind == "auto":
            return self._chooser.choose(lens, info_to_lens(info, rectified=True), frame.image)
        return lens

    def _keep(self, info: CameraInfo) -> None:
        self._infos.append(info)
