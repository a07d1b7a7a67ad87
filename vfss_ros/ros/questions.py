"""What an operator may ask of the node, and tell it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from vfss_ros.decoding import message_to_rgb, stamp_to_seconds
from vfss_ros.errors import VfssError
from vfss_ros.ros.images import array_to_image
from vfss_ros.ros.loaded import Loaded
from vfss_ros.ros.messages import class_to_message
from vfss_ros.ros.regions import regions_to_message
from vfss_ros.ros.services import Answer, Services
from vfss_ros.ros.settings import to_parameter_value
from vfss_ros.settings import Settings
from vfss_ros.spatial.regions import find_regions
from vfss_ros.srv import EditNames, Locate, Segment, VocabularyFile
from vfss_ros.vocabulary.store import load_vocabulary, save_vocabulary

if TYPE_CHECKING:
    from vfss_ros.ros.node import SegmentNode


class Questions:
    """The node's services. They exist in every state, and say so when it is the wrong one."""

    def __init__(self, node: "SegmentNode", services: Services) -> None:
        self._node = node
        add = services.add
        add(Locate, "locate", self._locate, slow=True)
        add(Segment, "segment", self._segment, slow=True)
        add(EditNames, "pin", partial(self._edit, "pins", "blocks"), slow=False)
        add(EditNames, "block", partial(self._edit, "blocks", "pins"), slow=False)
        add(Trigger, "reset", self._reset, slow=False)
        add(VocabularyFile, "save_vocabulary", self._save, slow=False)
        add(VocabularyFile, "load_vocabulary", self._load, slow=False)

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
        regions = [replace(region, id=0) for region in find_regions(result, points)]
        return {
            "message": f"in view, in {len(regions)} region(s)" if regions else "not in view",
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

    def _edit(self, edited: str, opposite: str, request: EditNames.Request) -> Answer:
        """Change the list `edited`. A name that joins it leaves the `opposite` one."""
        names = getattr(Settings(**{edited: request.names}), edited)
        settings = self._node.settings
        shortened = edited if request.remove else opposite
        lists = {edited: (*getattr(settings, edited), *names)}
        lists[shortened] = tuple(name for name in getattr(settings, shortened) if name not in names)
        self._set(**{name: tuple(dict.fromkeys(values)) for name, values in lists.items()})
        return {"names": list(getattr(self._node.settings, edited))}

    def _reset(self, _: Trigger.Request) -> Answer:
        loaded = self._loaded
        self._set(pins=(), blocks=())
        loaded.stream.reset()
        if self._node.dispatcher:
            self._node.dispatcher.reset()
        loaded.announce()
        return {"message": "pins, blocks and what was seen are forgotten; ids keep their meanings"}

    def _save(self, request: VocabularyFile.Request) -> Answer:
        vocabulary, path = self._loaded.stream.vocabulary, self._path(request)
        save_vocabulary(vocabulary, path)
        return {"message": f"saved {len(vocabulary.classes)} names to {path}"}

    def _load(self, request: VocabularyFile.Request) -> Answer:
        vocabulary = load_vocabulary(path := self._path(request))
        try:
            self._loaded.stream.adopt(vocabulary)
        except VfssError as error:
            raise VfssError(f"{path}: {error}, or set vocabulary_file") from None
        self._loaded.announce()
        return {"message": f"loaded {len(vocabulary.classes)} names from {path}"}

    def _path(self, request: VocabularyFile.Request) -> Path:
        path = Path(request.path).expanduser() if request.path else self._loaded.file
        if path is None:
            raise VfssError("give a path, or set vocabulary_file")
        return path.absolute()

    def _set(self, **lists: tuple[str, ...]) -> None:
        changes = [Parameter(name, value=to_parameter_value(lists[name])) for name in lists]
        if not (result := self._node.set_parameters_atomically(changes)).successful:
            raise VfssError(result.reason)
