"""Whether a video file is shorter than its container says. FFmpeg takes that for its end."""

import os
import struct
from typing import BinaryIO


def is_truncated(file: BinaryIO, container: str) -> bool:
    """Tell whether `file`, in FFmpeg's format `container`, ends inside one of its parts."""
    size, end = os.fstat(file.fileno()).st_size, 0
    if container == "mpegts":
        return all(size % packet for packet in (188, 192, 204))
    measure = _MEASURES.get(container.partition(",")[0])
    while measure and end < size:
        if not (length := measure(os.pread(file.fileno(), 24, end).ljust(24, b"\0"))):
            return False  # A live recorder left the length open, or this is a maker's trailer.
        end += length
    return end > size


def _mp4_box(head: bytes) -> int:
    length, kind, long_length = struct.unpack_from(">I4sQ", head)
    known = b"ftyp styp moov moof mdat mfra sidx free skip wide uuid meta".split()
    return int(long_length if length == 1 else length) if kind in known else 0


def _riff_chunk(head: bytes) -> int:
    kind, length = struct.unpack_from("<4sI", head)
    return 8 + int(length) if kind == b"RIFF" and 0 < length < 0xFFFFFFFF else 0


def _ebml_element(head: bytes) -> int:
    width = 9 - head[4].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[4 : 4 + width], "big") & unknown
    known = head[:4] in (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67")  # the header, and a segment
    return 4 + width + length if known and length != unknown else 0


def _asf_object(head: bytes) -> int:
    known = head[1:4] == b"\x26\xb2\x75"  # the header, and the data
    return int.from_bytes(head[16:], "little") if known else 0


_MEASURES = {"mov": _mp4_box, "avi": _riff_chunk, "matroska": _ebml_element, "asf": _asf_object}
