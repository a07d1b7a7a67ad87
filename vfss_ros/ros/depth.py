"""Depth and calibration in; the points of a colour frame out."""

import math
import threading
import time
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from vfss_ros.decoding import message_to_depth, stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.ros.calibration import info_to_lens
from vfss_ros.ros.camera import Camera
from vfss_ros.ros.inlet import Inlet
from vfss_ros.spatial.lens import Size, same_shape

SAME_MOMENT = 0.01  # seconds between stamps, within which no better match is waited for
TOLERANCE = 0.05  # seconds between stamps, beyond which there is no match
WAIT = 0.3  # seconds for late depth to arrive
GRACE = 1.0  # seconds without points before that is a problem
HISTORY, HISTORY_BYTES = 64, 48 << 20


class DepthCamera:
    """Keeps the latest images on `{prefix}depth`, and the calibration on `{prefix}camera_info`."""

    def __init__(self, node: Node, prefix: str = "") -> None:
        self._arrived = threading.Condition()
        self._depths: deque[Image | CompressedImage] = deque(maxlen=HISTORY)
        self._infos: deque[CameraInfo] = deque(maxlen=HISTORY)
        self._failure, self._failing_since = "", math.inf

        self._depth = Camera(node, f"{prefix}depth", self._keep_depth, "compressedDepth")
        self._calibration = Inlet(
            node,
            [node.resolve_topic_name(f"{prefix}camera_info")],
            {"sensor_msgs/msg/CameraInfo": CameraInfo},
            self._keep_info,
        )
        named = node.resolve_topic_name(f"{prefix}depth", only_expand=True)
        self._expected = self._depth.topic != named
        self._wanted = False

    def follow(self, *, wanted: bool) -> None:
        """Subscribe to what is published now, if points are `wanted`."""
        self._wanted = wanted
        self._expected |= self._depth.follow(wanted=wanted)
        self._calibration.follow(wanted=wanted)
        if not self._depth.source:
            self._forget()

    def close(self) -> None:
        """Unsubscribe, until the next `follow`."""
        self._depth.close()
        self._calibration.close()
        self._forget()

    def problem(self) -> str:
        """Say why points are missing, or return "". A camera that never had depth is fine."""
        if not (self._wanted and self._expected):
            return ""
        lasting = time.monotonic() - self._failing_since > GRACE
        return self._depth.problem() or (f"no 3D output: {self._failure}" if lasting else "")

    def points_for(self, header: Header, size_wh: Size) -> NDArray[np.float32] | None:
        """Return (rows, columns, 3) points for a colour frame, at the size of its depth image.

        Any thread but the executor's may call this. It waits up to `WAIT` while depth flows.
        """
        if not self._depth.source or self._depth.silent:
            return None
        try:
            points = self._back_project(header, size_wh)
        except VfssError as error:
            self._failure = str(error)
            self._failing_since = min(self._failing_since, time.monotonic())
            return None
        self._failing_since = math.inf
        return points

    def _match(self, colour: Header) -> tuple[Image | CompressedImage, CameraInfo]:
        def is_settled() -> bool:
            leads = [_lead(depth, colour) for depth in self._depths] or [math.inf]
            # Depth from far ahead says nothing of what is to come: time may have jumped back.
            overtaken = 0 < leads[-1] < GRACE
            return overtaken or min(map(abs, leads)) < SAME_MOMENT or not self._depth.source

        with self._arrived:
            self._arrived.wait_for(is_settled, WAIT)
            depth = _nearest(self._depths, colour, self._depth.topic)
            info = _nearest(self._infos, colour, self._calibration.topic)
        if abs(lead := _lead(depth, colour)) > TOLERANCE:
            raise VfssError(
                f"the nearest stamp on {self._depth.topic} is {lead:+.3f} s from the image's, "
                f"but must be within {TOLERANCE} s and arrive within {WAIT} s"
            )
        return depth, info

    def _back_project(self, colour: Header, size_wh: Size) -> NDArray[np.float32]:
        message, info = self._match(colour)
        depth, topic = message_to_depth(message), self._depth.topic
        # Only its topic's name tells that an image is rectified.
        lens = info_to_lens(info, rectified="image_rect" in topic)
        _check_view(topic, message.header, (depth.shape[1], depth.shape[0]), colour, size_wh)
        _check_view(self._calibration.topic, info.header, lens.size_wh, colour, size_wh)
        return lens.back_project(depth)

    def _keep_depth(self, message: Image | CompressedImage) -> None:
        with self._arrived:
            while len(self._depths) * len(message.data) > HISTORY_BYTES:
                self._depths.popleft()
            self._depths.append(message)
            self._arrived.notify_all()

    def _keep_info(self, message: CameraInfo) -> None:
        with self._arrived:
            self._infos.append(message)

    def _forget(self) -> None:
        with self._arrived:
            self._depths.clear()
            self._failing_since = math.inf
            self._arrived.notify_all()


def _lead(message: Any, colour: Header) -> float:
    """Return the seconds by which `message` is stamped later than `colour`."""
    return stamp_to_seconds(message.header.stamp) - stamp_to_seconds(colour.stamp)


def _nearest(history: deque[Any], colour: Header, topic: str) -> Any:
    """Return the message that is stamped closest to `colour`, and of equals the last to come."""
    if not history:
        raise VfssError(f"nothing has come on {topic}")
    return min(reversed(history), key=lambda message: abs(_lead(message, colour)))


def _check_view(topic: str, header: Header, size_wh: Size, colour: Header, colour_wh: Size) -> None:
    """Refuse what is on `topic` unless it shares the colour camera's frame and shape."""
    frames = {each.frame_id.lstrip("/") for each in (header, colour)} - {""}
    if len(frames) > 1 or not same_shape(size_wh, colour_wh):
        raise VfssError(
            f"{topic} is not registered to the image: it is {size_wh[0]}x{size_wh[1]} in frame "
            f"{header.frame_id!r}, and the image {colour_wh[0]}x{colour_wh[1]} in "
            f"{colour.frame_id!r}. Use depth aligned to colour, and the colour camera's camera_info"
        )
