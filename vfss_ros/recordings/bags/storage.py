"""What every kind of bag file offers."""

import bz2
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

import lz4.frame
import zstandard

Storage = Literal["ros1", "mcap", "sqlite3"]
Records = Iterator[tuple[int, bytes]]
"""Serialised messages, after the nanosecond of their recording."""

_DECOMPRESSORS: dict[str, Any] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
_SECTOR, _BLOCK = 512, 1 << 16


@dataclass
class Topic:
    """A topic's type, the text of its `.msg` file if the bag has it, and its messages' number."""

    type: str
    definition: str = ""
    count: int = 0


class BagFile(ABC):
    """One file of a bag. It is `damaged` once a part is found to be missing or unreadable."""

    storage: Storage

    def __init__(self) -> None:
        self.topics: dict[str, Topic] = {}
        self.damaged = False

    @abstractmethod
    def records(self, topic: str) -> Records:
        """Yield the whole messages of `topic`."""


def decompress(source: BinaryIO, compression: str) -> Iterator[bytes]:
    """Yield as much as there is of a stream that may be cut short."""
    decompressor = _DECOMPRESSORS[compression]()
    while not decompressor.eof and (block := source.read(_BLOCK)):
        try:
            yield decompressor.decompress(block)
        except (OSError, RuntimeError, zstandard.ZstdError):
            return


def open_chunk(data: bytes, compression: str) -> bytes:
    """Return the records in a chunk, or in what is left of it."""
    if compression in ("", "none"):
        return data
    return b"".join(decompress(io.BytesIO(data), compression))


def written_size(file: BinaryIO) -> int:
    """Return the size of `file`, less the sectors of zeros that a power cut leaves at its end."""
    size = end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - _BLOCK))
        if data := file.read(end - start).rstrip(b"\0"):
            return min(size, -(-(start + len(data)) // _SECTOR) * _SECTOR)
        end = start
    return 0
