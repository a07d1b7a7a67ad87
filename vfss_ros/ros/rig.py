"""The node seen from outside: its process, a camera to feed it, and a listener that times it."""

import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from numpy.typing import NDArray
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.ros import grid, outputs, planner, qos, scene
from vfss_ros.ros.calibration import lens_to_info
from vfss_ros.ros.images import array_to_image
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.transforms import Pose

FRAME = "camera"
TOPICS = {
    **outputs.TOPICS,
    **scene.TOPICS,
    **{f"planner/{name}": topic for name, topic in (planner.TOPICS | grid.TOPICS).items()},
    "planner/label_info": outputs.TOPICS["label_info"],
}
"""Every output, with its type and quality of service."""


def ros_arguments(namespace: str, parameters: Mapping[str, Any]) -> list[str]:
    """Return what `node_process` takes."""
    values = (f"{name}:={json.dumps(v, ensure_ascii=False)}" for name, v in parameters.items())
    return ["-r", f"__ns:={namespace}", *(word for value in values for word in ("-p", value))]


@contextmanager
def node_process(*ros_args: str, log: IO[Any] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Run the installed node for the length of the block, apart from the user's ids and pins."""
    executable = f"{get_package_prefix('vfss_ros')}/lib/vfss_ros/segment_node"
    with TemporaryDirectory() as home:
        command, environment = (
            [executable, "--ros-args", *ros_args],
            os.environ | {"ROS_HOME": home},
        )
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(timeout=30)
            finally:
                process.kill()


@contextmanager
def client_node(name: str) -> Iterator[Node]:
    """Start ROS in this process, with a node for players and listeners to live on."""
    qos.allow_large_images()
    rclpy.init()
    try:
        yield Node(name)
    finally:
        rclpy.try_shutdown()


def spin_until(node: Node, condition: Callable[[], object], what: str, timeout: float = 60) -> None:
    """Run `node` until `condition` holds. `what` names it in the error, if it never does."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise VfssError(f"waited {timeout:g} s in vain for {what}")
        rclpy.spin_once(node, timeout_sec=0.1)


def await_node(
    client: Node, process: subprocess.Popen[bytes], condition: Callable[[], object], what: str
) -> None:
    """Run `client` until `condition` holds, or `process` ends. A first start takes minutes."""
    spin_until(client, lambda: process.poll() is not None or condition(), what, timeout=600)
    if process.returncode is not None:
        raise VfssError(f"the node stopped with exit code {process.returncode}, before {what}")


def spin_for(node: Node, seconds: float) -> None:
    """Run `node` for a while."""
    end = time.monotonic() + seconds
    spin_until(node, lambda: time.monotonic() > end, "time to pass", timeout=np.inf)


def camera_frames(images: Iterable[NDArray[np.uint8]]) -> list[Image]:
    """Return RGB `images` as messages for a `Player`."""
    return [array_to_image(image, "rgb8", Header(frame_id=FRAME)) for image in images]


def depth_frames(depths: Iterable[NDArray[np.uint16 | np.float32]]) -> list[Image]:
    """Return images of whole millimetres or of float metres as messages for a `Player`."""
    encodings = {"uint16": "16UC1", "float32": "32FC1"}
    return [array_to_image(d, encodings[d.dtype.name], Header(frame_id=FRAME)) for d in depths]


def info_frames(lenses: Iterable[Lens]) -> list[CameraInfo]:
    """Return `lenses` as messages for a `Player`."""
    return [lens_to_info(lens, Header(frame_id=FRAME)) for lens in lenses]


def transform_frames(mount: Pose) -> list[TFMessage]:
    """Return TF for a `Player`: a robot at rest in `odom`, whose camera has the pose `mount`."""
    camera = TransformStamped(header=Header(frame_id="base_link"), child_frame_id=FRAME)
    place, turn = camera.transform.translation, camera.transform.rotation
    place.x, place.y, place.z = mount[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(mount[:3, :3]).as_quat().tolist()
    base = TransformStamped(header=Header(frame_id="odom"), child_frame_id="base_link")
    return [TFMessage(transforms=[camera, base])]


def collect_diagnostics(node: Node, *, source: str = "/vfss") -> list[dict[str, str]]:
    """Return a list that gains the values of each report by `source`, while `node` spins."""
    reports: list[dict[str, str]] = []

    def keep(message: DiagnosticArray) -> None:
        own = (status for status in message.status if status.name.startswith(f"{source[1:]}:"))
        reports.extend({entry.key: entry.value for entry in status.values} for status in own)

    node.create_subscription(DiagnosticArray, "/diagnostics", keep, 10)
    return reports


class Player:
    """A camera that loops over `frames` while `node` spins, and stamps each as it leaves.

    `beside` has more topics, such as depth, each with messages that loop under the same stamps.
    `clock_offset` is added to the stamps, in seconds.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        frames: list[Image] | list[CompressedImage],
        *,
        beside: Mapping[str, Sequence[Any]] | None = None,
        rate: float = 30.0,
        profile: QoSProfile = qos.RELIABLE,
    ) -> None:
        self.clock_offset = 0.0
        self._node = node
        self._loops = [
            (node.create_publisher(type(messages[0]), name, profile), cycle(messages))
            for name, messages in {topic: frames, **(beside or {})}.items()
        ]
        self._timer = node.create_timer(1 / rate, self._publish)

    def pause(self) -> None:
        """Send nothing, but stay plugged in."""
        self._timer.cancel()

    def resume(self) -> None:
        """Send frames again."""
        self._timer.reset()

    def close(self) -> None:
        """Unplug the camera."""
        self._node.destroy_timer(self._timer)
        for publisher, _ in self._loops:
            self._node.destroy_publisher(publisher)

    def _publish(self) -> None:
        stamp = (self._node.get_clock().now() + Duration(seconds=self.clock_offset)).to_msg()
        for publisher, messages in self._loops:
            message = next(messages)
            for stamped in message.transforms if isinstance(message, TFMessage) else [message]:
                stamped.header.stamp = stamp
            publisher.publish(message)


@dataclass(frozen=True)
class Timing:
    """Masks a second, their age on arrival, and the wait for the first. Times are seconds."""

    rate: float
    median_age: float
    first_mask: float


class Listener:
    """Keeps the `latest` message on each of the node's `topics`, counts, and times the masks."""

    def __init__(self, node: Node, topics: Iterable[str], *, source: str = "/vfss") -> None:
        self.latest: dict[str, Any] = {}
        self.counts: Counter[str] = Counter()
        self.ages: list[float] = []
        self._node = node
        self._start = time.monotonic()
        self._arrivals: list[float] = []
        self._subscriptions = [
            node.create_subscription(
                TOPICS[name][0], f"{source}/{name}", partial(self._keep, name), TOPICS[name][1]
            )
            for name in topics
        ]

    def timing(self) -> Timing:
        """Sum up the masks so far. The wait for the first counts from this listener's creation."""
        if len(self.ages) < 2:
            raise VfssError(f"timing takes two masks, but {len(self.ages)} came")
        first, last = self._arrivals[0], self._arrivals[-1]
        rate = (len(self.ages) - 1) / (last - first)
        return Timing(rate, float(np.median(self.ages)), first_mask=first - self._start)

    def close(self) -> None:
        """Unsubscribe."""
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _keep(self, name: str, message: Any) -> None:
        self.latest[name] = message
        self.counts[name] += 1
        if name == "mask":
            now = stamp_to_seconds(self._node.get_clock().now().to_msg())
            self.ages.append(now - stamp_to_seconds(message.header.stamp))
            self._arrivals.append(time.monotonic())
