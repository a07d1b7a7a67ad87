"""TF in: `/tf` and `/tf_static`, and where they put a camera."""

import threading
import time
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from vfss_ros.errors import VfssError
from vfss_ros.spatial.transforms import LateTransformError, Pose, TransformTree

WAIT = 0.2  # seconds for a late transform to arrive
BASE_FRAMES = ("base_footprint", "base_link")
_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_MOTION_PERIOD, _LEAST_MOTION = 0.5, 0.02  # seconds; and metres or radians


class TransformListener:
    """Fills a `tree` for all cameras. `/tf` can be busy, so it is read only while it is wanted."""

    def __init__(self, node: Node) -> None:
        self.tree = TransformTree()
        self._node, self._arrived = node, threading.Condition()
        self._static = node.create_subscription(TFMessage, "/tf_static", self._keep_static, _STATIC)
        self._moving: Any = None

    def update(self, *, wanted: bool) -> None:
        """Subscribe to `/tf`, or unsubscribe."""
        if wanted and not self._moving:
            self._moving = self._node.create_subscription(TFMessage, "/tf", self._keep, _MOVING)
        elif self._moving and not wanted:
            self._node.destroy_subscription(self._moving)
            self._moving = None
            self.tree.forget_motion()

    def close(self) -> None:
        """Unsubscribe from both topics."""
        self.update(wanted=False)
        self._node.destroy_subscription(self._static)

    def base_of(self, frame: str, base_frame: str) -> str:
        """Return `base_frame`, or if it is "" a usual one, if TF ties `frame` to it. Or else ""."""
        bases = (base_frame,) if base_frame else BASE_FRAMES
        return next((base for base in bases if self.tree.connects(base, frame)), "")

    def wait_for(self, target: str, source: str, stamp: float) -> Pose:
        """Return the pose of `source` in `target`. Any thread but the executor's may call this."""
        deadline = time.monotonic() + WAIT
        with self._arrived:
            while True:
                try:
                    return self.tree.look_up(target, source, stamp)
                except LateTransformError:
                    if not self._arrived.wait(max(0, deadline - time.monotonic())):
                        raise

    def moves(self, frame: str, fixed_frame: str, stamp: float) -> bool:
        """Tell whether TF says that `frame` was moving at about `stamp`."""
        try:
            before = self.tree.look_up(fixed_frame, frame, stamp - _MOTION_PERIOD)
            return bool(
                np.abs(self.tree.look_up(fixed_frame, frame) - before).max() > _LEAST_MOTION
            )
        except VfssError:
            return False

    def _keep_static(self, message: TFMessage) -> None:
        self.tree.add(message.transforms, static=True)

    def _keep(self, message: TFMessage) -> None:
        self.tree.add(message.transforms, static=False)
        with self._arrived:
            self._arrived.notify_all()
