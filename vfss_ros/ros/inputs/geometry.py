"""Where a camera's pixels lie, from whatever it has of depth, calibration and TF."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from rclpy.node import Node

from vfss_ros.errors import VfssError
from vfss_ros.result import Segmentation
from vfss_ros.ros.inputs.calibration import CalibrationSubscription
from vfss_ros.ros.inputs.depth import DepthSubscription
from vfss_ros.ros.inputs.frame import JUMP, Frame
from vfss_ros.ros.inputs.transforms import BASE_FRAMES, TransformListener
from vfss_ros.ros.meters import WINDOW
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.spatial.ground.floor import FloorTracker
from vfss_ros.spatial.ground.plane import Floats, GroundPlane
from vfss_ros.spatial.group_files import TRAVERSABLE
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.plausibility import floor_offset
from vfss_ros.spatial.resample import resample
from vfss_ros.streaming.camera import Hints

GRACE = 1.0  # seconds without geometry before that is a problem
_LOWEST = 0.02  # metres. A camera that TF puts lower has no measured transform.


class Placement(NamedTuple):
    """What places a frame's pixels. `points` are at the size of its depth image."""

    lens: Lens | None = None
    points: Floats | None = None
    plane: GroundPlane | None = None


class CameraGeometry:
    """One camera's depth and calibration topics, and its place on the robot."""

    def __init__(
        self,
        node: Node,
        prefix: str,
        tf: TransformListener,
        grouping: Grouping,
        settings: Callable[[], NodeSettings],
    ) -> None:
        self._node, self._tf, self._grouping, self._settings = node, tf, grouping, settings
        self.depth, self._calibration = (
            DepthSubscription(node, prefix),
            CalibrationSubscription(node, prefix),
        )
        self._failure, self._failing_since, self._last_try = "", math.inf, -math.inf
        self._turns: int | None = None
        self._last_stamp = -math.inf
        self.reset()

    def reset(self) -> None:
        """Forget the floor that has been seen."""
        self.floor = FloorTracker()
        self._offset: float | VfssError | None = None

    def update(self, *, wanted: bool) -> None:
        """Subscribe to what is published now, if frames are `wanted`."""
        self.depth.update(wanted=wanted)
        self._calibration.update(wanted=wanted)

    def close(self) -> None:
        """Unsubscribe."""
        self.depth.close()
        self._calibration.close()

    def hints(self, frame: Frame) -> Hints:
        """Return what TF and the clock say of the newest `frame`. This never waits."""
        settings, name = self._settings(), frame.header.frame_id
        if frame.stamp < self._last_stamp - JUMP:
            self._tf.tree.forget_motion()
        advances, self._last_stamp = frame.stamp != self._last_stamp, frame.stamp
        before, self._turns = self._turns, None
        if base := self._tf.base_of(name, settings.base_frame):
            with suppress(VfssError):  # `place` reports it.
                plane = GroundPlane.from_pose(self._tf.tree.look_up(base, name), name)
                self._turns = plane.turns(before)
        simulated = advances and self._node.get_parameter("use_sim_time").value
        at_rest = simulated and not self._tf.moves(name, settings.odom_frame, frame.stamp)
        return Hints(self._turns, may_repeat=at_rest)

    def place(self, frame: Frame, result: Segmentation | None, *, project: bool) -> Placement:
        """Return what places `frame`: its depth, or if it has none and may `project`, its ground.

        Any thread but the executor's may call this. It may wait a little for depth and TF.
        """
        if not (self.depth.expected or project):
            return Placement()
        self._last_try = time.monotonic()
        try:
            placement = self._by_depth(frame, result) if self.depth.expected else self._by_tf(frame)
        except VfssError as error:
            self._failure = str(error)
            self._failing_since = min(self._failing_since, time.monotonic())
            return Placement()
        self._failing_since = math.inf
        return placement

    def problem(self) -> str:
        """Say why geometry is missing or doubtful, or return ""."""
        if missing := self.depth.problem():
            return missing
        if time.monotonic() - self._last_try > WINDOW:
            return ""
        if time.monotonic() - self._failing_since > GRACE:
            return f"no 3D output: {self._failure}"
        if isinstance(self._offset, float) and self._offset:
            return (
                f"the floor in view is {-self._offset:+.2f} m from the height of base_frame, so it "
                "is not traversable. base_frame must lie on the ground"
            )
        return ""

    def _by_tf(self, frame: Frame) -> Placement:
        lens = self._calibration.lens_for(frame, self._settings().calibration)
        if not (plane := self._plane(frame)):
            base = self._settings().base_frame or " or ".join(BASE_FRAMES)
            raise VfssError(
                f"there is no depth, nor TF that puts {frame.header.frame_id!r} above {base}"
            )
        return Placement(lens, None, plane)

    def _by_depth(self, frame: Frame, result: Segmentation | None) -> Placement:
        depth = self.depth.metres_for(frame)
        lens = self._calibration.lens_for(frame, self._settings().calibration)
        points, plane = lens.back_project(depth), self._plane(frame)
        if plane and result and self._offset != 0:
            self._compare(points, result, plane)
        if isinstance(self._offset, VfssError):
            raise VfssError(str(self._offset))
        return Placement(lens, points, plane)

    def _plane(self, frame: Frame) -> GroundPlane | None:
        name = frame.header.frame_id
        if not (base := self._tf.base_of(name, self._settings().base_frame)):
            return None
        plane = GroundPlane.from_pose(self._tf.wait_for(base, name, frame.stamp), name)
        return plane if plane.height > _LOWEST else None

    def _compare(self, points: Floats, result: Segmentation, plane: GroundPlane) -> None:
        """Hold depth to TF, until they have once agreed on the floor."""
        grouping, shape = self._grouping, (48, 64)
        groups = grouping.table(result.vocabulary)[resample(result.mask, shape)]
        floor = np.equal(grouping.names, TRAVERSABLE)[groups]
        try:
            offset = floor_offset(resample(points, shape), floor, plane, self._settings().max_step)
            self._offset = self._offset if offset is None else offset
        except VfssError as error:
            self._offset = VfssError(str(error))
