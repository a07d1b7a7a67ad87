"""The node that finds names for a segmenting node elsewhere."""

from functools import partial

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage

from vfss_ros.decoding import message_to_rgb
from vfss_ros.engines.devices import confine
from vfss_ros.errors import explain
from vfss_ros.msg import Tag, Tags
from vfss_ros.pipeline import Pipeline
from vfss_ros.ros import qos
from vfss_ros.ros.inputs.remote_tagger import HEARTBEAT, KEYFRAMES, TAGS
from vfss_ros.ros.meters import STEADY, FailureCounter
from vfss_ros.ros.parameters import declare_settings
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.streaming.worker import Worker


class TaggerNode(Node):
    """Answers the keyframes of the node `vfss` in its namespace. It reads the same parameters."""

    def __init__(self) -> None:
        super().__init__("vfss_tagger")
        self._settings = declare_settings(self)
        self.add_on_set_parameters_callback(_refuse_settings)
        self._failures = FailureCounter("tagging failed", self)
        self._worker = Worker("tagger", lambda error: self._failures.report(explain(error)))
        self._answer = Tags()

    def start(self) -> None:
        """Load the tagger, and begin to answer."""
        confine(self._settings.cores)
        # Keyframes come the right way up.
        self._pipeline = Pipeline(self._settings.model_copy(update={"rotation": "0"}))
        self._pipeline.tag(np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8))
        self._publisher = self.create_publisher(Tags, f"vfss/{TAGS}", qos.RELIABLE)
        self.create_subscription(CompressedImage, f"vfss/{KEYFRAMES}", self._offer, qos.RELIABLE)
        self.create_timer(HEARTBEAT, self._publish, clock=STEADY)
        self.get_logger().info(f"tagging with {self._settings.chosen_tagger}")

    def stop(self) -> None:
        """Finish the keyframe in hand."""
        self._worker.close()

    def _offer(self, keyframe: CompressedImage) -> None:
        self._worker.offer(partial(self._tag, keyframe))

    def _tag(self, keyframe: CompressedImage) -> None:
        self._answer.thinking = True
        answer = Tags(header=keyframe.header)
        try:
            found = self._pipeline.tag(message_to_rgb(keyframe))
            answer.tags = [Tag(name=t.name, fine_name=t.fine_name, score=t.score) for t in found]
        except Exception as error:
            answer.error = explain(error)
            raise
        finally:
            self._answer = answer
            self._publish()

    def _publish(self) -> None:
        self._publisher.publish(self._answer)


def _refuse_settings(parameters: list[Parameter]) -> SetParametersResult:
    ours = [each.name for each in parameters if each.name in NodeSettings.model_fields]
    reason = f"{ours[0]} is fixed while the tagger runs" if ours else ""
    return SetParametersResult(successful=not ours, reason=reason)
