"""Packets of video, from a file or a topic, as RGB pictures."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from vfss_ros.images.arrays import MAX_PIXELS, check_size
from vfss_ros.images.contrast import Contrast


class VideoDecoder:
    """Gives no frame before the first key frame, and goes on after a packet that is lost."""

    def __init__(self, codec: Any) -> None:
        """Take a `codec` context that has not decoded yet."""
        codec.options = {"flags": "+output_corrupt", "max_pixels": str(MAX_PIXELS)}
        codec.thread_type = "SLICE"  # Frame threads delay frames, and drop good ones with a bad.
        self._codec, self._reformatter, self._contrast = codec, VideoReformatter(), Contrast()
        self.started = False

    def decode(self, packet: Any) -> list[av.VideoFrame]:
        """Return the frames that `packet` completes. None ends the stream."""
        frames = []
        for frame in self._codec.decode(packet):
            self.started |= not frame.is_corrupt
            if self.started:
                frames.append(frame)
        return frames

    def to_rgb(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        """Return (height, width, 3) pixels."""
        check_size(frame.width, frame.height)
        kind = frame.format
        is_grey = kind.name.startswith("gray")
        if kind.components[0].bits <= 8 or not (is_grey or kind.is_rgb):
            rgb = self._reformatter.reformat(frame, format="rgb24").to_ndarray()
            return np.ascontiguousarray(rgb, np.uint8)
        deep = self._reformatter.reformat(frame, format="gray16le" if is_grey else "rgb48le")
        counts = deep.to_ndarray()
        return self._contrast.to_8_bits(np.dstack([counts] * 3) if is_grey else counts)
