"""A bag of results, on the topics that the node would publish."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags import interfaces, rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from vfss_ros.decoding import split_seconds
from vfss_ros.errors import VfssError
from vfss_ros.files import PACKAGE_DATA
from vfss_ros.recordings.bags.storage import Storage
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import NamedClass

_DEFINED = {
    "vision_msgs": ("VisionClass", "LabelInfo"),
    "vfss_ros": ("DiscoveredClass", "DiscoveredClasses"),
}
"""What rosbags lacks. `data/msg` links to their `.msg` files, so that a pip install has them."""
_TOPICS = {
    "classes": "vfss_ros/msg/DiscoveredClasses",
    "label_info": "vision_msgs/msg/LabelInfo",
    "mask": "sensor_msgs/msg/Image",
    "confidence": "sensor_msgs/msg/Image",
}
_FOR_EVER = interfaces.QosTime(9223372036, 854775807)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    1,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _FOR_EVER,
    _FOR_EVER,
    interfaces.QosLiveliness.AUTOMATIC,
    _FOR_EVER,
    avoid_ros_namespace_conventions=False,
)


class ResultBag:
    """Writes each result under its frame's header and time of recording, names first."""

    def __init__(self, writer: Any, threshold: float) -> None:
        self._writer, self._threshold, self._revision = writer, threshold, -1
        ros1 = isinstance(writer, rosbag1.Writer)
        self._store = store = get_typestore(Stores.EMPTY)
        store.register(get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST).fielddefs)
        for package, names in _DEFINED.items():
            for name in names:
                text = (PACKAGE_DATA / "msg" / f"{name}.msg").read_text("utf-8")
                store.register(get_types_from_msg(text, f"{package}/msg/{name}"))
        self._serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
        latched = {"latching": 1} if ros1 else {"offered_qos_profiles": [_LATCHED]}
        self._connections = {
            name: writer.add_connection(
                f"/vfss/{name}", kind, typestore=store, **({} if "Image" in kind else latched)
            )
            for name, kind in _TOPICS.items()
        }

    def write(self, result: Segmentation, header: Any, time: int) -> None:
        """Append `result`."""
        vocabulary = result.vocabulary
        if vocabulary.revision != self._revision:
            self._revision, classes = vocabulary.revision, vocabulary.classes
            labels = [self._make("vision_msgs/msg/VisionClass", k.id, k.name) for k in classes]
            self._put("classes", time, header, self._revision, [*map(self._class, classes)])
            self._put("label_info", time, header, labels, self._threshold)
        self._put("mask", time, header, *_image_fields(result.mask.astype("<u2"), "mono16"))
        self._put("confidence", time, header, *_image_fields(result.confidence, "mono8"))

    def _put(self, topic: str, time: int, *fields: Any) -> None:
        kind = _TOPICS[topic]
        raw = self._serialise(self._make(kind, *fields), kind)
        self._writer.write(self._connections[topic], time, raw)

    def _make(self, kind: str, *fields: Any) -> Any:
        return self._store.types[kind](*fields)

    def _class(self, known: NamedClass) -> Any:
        colour = self._make("std_msgs/msg/ColorRGBA", *(level / 255 for level in known.colour), 1.0)
        times = (
            self._make("builtin_interfaces/msg/Time", *split_seconds(seconds))
            for seconds in (known.first_seen, known.last_seen)
        )
        facts = known.id, known.name, known.fine_name, known.score, known.active
        return self._make("vfss_ros/msg/DiscoveredClass", *facts, colour, *times)


@contextmanager
def write_bag(stem: Path, storage: Storage, threshold: float) -> Iterator[ResultBag]:
    """Make `STEM.masks.bag` for ROS 1, or else the folder `STEM.masks`."""
    if storage == "sqlite3" and re.search("[?#]|%[0-9a-fA-F]{2}", str(stem)):
        raise VfssError("a sqlite3 bag cannot be written to a folder with ?, # or % in its name")
    writer: Any
    if storage == "ros1":
        writer = rosbag1.Writer(f"{stem}.masks.bag")
        writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        # Humble cannot read version 9.
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(f"{stem}.masks", version=8, storage_plugin=plugin)
        if storage == "mcap":
            writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    try:
        with writer:
            yield ResultBag(writer, threshold)
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def _image_fields(pixels: NDArray[Any], encoding: str) -> tuple[Any, ...]:
    """Return those after the header."""
    return *pixels.shape, encoding, 0, pixels[0].nbytes, pixels.ravel().view(np.uint8)
