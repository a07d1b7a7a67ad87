"""One camera's way through the node: subscriptions, newest frame, outputs."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from rclpy.logging import LoggingSeverity
from rclpy.node import Node

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import check_image
from vfss_ros.result import Segmentation
from vfss_ros.ros.inputs.decoder import BackgroundDecoder, header_of
from vfss_ros.ros.inputs.frame import Frame
from vfss_ros.ros.inputs.geometry import CameraGeometry
from vfss_ros.ros.inputs.images import SILENCE, ImageSubscription
from vfss_ros.ros.inputs.transforms import TransformListener
from vfss_ros.ros.meters import FailureCounter, Meter, Throttle
from vfss_ros.ros.outputs.grid import RATE
from vfss_ros.ros.resources import NodeResources
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.planning import PlannerView, planner_view
from vfss_ros.streaming.worker import Job
from vfss_ros.video.topic import LazyImage

STAY_SUBSCRIBED = 30.0  # seconds for which a question keeps the camera subscribed
FRAME_TIMEOUT = 3.0  # seconds that it waits for a frame
SETTLING = 0.15  # seconds from that first frame until depth and calibration flow too


class CameraHandler:
    """Reads the camera `name` while someone wants an output, and calls `on_frame` for each."""

    def __init__(
        self,
        node: Node,
        name: str,
        resources: NodeResources,
        tf: TransformListener,
        on_frame: Callable[[], None],
    ) -> None:
        self.name, self.outputs = name, resources.outputs[name]
        self._node, self._resources, self._on_frame = node, resources, on_frame
        self._waiting: deque[LazyImage] = deque(maxlen=1)
        self._newest: Frame | None = None
        self._arrived = threading.Condition()
        self._asked = -math.inf
        self._throttle, self._masks, self._age = Throttle(), Meter(), 0.0
        self._bad_frames = FailureCounter(f"bad frame{name and f' from {name}'}", node)
        self._decoder = BackgroundDecoder(self._receive, self._bad_frames.report)
        self._images = ImageSubscription(node, f"{self.outputs.prefix}image", self._decoder.add)
        self._tf, self._geometry = (
            tf,
            CameraGeometry(
                node, self.outputs.prefix, tf, resources.grouping, lambda: resources.settings
            ),
        )
        self._grid_throttle = Throttle()
        self._grid_failures = FailureCounter("no grid", node, LoggingSeverity.WARN)

    def wanted(self) -> bool:
        """Whether anyone subscribes to an output, or has lately asked a question."""
        asked = time.monotonic() - self._asked < STAY_SUBSCRIBED
        return asked or self.outputs.wanted() or self._resources.classes.wanted()

    def receives_frames(self) -> bool:
        """Whether frames are coming in."""
        return bool(self._images.source) and not self._images.silent

    def update(self) -> None:
        """Subscribe to what is published now, if it is wanted."""
        if not (wanted := self.wanted()):
            self._newest = None
        self._geometry.update(wanted=wanted)
        source = self._images.source
        self._images.update(wanted=wanted)
        if self._images.source != source:
            self._decoder.restart()

    def close(self) -> None:
        """Unsubscribe."""
        self._images.close()
        self._decoder.close()
        self._geometry.close()

    def take(self) -> Frame | None:
        """Decode the frame that waits, if there is one and it is sound. Call it from one thread."""
        if not self._waiting:
            return None
        waiting = self._waiting.pop()
        try:
            check_image(image := waiting.to_rgb())
        except VfssError as error:
            self._bad_frames.report(str(error))
            return None
        header = header_of(waiting.message)
        stamp = stamp_to_seconds(header.stamp) or self._now()  # Some cameras leave it at 0.
        with self._arrived:
            frame = self._newest = Frame(image, header, stamp, time.monotonic())
            self._arrived.notify_all()
        self._resources.stream.hint(self._geometry.hints(frame), self.name)
        return frame

    def newest(self) -> Frame:
        """Return the newest frame, and subscribe to the camera for it if need be."""
        self._asked = time.monotonic()

        def recent() -> Frame | None:
            frame = self._newest
            return frame if frame and time.monotonic() - frame.taken < SILENCE else None

        if not recent():
            with self._arrived:
                self._arrived.wait_for(recent, FRAME_TIMEOUT)
            time.sleep(SETTLING)
        if not (frame := recent()):
            raise VfssError(f"no frames on {self._images.topic}")
        return frame

    def points_for(self, frame: Frame) -> NDArray[np.float32] | None:
        """Return where the pixels of `frame` lie, if there is depth. It may wait a little."""
        return self._geometry.place(frame, None, project=False).points

    def publish_labels(self, frame: Frame, result: Segmentation) -> None:
        """Publish the names if they have changed, and only then the mask that uses them."""
        threshold = self._resources.settings.min_confidence
        self._resources.classes.publish(result.vocabulary, frame.header, threshold)
        self.outputs.publish_labels(result, frame.header)
        self._masks.add()
        self._age = self._now() - frame.stamp

    def publish_overlay(self, frame: Frame, result: Segmentation) -> None:
        """Draw `result` on `frame`."""
        quality = self._resources.settings.jpeg_quality
        self.outputs.publish_overlay(frame.image, result, frame.header, quality)

    def publish_geometry(self, frame: Frame, result: Segmentation) -> Job | None:
        """Publish all that may use depth. Return the grid's update, if one is due."""
        outputs, settings = self.outputs, self._resources.settings
        project = outputs.planner.wanted("cloud", "obstacles") or outputs.grid.wanted()
        lens, points, plane = self._geometry.place(frame, result, project=project)
        grid_is_due = outputs.grid.wanted() and self._grid_throttle.admits(time.monotonic(), RATE)
        job = None
        if outputs.planner.wanted() or grid_is_due:
            # A robot that relies on depth to see stairs must not go on without it.
            lacks_depth = points is None and self._geometry.depth.expected
            view = planner_view(
                replace(result, trouble="without depth") if lacks_depth else result,
                points,
                self._resources.grouping,
                obstacle_groups=settings.obstacle_groups,
                least_confidence=settings.planner_confidence,
                plane=plane,
                floor=self._geometry.floor,
                lens=lens,
                max_step=settings.max_step,
            )
            outputs.planner.publish(view, frame.header)
            job = partial(self._publish_grid, frame, view, lens) if grid_is_due else None
        outputs.regions.publish(frame.image, result, points, frame.header)
        return job

    def reset(self) -> None:
        """Forget the floor and the grid."""
        self._geometry.reset()
        self.outputs.grid.reset()

    def problems(self) -> tuple[str, ...]:
        """Log missing frames, and return all that is wrong. "" is no problem."""
        if missing_frames := self._images.problem():
            self._node.get_logger().warning(missing_frames, throttle_duration_sec=30)
        elif self._decoder.awaits_key_frame:
            missing_frames = f"the video on {self._images.topic} has had no key frame yet"
        parts = self._bad_frames, self._geometry, self._grid_failures
        return missing_frames, *(part.problem() for part in parts)

    def figures(self) -> dict[str, object]:
        """Return rates and counts, behind the camera's name."""
        images = self._images
        figures = {
            "topic": images.source.topic if images.source else images.topic,
            "frame_rate": round(images.received.rate, 1),
            "mask_rate": round(self._masks.rate, 1),
            "mask_age_ms": round(1000 * self._age),
            "frames": images.received.total,
            "lost_frames": images.lost.total,
            "bad_frames": self._bad_frames.total,
        }
        return {self.outputs.prefix + key: value for key, value in figures.items()}

    def _publish_grid(self, frame: Frame, view: PlannerView, lens: Lens | None) -> None:
        try:
            self.outputs.grid.publish(frame, view, lens, self._tf, self._resources.settings)
        except VfssError as error:
            self._grid_failures.report(str(error))

    def _receive(self, waiting: LazyImage) -> None:
        if self._throttle.admits(time.monotonic(), self._resources.settings.max_rate):
            self._waiting.append(waiting)
            self._on_frame()

    def _now(self) -> float:
        return stamp_to_seconds(self._node.get_clock().now().to_msg())
