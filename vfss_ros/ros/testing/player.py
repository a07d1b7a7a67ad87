"""A camera that plays frames to the node."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from numpy.typing import NDArray
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from vfss_ros.ros import qos
from vfss_ros.ros.conversions.camera_info import lens_to_info
from vfss_ros.ros.conversions.images import array_to_image
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.transforms import Pose

FRAME = "camera"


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
