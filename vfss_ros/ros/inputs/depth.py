"""Depth images in; the one that belongs to a colour frame out."""

import math
import threading
from collections import deque

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from vfss_ros.decoding import message_to_depth
from vfss_ros.errors import VfssError
from vfss_ros.ros.inputs.frame import JUMP, Frame
from vfss_ros.ros.inputs.images import ImageSubscription
from vfss_ros.spatial.plausibility import check_depth

SAME_MOMENT = 0.01  # seconds between stamps, within which no better match is waited for
TOLERANCE = 0.05  # seconds between stamps, beyond which there is no match
WAIT = 0.3  # seconds for late depth to arrive
HISTORY, HISTORY_BYTES = 64, 48 << 20


class DepthSubscription:
    """Keeps the latest images on `{prefix}depth`. It is `expected` once remapped or published."""

    def __init__(self, node: Node, prefix: str = "") -> None:
        self._arrived = threading.Condition()
        self._depths: deque[Image | CompressedImage] = deque(maxlen=HISTORY)
        self._camera = ImageSubscription(node, f"{prefix}depth", self._keep, ["compressedDepth"])
        named = node.resolve_topic_name(f"{prefix}depth", only_expand=True)
        self.expected = self._camera.topic != named
        self._wanted = False

    def update(self, *, wanted: bool) -> None:
        """Subscribe to what is published now, if depth is `wanted`."""
        self._wanted = wanted
        self.expected |= self._camera.update(wanted=wanted)
        if not self._camera.source:
            self._forget()

    def close(self) -> None:
        """Unsubscribe, until the next `update`."""
        self._camera.close()
        self._forget()

    def problem(self) -> str:
        """Say why depth is missing, or return "". A camera that never had depth is fine."""
        return self._camera.problem() if self._wanted and self.expected else ""

    def metres_for(self, frame: Frame) -> NDArray[np.float32]:
        """Return the depth image of `frame`. It waits up to `WAIT` while depth flows."""
        topic = self._camera.topic

        def is_settled() -> bool:
            leads = [frame.lead(depth) for depth in self._depths] or [math.inf]
            has_stopped = not self._camera.source or self._camera.silent
            return 0 < leads[-1] < JUMP or min(map(abs, leads)) < SAME_MOMENT or has_stopped

        with self._arrived:
            self._arrived.wait_for(is_settled, WAIT)
            message = frame.nearest(self._depths, topic)
        if abs(lead := frame.lead(message)) > TOLERANCE:
            raise VfssError(
                f"the nearest stamp on {topic} is {lead:+.3f} s from the image's, "
                f"but must be within {TOLERANCE} s and arrive within {WAIT} s"
            )
        depth = message_to_depth(message)
        frame.check_view(topic, message.header, (depth.shape[1], depth.shape[0]))
        check_depth(depth)
        return depth

    def _keep(self, message: Image | CompressedImage) -> None:
        with self._arrived:
            while len(self._depths) * len(message.data) > HISTORY_BYTES:
                self._depths.popleft()
            self._depths.append(message)
            self._arrived.notify_all()

    def _forget(self) -> None:
        with self._arrived:
            self._depths.clear()
            self._arrived.notify_all()
