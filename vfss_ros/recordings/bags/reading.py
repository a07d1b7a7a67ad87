"""The pictures of one camera in a bag."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from vfss_ros.errors import VfssError
from vfss_ros.recordings.bags.layout import bag_files, is_ros1
from vfss_ros.recordings.bags.mcap_file import McapFile
from vfss_ros.recordings.bags.ros1_file import Ros1File
from vfss_ros.recordings.bags.sqlite_file import SqliteFile
from vfss_ros.recordings.bags.storage import BagFile, Records, decompress, open_chunk
from vfss_ros.video.topic import IMAGE_TYPES, VIDEO_TYPES, LazyImage, TopicDecoder

_DEFINITIONS = {  # for the bags that hold none
    VIDEO_TYPES["ffmpeg"]: "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\n"
    "uint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data",
    VIDEO_TYPES["foxglove"]: "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\n"
    "string format",
}


class BagFrame(NamedTuple):
    """RGB pixels, their header, and the nanosecond of their recording."""

    image: NDArray[np.uint8]
    header: Any
    time: int


class Bag:
    """One camera's `topic` in an open bag, which has `length` messages."""

    def __init__(self, files: Mapping[str, BagFile], unreadable: list[str], topic: str) -> None:
        topics: dict[str, tuple[str, int]] = {}
        for file in files.values():
            for name, each in file.topics.items():
                topics[name] = each.type, each.count + topics.get(name, ("", 0))[1]
        self.topic = choose_topic(topics, topic)
        self._kind, self.length = topics[self.topic]
        self._all_files, self._unreadable = files, unreadable
        self._files = [file for file in files.values() if self.topic in file.topics]
        self.storage = self._files[0].storage
        self.bad_frames, self._cause = 0, ""
        self._store = get_typestore(Stores.EMPTY)
        standard = Stores.ROS1_NOETIC if self.storage == "ros1" else Stores.LATEST
        self._store.register(get_typestore(standard).fielddefs)
        if self._kind in _DEFINITIONS:
            text = self._files[0].topics[self.topic].definition or _DEFINITIONS[self._kind]
            self._store.register({self._kind: get_types_from_msg(text, self._kind)[self._kind]})

    @property
    def loss(self) -> str:
        """What was missing, once all frames are read, or ""."""
        damaged = [name for name, file in self._all_files.items() if file.damaged]
        losses = [f"{name} breaks off or is damaged" for name in damaged]
        if self.bad_frames:
            losses.append(f"left out {self.bad_frames} of {self.length} frames: {self._cause}")
        return "; ".join(self._unreadable + losses)

    def frames(self) -> Iterator[BagFrame]:
        """Yield every frame that can be decoded. A bag with none is an error."""
        decoder, found = TopicDecoder(), False
        with _damage_as_error():
            for picture in self._pictures(decoder):
                with self._leaving_out():
                    yield BagFrame(picture.to_rgb(), self._header(picture.message), picture.time)
                    found = True
        if not found:
            cause = "it has no key frame" if decoder.awaits_key_frame else self._cause or self.loss
            raise VfssError(f"no frame on {self.topic} is a picture: {cause}")

    def _pictures(self, decoder: TopicDecoder) -> Iterator[LazyImage]:
        store = self._store
        parse = store.deserialize_ros1 if self.storage == "ros1" else store.deserialize_cdr
        for time, data in self._records():
            with self._leaving_out():
                yield from decoder.decode(parse(data, self._kind), time)
        yield from decoder.flush()

    def _records(self) -> Records:
        for file in self._files:
            for time, data in file.records(self.topic):
                is_compressed = data[:4] == zstandard.FRAME_HEADER  # CDR begins with a zero.
                yield time, open_chunk(data, "zstd") if is_compressed else data

    def _header(self, message: Any) -> Any:
        if hasattr(message, "header"):
            return message.header
        sequence = [0] if self.storage == "ros1" else []
        make: Any = self._store.types["std_msgs/msg/Header"]
        return make(*sequence, message.timestamp, message.frame_id)

    @contextmanager
    def _leaving_out(self) -> Iterator[None]:
        try:
            yield
        except (VfssError, SerdeError) as error:
            self.bad_frames, self._cause = self.bad_frames + 1, str(error)


@contextmanager
def read_bag(path: Path, topic: str = "") -> Iterator[Bag]:
    """Open `topic`, or else the only topic of pictures."""
    with ExitStack() as stack:
        files, unreadable = {}, []
        for each in bag_files(path) if path.is_dir() else [path]:
            try:
                with _damage_as_error():
                    files[each.name] = _open(each, stack)
            except VfssError as error:
                unreadable.append(f"{error} ({each.name})" if path.is_dir() else str(error))
        if not any(each.count for file in files.values() for each in file.topics.values()):
            raise VfssError("; ".join(unreadable) or "holds no whole message")
        with _damage_as_error():
            bag = Bag(files, unreadable, topic)
        yield bag


def choose_topic(topics: Mapping[str, tuple[str, int]], given: str) -> str:
    """Return `given` as the bag spells it, or else its one topic that is no depth and no copy."""
    kinds = *IMAGE_TYPES, *VIDEO_TYPES.values()
    images = [name for name, (kind, count) in topics.items() if kind in kinds and count]
    if given:
        fitting = [name for name in images if name.strip("/") == given.strip("/")]
    else:
        copies = {f"{name}/{way}" for name in images for way in ("compressed", *VIDEO_TYPES)}
        fitting = [name for name in images if name not in copies and "depth" not in name.lower()]
    if len(fitting) == 1:
        return fitting[0]
    if not images:
        raise VfssError(f"holds no messages of {', '.join(k.rpartition('/')[2] for k in kinds)}")
    listed = ", ".join(f"{name} ({topics[name][1]} frames)" for name in sorted(images))
    lack = f"has no images on {given}; " if given else ""
    raise VfssError(f"{lack}choose one with --topic: {listed}")


def _open(path: Path, stack: ExitStack) -> BagFile:
    if path.suffix.lower() == ".zstd":
        plain = Path(stack.enter_context(TemporaryDirectory()), path.stem)
        with path.open("rb") as source, plain.open("wb") as target:
            target.writelines(decompress(source, "zstd"))
        path = plain
    if is_ros1(path):
        return Ros1File(path, stack)
    if path.suffix.lower() == ".mcap":
        return McapFile(stack.enter_context(path.open("rb")))
    return SqliteFile(path, stack)


@contextmanager
def _damage_as_error() -> Iterator[None]:
    """The readers meet a damaged file with whatever their parsing happens to raise."""
    try:
        yield
    except VfssError:
        raise
    except Exception as error:
        raise VfssError(f"cannot be read as a bag: {str(error) or type(error).__name__}") from error
