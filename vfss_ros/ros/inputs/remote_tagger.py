"""A tagger that is another node, perhaps on another machine."""

import threading
import time
from contextlib import suppress

import cv2
import numpy as np
from rclpy.clock import Clock
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from vfss_ros.errors import VfssError
from vfss_ros.msg import Tags
from vfss_ros.ros import qos
from vfss_ros.ros.conversions.images import rgb_to_jpeg
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag
from vfss_ros.vocabulary.spelling import clean_name

KEYFRAMES, TAGS = "keyframe/compressed", "tags"
HEARTBEAT = 1.0
"""Seconds between the tagger's messages."""
SILENCE = 4.0
"""Seconds without one, after which the link counts as down."""
LONGEST_ANSWER = 600.0
LONGEST_SIDE, JPEG_QUALITY = 672, 85
MAX_TAGS = 256


class RemoteTagger:
    """Sends one keyframe at a time, so that a slow link or tagger never builds a queue."""

    slow = True

    def __init__(self, node: Node) -> None:
        self._node = node
        self._changed, self._asking = threading.Condition(), threading.Lock()
        self._latest, self._heard, self._open = Tags(), -np.inf, True
        self._publisher = node.create_publisher(CompressedImage, f"~/{KEYFRAMES}", qos.RELIABLE)
        self._subscription = node.create_subscription(Tags, f"~/{TAGS}", self._hear, qos.RELIABLE)

    def tag(self, view: View) -> list[Tag]:
        """Ask the other node, and wait for as long as it is heard to be at work."""
        scale = min(1.0, LONGEST_SIDE / max(view.size_wh))
        size = [max(1, round(side * scale)) for side in view.size_wh]
        small = np.asarray(cv2.resize(view.image, size, interpolation=cv2.INTER_AREA), np.uint8)
        with self._changed:
            if not self._changed.wait_for(lambda: self._is_up() or not self._open, SILENCE):
                raise self._link_down()
        with self._asking:  # The other node keeps only the newest keyframe, and its last answer.
            header = Header(stamp=Clock().now().to_msg())  # Simulated time may stand still.
            self._publisher.publish(rgb_to_jpeg(small, header, quality=JPEG_QUALITY))
            answer = self._await_answer(header)
        if answer.error:
            raise VfssError(f"the remote tagger failed: {answer.error[:500]}")
        return message_to_tags(answer)

    def stop_waiting(self) -> None:
        """End a wait for an answer."""
        with self._changed:
            self._open = False
            self._changed.notify_all()

    def close(self) -> None:
        """Withdraw the topics."""
        self._node.destroy_publisher(self._publisher)
        self._node.destroy_subscription(self._subscription)

    def _await_answer(self, header: Header) -> Tags:
        sent = time.monotonic()
        with self._changed:
            while self._latest.header != header:
                if not (self._open and self._is_up()):
                    raise self._link_down()
                waited = self._heard - sent
                if waited > (LONGEST_ANSWER if self._latest.thinking else SILENCE):
                    raise VfssError(
                        f"the remote tagger left a keyframe unanswered for {waited:.0f} s"
                    )
                self._changed.wait(HEARTBEAT)
            return self._latest

    def _hear(self, message: Tags) -> None:
        with self._changed:
            self._latest, self._heard = message, time.monotonic()
            self._changed.notify_all()

    def _is_up(self) -> bool:
        return time.monotonic() - self._heard < SILENCE

    def _link_down(self) -> VfssError:
        topic = self._node.resolve_topic_name(f"~/{TAGS}")
        return VfssError(f"the link to the remote tagger is down, with nothing heard on {topic}")


def message_to_tags(message: Tags) -> list[Tag]:
    """Return the tags that are names. Any program may have sent them."""
    tags: dict[str, Tag] = {}
    for sent in message.tags[:MAX_TAGS]:
        with suppress(VfssError):
            name, score = clean_name(sent.name), float(np.nan_to_num(sent.score).clip(0, 1))
            fine_name = sent.fine_name.strip() and clean_name(sent.fine_name)
            tags.setdefault(name, Tag(name, score, fine_name))
    return list(tags.values())
