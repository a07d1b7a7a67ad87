"""One camera's way through the node: subscription, newest frame, stream, outputs."""

import time
from functools import partial

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from vfss_ros.errors import VfssError
from vfss_ros.pipeline import Stream
from vfss_ros.ros.camera import Camera
from vfss_ros.ros.diagnostics import Health
from vfss_ros.ros.faults import Faults, explain
from vfss_ros.ros.images import message_to_rgb
from vfss_ros.ros.messages import stamp_to_seconds
from vfss_ros.ros.meters import Meter, Throttle
from vfss_ros.ros.outputs import OVERLAYS, TOPICS, Outputs
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.streaming.worker import Worker

FOLLOW_PERIOD = 0.2  # seconds between looks at who publishes and who subscribes


class Channel:
    """Feeds `stream` from the `image` topic until closed, whenever an output has a subscriber.

    The executor only hands frames over. One thread segments them and another draws overlays, so
    neither a slow model nor a viewer holds anything else up.
    """

    def __init__(
        self, node: Node, stream: Stream, outputs: Outputs, settings: NodeSettings
    ) -> None:
        self.settings = settings
        self._node = node
        self._stream = stream
        self._outputs = outputs

        log = node.get_logger()
        self._bad_frames = Faults("bad frame", log.error)
        self._failures = Faults("segmentation failed", log.error)
        self._tagger_failures = Faults("tagging failed, so the old names stay", log.error)
        self._earlier_tagger_failures = stream.status.keyframe_errors
        self._masks = Meter()
        self._age = 0.0

        self._throttle = Throttle()
        self._segmenter = Worker("segmenter", self._report)
        self._painter = Worker("painter", self._report)
        self._camera = Camera(node, "image", self._offer)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(FOLLOW_PERIOD, self._follow, clock=steady)

    def close(self) -> None:
        """Stop. Nothing is published once this returns."""
        self._node.destroy_timer(self._timer)
        self._camera.close()
        self._segmenter.close()
        self._painter.close()

    def check(self) -> Health:
        """Log new problems, and sum up how things are."""
        status, camera = self._stream.status, self._camera
        counted = self._earlier_tagger_failures + self._tagger_failures.total
        if status.keyframe_errors > counted:
            self._tagger_failures.report(status.last_error, status.keyframe_errors - counted)
        if missing_frames := camera.problem():
            self._node.get_logger().warning(missing_frames, throttle_duration_sec=30)
        return Health(
            state="segmenting" if self._outputs.wanted(*TOPICS) else "idle: no subscriber",
            errors=(self._failures.problem(),),
            warnings=(missing_frames, self._bad_frames.problem(), self._tagger_failures.problem()),
            values={
                "profile": status.profile,
                "device": status.device,
                "topic": camera.source.topic if camera.source else camera.topic,
                "frame_rate": round(camera.received.rate, 1),
                "mask_rate": round(self._masks.rate, 1),
                "mask_age_ms": round(1000 * self._age),
                "frames": camera.received.total,
                "lost_frames": camera.lost.total,
                "bad_frames": self._bad_frames.total,
                "failures": self._failures.total,
                "keyframes": status.keyframes,
                "keyframe_errors": status.keyframe_errors,
                "names": len(self._outputs.vocabulary.classes),
                "active_names": len(self._outputs.vocabulary.active),
            }
            | {f"{stage}_ms": round(1000 * s, 1) for stage, s in status.stage_seconds.items()},
        )

    def _follow(self) -> None:
        self._camera.follow(wanted=self._outputs.wanted(*TOPICS))

    def _offer(self, frame: Image | CompressedImage) -> None:
        if self._throttle.admits(time.monotonic(), self.settings.max_rate):
            self._segmenter.offer(partial(self._segment, frame))

    def _segment(self, frame: Image | CompressedImage) -> None:
        image, header = message_to_rgb(frame), frame.header
        stamp = stamp_to_seconds(header.stamp) or self._now()  # Some cameras leave it at 0.
        result = self._stream.process(image, stamp)
        if result is None:
            return
        self._outputs.publish_labels(result, header, self.settings.min_confidence)
        self._masks.add()
        self._age = self._now() - stamp
        if self._outputs.wanted(*OVERLAYS):
            quality = self.settings.jpeg_quality
            paint = partial(self._outputs.publish_overlay, image, result, header, quality)
            self._painter.offer(paint)

    def _report(self, error: Exception) -> None:
        faults = self._bad_frames if isinstance(error, VfssError) else self._failures
        faults.report(explain(error))

    def _now(self) -> float:
        return stamp_to_seconds(self._node.get_clock().now().to_msg())
