"""The pictures of one camera topic, whose messages may be images or packets of video."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from vfss_ros.decoding import Message, message_to_rgb
from vfss_ros.errors import VfssError
from vfss_ros.images.contrast import Contrast
from vfss_ros.video.packets import VideoDecoder

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
VIDEO_TYPES = {
    "ffmpeg": "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove": "foxglove_msgs/msg/CompressedVideo",
}
"""By the name of their transport."""
_CODECS = {  # A message may name the codec or the encoder: "h264", "libx264", "hevc_nvenc".
    "h264": r"[hx]\.?264|avc",
    "hevc": r"[hx]\.?265|hevc",
    "vp9": "vp9",
    "vp8": "vp8|vpx",
    "libdav1d": "av1",
}
_JPEG_OR_PNG = (b"\xff\xd8\xff\xdb", b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1", b"\x89PNG")
_H264_SLICE = re.compile(b"\0\0\1[\x01\x21\x41\x61\x25\x45\x65]")
_MAX_DELAY = 64  # packets, after which a frame can no longer come


class LazyImage(NamedTuple):
    """A frame, the message that it came in, and when. Only `to_rgb` spends time on its pixels."""

    message: Message
    time: int
    to_rgb: Callable[[], NDArray[np.uint8]]


def codec_of(message: Message) -> str:
    """Return FFmpeg's decoder for a packet of video, or "" for an image."""
    if hasattr(message, "step") or bytes(message.data[:4]) in _JPEG_OR_PNG:
        return ""
    label = _label(message).lower()
    return next((codec for codec, names in _CODECS.items() if re.search(names, label)), "")


def _label(message: Message) -> str:
    return str(message.format if hasattr(message, "format") else message.encoding)


class TopicDecoder:
    """Takes every packet of a topic in order. Images may be left out."""

    def __init__(self) -> None:
        self._contrast, self._codec, self._count = Contrast(), "", 0
        self._video: VideoDecoder | None = None
        self._pending: dict[int | None, tuple[Message, int]] = {}

    @property
    def awaits_key_frame(self) -> bool:
        """Whether packets have come, but no frame yet."""
        return bool(self._video and not self._video.started)

    def decode(self, message: Message, time: int = 0) -> list[LazyImage]:
        """Return the pictures that `message` completes, which may be those of earlier ones."""
        if not (codec := codec_of(message)):
            if hasattr(message, "pts"):
                raise VfssError(f"unknown codec {_label(message)!r}; use H.264, H.265, VP9 or AV1")
            return [LazyImage(message, time, partial(message_to_rgb, message, self._contrast))]
        if not self._video or codec != self._codec:
            self._codec, self._video = codec, VideoDecoder(av.CodecContext.create(codec, "r"))
        if not (data := bytes(message.data)):  # It would end the stream.
            raise VfssError(f"a packet of {_label(message)} is empty")
        packet = av.Packet(len(data))  # Unlike a view of `data`, it has the padding FFmpeg needs.
        packet.update(data)
        packet.pts = self._count = self._count + 1
        self._pending[self._count] = message, time
        self._pending.pop(self._count - _MAX_DELAY, None)
        try:
            return self._pictures(self._video, packet)
        except av.FFmpegError as error:
            only_parameters = data.startswith(b"\0\0") and not _H264_SLICE.search(data)
            if self.awaits_key_frame or (codec == "h264" and only_parameters):
                return []
            raise VfssError(f"a packet of {_label(message)} is damaged") from error

    def flush(self) -> list[LazyImage]:
        """Return the pictures that are held back, once the topic has ended."""
        return self._pictures(self._video, None) if self._video else []

    def _pictures(self, video: VideoDecoder, packet: object) -> list[LazyImage]:
        return [
            LazyImage(*self._pending.pop(frame.pts), partial(video.to_rgb, frame))
            for frame in video.decode(packet)
            if frame.pts in self._pending
        ]
