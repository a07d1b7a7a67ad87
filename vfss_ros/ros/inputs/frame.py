"""A camera's frame, and the messages that go with it."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from std_msgs.msg import Header

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.spatial.lens import Size, same_shape

JUMP = 1.0  # seconds back in time, at which a bag or a simulation has begun again


class Frame(NamedTuple):
    """A decoded frame. `stamp` is its header's in seconds, and `taken` is on the steady clock."""

    image: NDArray[np.uint8]
    header: Header
    stamp: float
    taken: float

    def lead(self, message: Any) -> float:
        """Return the seconds by which `message` is stamped later."""
        return stamp_to_seconds(message.header.stamp) - stamp_to_seconds(self.header.stamp)

    def nearest(self, history: deque[Any], topic: str) -> Any:
        """Return the message that is stamped closest, and of equals the last to come."""
        if not (messages := history.copy()):
            raise VfssError(f"nothing has come on {topic}")
        return min(reversed(messages), key=lambda message: abs(self.lead(message)))

    def check_view(self, topic: str, header: Header, size_wh: Size) -> None:
        """Refuse what is on `topic` unless it shares this camera's frame and shape."""
        height, width = self.image.shape[:2]
        frames = {each.frame_id.lstrip("/") for each in (header, self.header)} - {""}
        if len(frames) > 1 or not same_shape(size_wh, (width, height)):
            raise VfssError(
                f"{topic} is not registered to the image: it is {size_wh[0]}x{size_wh[1]} in frame "
                f"{header.frame_id!r}, and the image {width}x{height} in {self.header.frame_id!r}. "
                "Use depth aligned to colour, and the colour camera's camera_info"
            )
