"""Writing an MPEG-4 video whose frames keep their times."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.recordings.timeline import Timeline

TICKS = 60_000  # a second, in which the common frame rates are exact
MAX_SIDE = 8190  # MPEG-4's limit
LONGEST_GAP = 600.0  # seconds. A robot's clock can jump by decades.


class VideoWriter:
    """Call it with a frame of any size, and its time if that is not one period after the last."""

    def __init__(self, container: Any, fps: float, size_wh: tuple[int, int]) -> None:
        scale = min(1, MAX_SIDE / max(size_wh))
        self._size_wh = [max(2, int(side * scale) // 2 * 2) for side in size_wh]
        self._container, self._timeline = container, Timeline(1 / fps, LONGEST_GAP)
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = container.add_stream("mpeg4", rate, {"qmin": "3", "qmax": "3"})
        codec = self._stream.codec_context
        codec.width, codec.height = self._size_wh
        codec.time_base, codec.thread_count = Fraction(1, TICKS), 1
        self._tick = -round(TICKS / fps)

    @property
    def seconds(self) -> float:
        """The time of the last frame."""
        return self._tick / TICKS

    def __call__(self, rgb: NDArray[np.uint8], seconds: float | None = None) -> None:
        """Append a frame."""
        yuv = cv2.cvtColor(cv2.resize(rgb, self._size_wh), cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(np.asarray(yuv, np.uint8), "yuv420p")
        gap = max(1, round(TICKS * self._timeline.advance(seconds)) - self._tick)
        frame.pts = self._tick = self._tick + gap
        for packet in self._stream.encode(frame):  # With no B-frames, none is held back.
            packet.duration = gap  # It counts only for the last frame.
            self._container.mux(packet)


@contextmanager
def write_video(path: Path, fps: float, size_wh: tuple[int, int]) -> Iterator[VideoWriter]:
    """Make an MP4 file. A failure to write is an `OSError`."""
    container = av.open(str(path.absolute()), "w", "mp4")  # A relative `a:b` would be a URL.
    try:
        yield VideoWriter(container, fps, size_wh)
    except BaseException:
        with suppress(av.FFmpegError):
            container.close()
        raise
    container.close()
