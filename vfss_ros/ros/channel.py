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
from rclpy.node import Node

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.decoding.topic import Picture
from vfss_ros.errors import VfssError
from vfss_ros.result import Segmentation
from vfss_ros.ros.camera import PATIENCE, Camera
from vfss_ros.ros.faults import Faults
from vfss_ros.ros.frame import Frame
from vfss_ros.ros.geometry import Geometry
from vfss_ros.ros.grid import RATE
from vfss_ros.ros.loaded import Loaded
from vfss_ros.ros.meters import Meter, Throttle
from vfss_ros.ros.pictures import Pictures, header_of
from vfss_ros.ros.transforms import TransformListener
from vfss_ros.runtime.view import check_image
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.planning import PlannerView, planner_view
from vfss_ros.streaming.worker import Job

AWAKE = 30.0  # seconds for which a question keeps the camera subscribed
WAKING = 3.0  # seconds that it waits for a frame
SETTLING = 0.15  # seconds from that first frame until depth and calibration flow too


class Channel:
    """Reads the camera `name` while someone wants an output, and calls `on_frame` for each."""

    def __init__(
        self,
        node: Node,
        name: str,
        loaded: Loaded,
        tf: TransformListener,
        on_frame: Callable[[], None],
    ) -> None:
        self.name, self.outputs = name, loaded.outputs[name]
        self._node, self._loaded, self._on_frame = node, loaded, on_frame
        self._waiting: deque[Picture] = deque(maxlen=1)
        self._retries: deque[Frame] = deque(maxlen=1)
        self._newest: Frame | None = None
        self._arrived = threading.Condition()
        self._asked = -math.inf
        self._throttle, self._masks, self._age = Throttle(), Meter(), 0.0
        self._bad_frames = Faults(f"bad frame{name and f' from {name}'}", node.get_logger().error)
        self._pictures = Pictures(self._receive, self._bad_frames.report)
        self._camera = Camera(node, f"{self.outputs.prefix}image", self._pictures.add)
        self._tf, self._geometry = tf, Geometry(node, self.outputs.prefix, loaded, tf)
        self._grid_throttle = Throttle()
        self._grid_failures = Faults("no grid", node.get_logger().warning)

    def wanted(self) -> bool:
        """Whether anyone subscribes to an output, or has lately asked a question."""
        asked = time.monotonic() - self._asked < AWAKE
        return asked or self.outputs.wanted() or self._loaded.names.wanted()

    def flows(self) -> bool:
        """Whether frames are coming in."""
        return bool(self._camera.source) and not self._camera.silent

    def follow(self) -> None:
        """Subscribe to what is published now, if it is wanted."""
        if not (wanted := self.wanted()):
            self._newest = None
        self._geometry.follow(wanted=wanted)
        source = self._camera.source
        self._camera.follow(wanted=wanted)
        if self._camera.source != source:
            self._pictures.restart()

    def close(self) -> None:
        """Unsubscribe."""
        self._camera.close()
        self._pictures.close()
        self._geometry.close()

    def take(self) -> Frame | None:
        """Decode the frame that waits, if there is one and it is sound. Call it from one thread."""
        retry = self._retries.pop() if self._retries else None
        if not self._waiting:
            return retry._replace(retried=True) if retry and retry is self._newest else None
        picture = self._waiting.pop()
        try:
            check_image(image := picture.to_rgb())
        except VfssError as error:
            self._bad_frames.report(str(error))
            return None
        header = header_of(picture.message)
        stamp = stamp_to_seconds(header.stamp) or self._now()  # Some cameras leave it at 0.
        with self._arrived:
            frame = self._newest = Frame(image, header, stamp, time.monotonic())
            self._arrived.notify_all()
        self._loaded.stream.hint(self._geometry.hints(frame), self.name)
        return frame

    def retry(self, frame: Frame) -> None:
        """Have `frame` taken once more, unless a later one has come by then."""
        self._retries.append(frame)
        self._on_frame()

    def newest(self) -> Frame:
        """Return the newest frame, and wake the camera for it if need be."""
        self._asked = time.monotonic()

        def recent() -> Frame | None:
            frame = self._newest
            return frame if frame and time.monotonic() - frame.taken < PATIENCE else None

        if not recent():
            with self._arrived:
                self._arrived.wait_for(recent, WAKING)
            time.sleep(SETTLING)
        if not (frame := recent()):
            raise VfssError(f"no frames on {self._camera.topic}")
        return frame

    def points_for(self, frame: Frame) -> NDArray[np.float32] | None:
        """Return where the pixels of `frame` lie, if there is depth. It may wait a little."""
        return self._geometry.place(frame, None, project=False).points

    def publish_labels(self, frame: Frame, result: Segmentation) -> None:
        """Publish the names if they have changed, and only then the mask that uses them."""
        threshold = self._loaded.settings.min_confidence
        self._loaded.names.publish(result.vocabulary, frame.header, threshold)
        self.outputs.publish_labels(result, frame.header)
        self._masks.add()
        self._age = self._now() - frame.stamp

    def publish_overlay(self, frame: Frame, result: Segmentation) -> None:
        """Draw `result` on `frame`."""
        quality = self._loaded.settings.jpeg_quality
        self.outputs.publish_overlay(frame.image, result, frame.header, quality)

    def publish_geometry(self, frame: Frame, result: Segmentation) -> Job | None:
        """Publish all that may use depth. Return the grid's update, if one is due."""
        outputs, settings = self.outputs, self._loaded.settings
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
                self._loaded.grouping,
                obstacle_groups=settings.obstacle_groups,
                least_confidence=settings.planner_confidence,
                plane=plane,
                floor=self._geometry.floor,
                lens=lens,
                max_step=settings.max_step,
            )
            outputs.planner.publish(view, frame.header)
            job = partial(self._publish_grid, frame, view, lens) if grid_is_due else None
        outputs.scene.publish(frame.image, result, points, frame.header)
        return job

    def reset(self) -> None:
        """Forget the floor and the grid."""
        self._geometry.reset()
        self.outputs.grid.reset()

    def problems(self) -> tuple[str, ...]:
        """Log missing frames, and return all that is wrong. "" is no problem."""
        if missing_frames := self._camera.problem():
            self._node.get_logger().warning(missing_frames, throttle_duration_sec=30)
        elif self._pictures.awaits_key_frame:
            missing_frames = f"the video on {self._camera.topic} has had no key frame yet"
        parts = self._bad_frames, self._geometry, self._grid_failures
        return missing_frames, *(part.problem() for part in parts)

    def figures(self) -> dict[str, object]:
        """Return rates and counts, behind the camera's name."""
        camera = self._camera
        figures = {
            "topic": camera.source.topic if camera.source else camera.topic,
            "frame_rate": round(camera.received.rate, 1),
            "mask_rate": round(self._masks.rate, 1),
            "mask_age_ms": round(1000 * self._age),
            "frames": camera.received.total,
            "lost_frames": camera.lost.total,
            "bad_frames": self._bad_frames.total,
        }
        return {self.outputs.prefix + key: value for key, value in figures.items()}

    def _publish_grid(self, frame: Frame, view: PlannerView, lens: Lens | None) -> None:
        try:
            self.outputs.grid.publish(frame, view, lens, self._tf, self._loaded.settings)
        except VfssError as error:
            self._grid_failures.report(str(error))

    def _receive(self, picture: Picture) -> None:
        if self._throttle.admits(time.monotonic(), self._loaded.settings.max_rate):
            self._waiting.append(picture)
            self._on_frame()

    def _now(self) -> float:
        return stamp_to_seconds(self._node.get_clock().now().to_msg())
