"""A camera's messages as images. Video is decoded on a thread of its own, packet by packet."""

from collections import deque
from collections.abc import Callable

from std_msgs.msg import Header

from vfss_ros.decoding import Message
from vfss_ros.errors import VfssError, explain
from vfss_ros.streaming.worker import Worker
from vfss_ros.video.topic import LazyImage, TopicDecoder, codec_of

BACKLOG = 120  # packets, beyond which the decoder has fallen behind for good


class BackgroundDecoder:
    """Calls `on_image` for each image, and `on_fault` for each message that is bad."""

    def __init__(
        self, on_image: Callable[[LazyImage], None], on_fault: Callable[[str], None]
    ) -> None:
        self._on_image, self._on_fault = on_image, on_fault
        self._decoder = TopicDecoder()
        self._packets: deque[tuple[TopicDecoder, Message]] = deque()
        self._worker = Worker("decoder", lambda error: on_fault(explain(error)))

    @property
    def awaits_key_frame(self) -> bool:
        """Whether video comes in, but cannot be decoded yet."""
        return self._decoder.awaits_key_frame

    def add(self, message: Message) -> None:
        """Take the next message. This never blocks."""
        if not codec_of(message):
            self._decode(self._decoder, message)
            return
        if len(self._packets) >= BACKLOG:
            self._on_fault("video comes faster than it can be decoded; lower its size or rate")
            self.restart()
        self._packets.append((self._decoder, message))
        self._worker.offer(self._drain)

    def restart(self) -> None:
        """Wait for a key frame, since packets were missed."""
        self._decoder, self._packets = TopicDecoder(), deque()

    def close(self) -> None:
        """Stop the thread."""
        self.restart()
        self._worker.close()

    def _drain(self) -> None:
        while packets := self._packets:
            self._decode(*packets.popleft())

    def _decode(self, decoder: TopicDecoder, message: Message) -> None:
        try:
            for image in decoder.decode(message):
                self._on_image(image)
        except VfssError as error:
            self._on_fault(str(error))


def header_of(message: Message) -> Header:
    """Return the header of `message`. Foxglove's has the fields, but no header."""
    if hasattr(message, "header"):
        return message.header
    return Header(stamp=message.timestamp, frame_id=message.frame_id)
