"""A camera's calibration in, and calibrations to messages and back."""

from collections import deque

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from vfss_ros.ros.frame import Frame
from vfss_ros.ros.inlet import Inlet
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.plausibility import check_lens
from vfss_ros.spatial.rectification import LensChooser

HISTORY = 64


class Calibration(Inlet):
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


def info_to_lens(info: CameraInfo, *, rectified: bool = False) -> Lens:
    """Return the lens of the raw or the `rectified` image, cut to the region of interest.

    Binning needs no care, since a lens serves any size of its view.
    """
    rectified = rectified and bool(info.k[0] and info.p[0])
    matrix = np.reshape(info.p if rectified else info.k, (3, -1))
    (fx, _, cx, *_), (_, fy, cy, *_), _ = matrix.tolist()
    check_lens(Lens((info.width, info.height), (fx, fy), (cx, cy)))
    roi = info.roi
    size_wh = roi.width or info.width, roi.height or info.height
    pinhole = size_wh, (fx, fy), (cx - roi.x_offset, cy - roi.y_offset)
    return Lens(*pinhole) if rectified else Lens(*pinhole, info.distortion_model, tuple(info.d))


def lens_to_info(lens: Lens, header: Header) -> CameraInfo:
    """Return what the driver of a single camera with `lens` publishes."""
    (fx, fy), (cx, cy) = lens.focal_xy, lens.centre_xy
    projection = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 1, 0]], float)
    return CameraInfo(
        header=header,
        width=lens.size_wh[0],
        height=lens.size_wh[1],
        distortion_model=lens.model,
        d=[float(coefficient) for coefficient in lens.distortion],
        k=projection[:, :3].ravel(),
        r=np.eye(3).ravel(),
        p=projection.ravel(),
    )
