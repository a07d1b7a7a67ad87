"""One camera's way through the node: subscriptions, newest frame, outputs."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from vfss_ros.decoding import message_to_rgb, stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.result import Segmentation
from vfss_ros.ros.camera import PATIENCE, Camera
from vfss_ros.ros.depth import DepthCamera
from vfss_ros.ros.faults import Faults
from vfss_ros.ros.loaded import Loaded
from vfss_ros.ros.meters import Meter, Throttle
from vfss_ros.runtime.view import check_image

AWAKE = 30.0  # seconds for which a question keeps the camera subscribed
WAKING = 3.0  # seconds that it waits for a frame
SETTLING = 0.15  # seconds from that first frame until depth and calibration flow too


class Frame(NamedTuple):
    """A decoded frame. `stamp` is its header's in seconds, and `taken` is on the steady clock."""

    image: NDArray[np.uint8]
    header: Header
    stamp: float
    taken: float
    retried: bool = False


class Channel:
    """Reads the camera `name` while someone wants an output, and calls `on_frame` for each."""

    def __init__(self, node: Node, name: str, loaded: Loaded, on_frame: Callable[[], None]) -> None:
        self.name, self.outputs = name, loaded.outputs[name]
        self._node, self._loaded, self._on_frame = node, loaded, on_frame
        self._waiting: deque[Image | CompressedImage] = deque(maxlen=1)
        self._retries: deque[Frame] = deque(maxlen=1)
        self._newest: Frame | None = None
        self._arrived = threading.Condition()
        self._asked = -math.inf
        self._throttle, self._masks, self._age = Throttle(), Meter(), 0.0
        self._bad_frames = Faults(f"bad frame{name and f' from {name}'}", node.get_logger().error)
        self._camera = Camera(node, f"{self.outputs.prefix}image", self._receive)
        self._depth = DepthCamera(node, self.outputs.prefix)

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
        self._depth.follow(wanted=wanted)
        self._camera.follow(wanted=wanted)

    def close(self) -> None:
        """Unsubscribe."""
        self._camera.close()
        self._depth.close()

    def take(self) -> Frame | None:
        """Decode the frame that waits, if there is one and it is sound. Call it from one thread."""
        retry = self._retries.pop() if self._retries else None
        if not self._waiting:
            return retry._replace(retried=True) if retry and retry is self._newest else None
        message = self._waiting.pop()
        try:
            check_image(image := message_to_rgb(message))
        except VfssError as error:
            self._bad_frames.report(str(error))
            return None
        stamp = stamp_to_seconds(message.header.stamp) or self._now()  # Some cameras leave it at 0.
        with self._arrived:
            frame = self._newest = Frame(image, message.header, stamp, time.monotonic())
            self._arrived.notify_all()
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
        return self._depth.points_for(frame.header, (frame.image.shape[1], frame.image.shape[0]))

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

    def publish_geometry(self, frame: Frame, result: Segmentation) -> None:
        """Publish all that may use depth, the planner's topics first."""
        points = self.points_for(frame)
        if self.outputs.planner.wanted():
            self.outputs.planner.publish(result, points, frame.header, self._loaded.settings)
        self.outputs.scene.publish(frame.image, result, points, frame.header)

    def problems(self) -> tuple[str, ...]:
        """Log missing frames, and return all that is wrong. "" is no problem."""
        if missing_frames := self._camera.problem():
            self._node.get_logger().warning(missing_frames, throttle_duration_sec=30)
        return missing_frames, self._bad_frames.problem(), self._depth.problem()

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

    def _receive(self, message: Image | CompressedImage) -> None:
        if self._throttle.admits(time.monotonic(), self._loaded.settings.max_rate):
            self._waiting.append(message)
            self._on_frame()

    def _now(self) -> float:
        return stamp_to_seconds(self._node.get_clock().now().to_msg())
