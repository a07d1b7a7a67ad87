"""What an operator may ask of the node, and tell it."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from std_srvs.srv import Trigger

from vfss_ros.decoding import message_to_rgb, stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.ros.images import array_to_image
from vfss_ros.ros.loaded import Loaded
from vfss_ros.ros.messages import class_to_message
from vfss_ros.ros.regions import regions_to_message
from vfss_ros.ros.services import Answer, Services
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

if TYPE_CHECKING:
    from vfss_ros.ros.node import SegmentNode


class Questions:
    """The node's services. They exist in every state, and say so when it is the wrong one."""

    def __init__(self, node: "SegmentNode", services: Services) -> None:
        self._node = node
        add = services.add
        add(Locate, "locate", self._locate, max_waiting=256)
        add(Segment, "segment", self._segment, max_waiting=16)  # Each holds an image.
        add(EditNames, "pin", partial(self._edit, "pins"))
        add(EditNames, "block", partial(self._edit, "blocks"))
        add(Trigger, "reset", self._reset)
        add(VocabularyFile, "save_vocabulary", self._save)
        add(VocabularyFile, "load_vocabulary", self._load)

    @property
    def _loaded(self) -> Loaded:
        if (loaded := self._node.loaded) is None:
            raise VfssError("the node is not configured")
        return loaded

    def _locate(self, request: Locate.Request) -> Answer:
        if (dispatcher := self._node.dispatcher) is None:
            raise VfssError("the node is not active")
        channel = dispatcher.channel(request.camera)
        frame = channel.newest()
        points = channel.points_for(frame)
        result = self._loaded.stream.locate(request.phrase, frame.image, frame.stamp, channel.name)
        regions, message = describe_location(result, points)
        if not (regions or result.meaning.understood):
            raise VfssError(message)
        return {
            "message": message,
            "found": bool(regions),
            "header": frame.header,
            "regions": regions_to_message(regions, frame.header).regions,
        }

    def _segment(self, request: Segment.Request) -> Answer:
        loaded = self._loaded
        sent = request.compressed if request.compressed.data else request.image
        result = loaded.stream.segment(message_to_rgb(sent), stamp_to_seconds(sent.header.stamp))
        loaded.announce()
        return {
            "mask": array_to_image(result.mask, "mono16", sent.header),
            "confidence": array_to_image(result.confidence, "mono8", sent.header),
            "classes": [class_to_message(known) for known in result.classes],
        }

    def _edit(self, edited: str, request: EditNames.Request) -> Answer:
        """Change the list `edited`. A name that joins it leaves the other one."""
        edit = NodeSettings(**{edited: request.names}).corrections
        now = self._node.settings.corrections
        self._node.set_corrections(now.minus(edit) if request.remove else now.plus(edit))
        return {"names": list(getattr(self._node.settings, edited))}

    def _reset(self, _: Trigger.Request) -> Answer:
        loaded = self._loaded
        self._node.set_corrections(Corrections())
        loaded.stream.reset()
        if self._node.dispatcher:
            self._node.dispatcher.reset()
        loaded.announce()
        return {"message": "pins, blocks and what was seen are forgotten; ids keep their meanings"}

    def _save(self, request: VocabularyFile.Request) -> Answer:
        vocabulary = self._loaded.stream.save(path := self._path(request))
        change_corrections(path, load_corrections(path), load_corrections(self._loaded.file))
        return {"message": f"saved {len(vocabulary.classes)} names to {path}"}

    def _load(self, request: VocabularyFile.Request) -> Answer:
        loaded, vocabulary = self._loaded, load_vocabulary(path := self._path(request))
        if not loaded.stream.vocabulary.classes and not loaded.settings.vocabulary_file:
            set_aside_if_different(loaded.file, vocabulary)
        try:
            loaded.stream.adopt(vocabulary)
        except VfssError as error:
            raise VfssError(f"{path}: {error}, or set vocabulary_file") from None
        loaded.announce()
        self._node.set_corrections(loaded.settings.corrections.plus(load_corrections(path)))
        return {"message": f"loaded {len(vocabulary.classes)} names from {path}"}

    def _path(self, request: VocabularyFile.Request) -> Path:
        return Path(request.path).expanduser().absolute() if request.path else self._loaded.file
