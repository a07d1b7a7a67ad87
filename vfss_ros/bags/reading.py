"""The images of a bag."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mcap.reader import make_reader
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from vfss_ros.errors import VfssError

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
BAG_SUFFIXES = {".bag", ".mcap", ".db3", ".zstd"}

Storage = Literal["ros1", "mcap", "sqlite3"]
Topics = Mapping[str, tuple[str, int]]
"""The type and the number of messages of each topic."""
Records = Iterator[tuple[int, bytes]]


@dataclass(frozen=True)
class Bag:
    """One image topic of an open bag. `messages` come with the nanosecond of their recording."""

    storage: Storage
    topic: str
    length: int
    seconds: float
    messages: Iterator[tuple[int, Any]]


def is_bag(path: Path) -> bool:
    """Tell whether `path` is a bag's file, or the folder of a ROS 2 bag."""
    if not path.is_dir():
        return path.suffix.lower() in BAG_SUFFIXES
    return (path / "metadata.yaml").is_file() and any(map(is_bag, path.glob("*.*")))


@contextmanager
def read_bag(path: Path, topic: str = "") -> Iterator[Bag]:
    """Open `topic`, or else the only topic of pictures."""
    with ExitStack() as stack, _damage_as_error():
        source = _open(path, stack)
        topic = choose_topic(source.topics, topic)
        kind, length = source.topics[topic]
        ros1 = source.storage == "ros1"
        types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)
        decode = types.deserialize_ros1 if ros1 else types.deserialize_cdr
        closing = stack.pop_all()

    def messages() -> Iterator[tuple[int, Any]]:
        with _damage_as_error():
            yield from ((time, decode(raw, kind)) for time, raw in source.records(topic))

    with closing:
        yield Bag(source.storage, topic, length, source.nanoseconds / 1e9, messages())


def choose_topic(topics: Topics, given: str) -> str:
    """Return `given` as the bag spells it, or else its one topic that is no depth and no copy."""
    images = [name for name, (kind, count) in topics.items() if kind in IMAGE_TYPES and count]
    if given:
        fitting = [name for name in images if name.strip("/") == given.strip("/")]
    else:
        copies = {f"{name}/compressed" for name in images}
        fitting = [name for name in images if name not in copies and "depth" not in name.lower()]
    if len(fitting) == 1:
        return fitting[0]
    if not images:
        raise VfssError("holds no Image or CompressedImage messages")
    listed = ", ".join(f"{name} ({topics[name][1]} frames)" for name in sorted(images))
    lack = f"has no images on {given}; " if given else ""
    raise VfssError(f"{lack}choose one with --topic: {listed}")


class _Rosbag:
    """A bag as ROS records it."""

    def __init__(self, reader: rosbag1.Reader | rosbag2.Reader, storage: Storage) -> None:
        self._reader, self.storage, self.nanoseconds = reader, storage, reader.duration
        self.topics: Topics = {n: (t.msgtype or "", t.msgcount) for n, t in reader.topics.items()}

    def records(self, topic: str) -> Records:
        connections = self._reader.topics[topic].connections
        return ((time, raw) for _, time, raw in self._reader.messages(connections))


class _Ros1Mcap:
    """A ROS 1 bag that was converted to MCAP, which `rosbags` does not open."""

    storage: Storage = "ros1"

    def __init__(self, reader: Any) -> None:
        self._reader, summary = reader, reader.get_summary()
        statistics, topics = summary.statistics, dict[str, tuple[str, int]]()
        for number, channel in summary.channels.items():
            kind = summary.schemas[channel.schema_id].name.replace("/", "/msg/")
            _, earlier = topics.get(channel.topic, ("", 0))
            topics[channel.topic] = kind, earlier + statistics.channel_message_counts.get(number, 0)
        self.topics: Topics = topics
        self.nanoseconds = statistics.message_end_time - statistics.message_start_time

    def records(self, topic: str) -> Records:
        return ((each.log_time, each.data) for *_, each in self._reader.iter_messages([topic]))


def _open(path: Path, stack: ExitStack) -> _Rosbag | _Ros1Mcap:
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix == ".bag":
        return _Rosbag(stack.enter_context(rosbag1.Reader(path)), "ros1")
    if suffix == ".mcap":
        mcap = make_reader(stack.enter_context(path.open("rb")))
        if mcap.get_header().profile == "ros1":
            return _Ros1Mcap(mcap)
    is_mcap = suffix == ".mcap" or any(path.glob("*.mcap*"))
    return _Rosbag(stack.enter_context(rosbag2.Reader(path)), "mcap" if is_mcap else "sqlite3")


@contextmanager
def _damage_as_error() -> Iterator[None]:
    """The readers meet a damaged file with whatever their parsing happens to raise."""
    try:
        yield
    except VfssError:
        raise
    except Exception as error:
        raise VfssError(f"cannot be read as a bag: {str(error) or type(error).__name__}") from error
