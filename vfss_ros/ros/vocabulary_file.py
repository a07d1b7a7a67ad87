"""Where the node keeps its ids, pins and blocks from one run to the next."""

import os
import time
import zlib
from pathlib import Path

from rclpy.node import Node

from vfss_ros.ros.settings import NodeSettings
from vfss_ros.vocabulary.registry import Vocabulary
from vfss_ros.vocabulary.store import load_vocabulary


def vocabulary_path(node: Node, settings: NodeSettings) -> Path:
    """Return `vocabulary_file`, or else a file in ROS's home that is named after `node`."""
    if settings.vocabulary_file:
        return Path(settings.vocabulary_file).expanduser().absolute()
    name = node.get_name()
    if settings.classes:  # Each list gets the ids 1, 2, ..., so it needs a file of its own.
        name += f".classes-{zlib.crc32(chr(10).join(settings.classes).encode()):08x}"
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser().absolute()
    return Path(home, "vfss_ros", node.get_namespace().lstrip("/"), f"{name}.json")


def set_aside_if_different(path: Path, vocabulary: Vocabulary) -> None:
    """Rename the file at `path` if an id means something else there than in `vocabulary`."""
    pairs = zip(
        load_vocabulary(path).classes if path.exists() else (), vocabulary.classes, strict=False
    )
    if any(stored.name != other.name for stored, other in pairs):
        path.rename(path.with_suffix(f".until-{time.time():.6f}.json"))
