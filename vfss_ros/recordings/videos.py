"""The frames of whatever FFmpeg decodes, each with its own time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import check_size
from vfss_ros.recordings.timeline import Timeline
from vfss_ros.recordings.truncation import is_truncated
from vfss_ros.video.packets import VideoDecoder

_PLAYLISTS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "vobsub"}
_TEXT_AND_ICONS = {"adf", "bin", "ico", "idf", "tty", "xbin", "svg_pipe"}
_FORMATS = ",".join(av.formats_available - _PLAYLISTS - _TEXT_AND_ICONS)
# Older PyAV refuses a file whose title is not UTF-8.
_LENIENT: dict[str, Any] = (
    {"metadata_errors": "replace"} if hasattr(av.container.Container, "metadata_errors") else {}
)


class Video:
    """An open video. `frames` come upright, with their seconds. `length` is the header's, or 0."""

    def __init__(self, container: Any, stream: Any, *, truncated: bool) -> None:
        self._container, self._stream, self._truncated = container, stream, truncated
        self._decoder, self._read, self._lost = VideoDecoder(stream.codec_context), 0, 0
        rates = stream.guessed_rate, stream.average_rate
        self.fps = next((float(rate) for rate in rates if rate and rate < 1000), 25.0)
        self.length: int = stream.frames
        self.frames = self._frames()

    @property
    def loss(self) -> str:
        """What was missing, once all frames are read, or ""."""
        if self._truncated:
            promised = f" of about {self.length}" if self.length > self._read else ""
            return f"breaks off after {self._read}{promised} frames"
        total = self._read + self._lost
        return f"left out {self._lost} of {total} frames, which are damaged" if self._lost else ""

    def _frames(self) -> Iterator[tuple[NDArray[np.uint8], float]]:
        timeline, unit = Timeline(1 / self.fps), float(self._stream.time_base)
        has_pts = self._container.format.name not in ("avi", "asf")
        has_begun = False  # A recording may begin between key frames, and be whole.
        for packet in self._packets():
            has_begun |= self._decoder.started or bool(packet and packet.is_keyframe)
            try:
                frames = self._decoder.decode(packet)
            except av.FFmpegError:
                self._lost += has_begun
                continue
            for frame in frames:
                rgb = np.rot90(self._decoder.to_rgb(frame), round(frame.rotation / 90))
                tick = frame.pts if has_pts else frame.dts
                self._read += 1
                yield np.ascontiguousarray(rgb), timeline.advance(tick and tick * unit)

    def _packets(self) -> Iterator[Any]:
        last = None
        try:
            for packet in self._container.demux(self._stream):
                if packet.size:  # An empty one would end the stream.
                    yield (last := packet)
        except av.FFmpegError:
            self._truncated = True
        except IndexError:  # PyAV raises it at the end, if a stream has turned up on the way.
            pass
        self._truncated |= bool(last and last.is_corrupt)
        yield None


@contextmanager
def read_video(path: Path) -> Iterator[Video]:
    """Open a video, of a size within the limit."""
    with ExitStack() as stack:
        file, container, stream = _open(path, stack)
        check_size(stream.codec_context.width, stream.codec_context.height)
        yield Video(container, stream, truncated=is_truncated(file, container.format.name))


def is_video(path: Path) -> bool:
    """Tell by its content whether `path` holds moving pictures."""
    with suppress(VfssError, av.FFmpegError), ExitStack() as stack:
        _, container, stream = _open(path, stack)
        if not container.format.name.endswith("_pipe"):
            return bool(stream.codec_context.width)
        # Motion JPEG is one image after another. So is a photo with its preview, but at two sizes.
        sizes = [(frame.width, frame.height) for frame in islice(container.decode(stream), 2)]
        return len(sizes) == 2 and sizes[0] == sizes[1]
    return False


def _open(path: Path, stack: ExitStack) -> tuple[Any, Any, Any]:
    """FFmpeg gets one descriptor and no other protocol, so no file can lead it to another."""
    try:
        file = stack.enter_context(path.open("rb"))
        options = {"fd": str(file.fileno()), "protocol_whitelist": "fd"}
        options["format_whitelist"] = _FORMATS
        container = stack.enter_context(av.open("fd:", "r", container_options=options, **_LENIENT))
    except av.FFmpegError:
        raise VfssError(f"{path}: not a video, or one whose header or index is missing") from None
    except OSError as error:
        raise VfssError(f"{path}: {error.strerror}") from None
    stream = container.streams.best("video")
    if not stream or stream.disposition & av.stream.Disposition.attached_pic:
        raise VfssError(f"{path}: not a video: it has no moving pictures")
    if not stream.codec_context:
        raise VfssError(f"{path}: FFmpeg has no decoder for this video")
    return file, container, stream
