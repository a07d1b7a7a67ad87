"""Vocabularies as messages."""

from builtin_interfaces.msg import Time
from std_msgs.msg import ColorRGBA, Header
from vision_msgs.msg import LabelInfo, VisionClass

from vfss_ros.decoding import split_seconds
from vfss_ros.msg import DiscoveredClass, DiscoveredClasses
from vfss_ros.vocabulary.registry import NamedClass, Vocabulary


def seconds_to_stamp(seconds: float) -> Time:
    """Return `seconds` to within a microsecond."""
    sec, nanosec = split_seconds(seconds)
    return Time(sec=sec, nanosec=nanosec)


class ClassConverter:
    """A vocabulary as messages. Only the names that have changed are converted again."""

    def __init__(self) -> None:
        self._known: tuple[NamedClass, ...] = ()
        self._classes: list[DiscoveredClass] = []
        self._labels: list[VisionClass] = []

    def update(
        self, vocabulary: Vocabulary, header: Header, threshold: float
    ) -> tuple[DiscoveredClasses, LabelInfo]:
        """Return a later revision: all that is known about every id, and the standard message."""
        for index, (before, known) in enumerate(zip(self._known, vocabulary.classes, strict=False)):
            if known is not before:
                self._classes[index] = class_to_message(known)
        for known in vocabulary.classes[len(self._known) :]:
            self._classes.append(class_to_message(known))
            self._labels.append(VisionClass(class_id=known.id, class_name=known.name))
        self._known = vocabulary.classes
        return (
            DiscoveredClasses(
                header=header, revision=vocabulary.revision, classes=[*self._classes]
            ),
            LabelInfo(header=header, class_map=[*self._labels], threshold=threshold),
        )


def class_to_message(known: NamedClass) -> DiscoveredClass:
    """Return all that is known about one id."""
    red, green, blue = (level / 255 for level in known.colour)
    return DiscoveredClass(
        id=known.id,
        name=known.name,
        fine_name=known.fine_name,
        score=float(known.score),
        active=known.active,
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
        first_seen=seconds_to_stamp(known.first_seen),
        last_seen=seconds_to_stamp(known.last_seen),
    )
