"""All that lasts from configure to cleanup: the models, the ids and the topics."""

from contextlib import ExitStack, closing
from typing import cast

from rclpy.node import Node
from std_msgs.msg import Header

from vfss_ros.engines.devices import confine
from vfss_ros.errors import VfssError
from vfss_ros.pipeline import Pipeline
from vfss_ros.ros.inputs.remote_tagger import RemoteTagger
from vfss_ros.ros.outputs.camera import CameraOutputs
from vfss_ros.ros.outputs.classes import ClassOutputs
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.ros.vocabulary_file import vocabulary_path
from vfss_ros.spatial.groups import ROUGH, Grouping
from vfss_ros.vocabulary.store import load_vocabulary


class NodeResources:
    """A live stream, with the outputs of each of its cameras. One camera alone is called ""."""

    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._node = node
        self.file = vocabulary_path(node, settings)
        is_given = settings.vocabulary_file and self.file.exists()
        saved = load_vocabulary(self.file) if is_given else None
        confine(settings.cores)
        cameras = settings.cameras or ("",)
        pipeline = Pipeline(settings)
        self.grouping = Grouping(pipeline.space, settings.groups_file)
        with ExitStack() as stack:
            remote = RemoteTagger(node) if settings.remote_tagger else None
            if remote:
                stack.callback(remote.close)
            self.stream = stack.enter_context(
                pipeline.stream(
                    live=True, cameras=cameras, tagger=remote, vocabulary_file=self.file
                )
            )
            if remote:
                stack.callback(remote.stop_waiting)  # Or the stream would wait for its answer.
            self.apply(settings)
            self.classes = stack.enter_context(closing(ClassOutputs(node)))
            self.outputs = {
                camera: stack.enter_context(closing(CameraOutputs(node, camera, self.grouping)))
                for camera in cameras
            }
            if saved:
                self.stream.adopt(saved)
                self.publish_classes()
            self.close = stack.pop_all().close

    @property
    def settings(self) -> NodeSettings:
        """Those in force, which the stream holds."""
        return cast(NodeSettings, self.stream.settings)

    def check(self, settings: NodeSettings) -> None:
        """Refuse parameters that name a group which there is not."""
        named = {
            "obstacle_groups": set(settings.obstacle_groups),
            "group_costs": settings.costs_by_group.keys() - {ROUGH},  # A groups file may drop it.
        }
        for parameter, groups in named.items():
            if unknown := groups - set(self.grouping.names):
                known = ", ".join(self.grouping.names)
                raise VfssError(f"{parameter}: {min(unknown)!r} is none of {known}")

    def apply(self, settings: NodeSettings) -> None:
        """Take new values of the live parameters, or refuse them all."""
        self.check(settings)
        self.stream.settings = settings

    def publish_classes(self) -> None:
        """Publish a change of the vocabulary that no frame brought."""
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self.classes.publish(self.stream.vocabulary, header, self.settings.min_confidence)
