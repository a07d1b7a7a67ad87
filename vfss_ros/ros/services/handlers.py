"""What each service does."""

from functools import partial
from pathlib import Path
from typing import Protocol

from std_srvs.srv import Trigger

from vfss_ros.decoding import message_to_rgb, stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.ros.conversions.classes import class_to_message
from vfss_ros.ros.conversions.images import array_to_image
from vfss_ros.ros.conversions.regions import regions_to_message
from vfss_ros.ros.dispatcher import Dispatcher
from vfss_ros.ros.resources import NodeResources
from vfss_ros.ros.services.server import Answer
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.ros.vocabulary_file import set_aside_if_different
from vfss_ros.spatial.locations import describe_location
from vfss_ros.srv import EditNames, Locate, Segment, VocabularyFile
from vfss_ros.vocabulary.store import (
    Corrections,
    change_corrections,
    load_corrections,
    load_vocabulary,
)


class ServedNode(Protocol):
    """What the services need of the node."""

    settings: NodeSettings
    resources: NodeResources | None
    dispatcher: Dispatcher | None

    def set_corrections(self, corrections: Corrections) -> None:
        """Set the parameters `pins` and `blocks`."""


class ServiceHandlers:
    """The services exist in every state of the node, and say so when it is the wrong one."""

    def __init__(self, node: ServedNode) -> None:
        self._node = node
        self.pin, self.block = partial(self._edit, "pins"), partial(self._edit, "blocks")

    @property
    def _resources(self) -> NodeResources:
        if (resources := self._node.resources) is None:
            raise VfssError("the node is not configured")
        return resources

    def locate(self, request: Locate.Request) -> Answer:
        """Find a phrase in the newest frame."""
        if (dispatcher := self._node.dispatcher) is None:
            raise VfssError("the node is not active")
        camera = dispatcher.camera(request.camera)
        frame = camera.newest()
        points = camera.points_for(frame)
        result = self._resources.stream.locate(
            request.phrase, frame.image, frame.stamp, camera.name
        )
        regions, message = describe_location(result, points)
        if not (regions or result.meaning.understood):
            raise VfssError(message)
        return {
            "message": message,
            "found": bool(regions),
            "header": frame.header,
            "regions": regions_to_message(regions, frame.header).regions,
        }

    def segment(self, request: Segment.Request) -> Answer:
        """Label the image in the request."""
        resources = self._resources
        sent = request.compressed if request.compressed.data else request.image
        result = resources.stream.segment(message_to_rgb(sent), stamp_to_seconds(sent.header.stamp))
        resources.publish_classes()
        return {
            "mask": array_to_image(result.mask, "mono16", sent.header),
            "confidence": array_to_image(result.confidence, "mono8", sent.header),
            "classes": [class_to_message(known) for known in result.classes],
        }

    def reset(self, _: Trigger.Request) -> Answer:
        """Forget the corrections, and all that was seen."""
        resources = self._resources
        self._node.set_corrections(Corrections())
        resources.stream.reset()
        if self._node.dispatcher:
            self._node.dispatcher.reset()
        resources.publish_classes()
        return {"message": "pins, blocks and what was seen are forgotten; ids keep their meanings"}

    def save_vocabulary(self, request: VocabularyFile.Request) -> Answer:
        """Write the ids and the corrections."""
        vocabulary = self._resources.stream.save(path := self._path(request))
        change_corrections(path, load_corrections(path), load_corrections(self._resources.file))
        return {"message": f"saved {len(vocabulary.classes)} names to {path}"}

    def load_vocabulary(self, request: VocabularyFile.Request) -> Answer:
        """Take over the ids and the corrections of a file."""
        resources, vocabulary = self._resources, load_vocabulary(path := self._path(request))
        if not resources.stream.vocabulary.classes and not resources.settings.vocabulary_file:
            set_aside_if_different(resources.file, vocabulary)
        try:
            resources.stream.adopt(vocabulary)
        except VfssError as error:
            raise VfssError(f"{path}: {error}, or set vocabulary_file") from None
        resources.publish_classes()
        self._node.set_corrections(resources.settings.corrections.plus(load_corrections(path)))
        return {"message": f"loaded {len(vocabulary.classes)} names from {path}"}

    def _edit(self, edited: str, request: EditNames.Request) -> Answer:
        """Change the list `edited`. A name that joins it leaves the other one."""
        edit = NodeSettings(**{edited: request.names}).corrections
        now = self._node.settings.corrections
        self._node.set_corrections(now.minus(edit) if request.remove else now.plus(edit))
        return {"names": list(getattr(self._node.settings, edited))}

    def _path(self, request: VocabularyFile.Request) -> Path:
        return Path(request.path).expanduser().absolute() if request.path else self._resources.file
