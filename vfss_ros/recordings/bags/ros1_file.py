"""A ROS 1 bag: by its index, or record by record if the recorder did not get to write one."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1.reader import Header, RecordType, normalize, read_uint32

from vfss_ros.recordings.bags.storage import BagFile, Records, Topic, open_chunk, written_size

_MAGIC = b"#ROSBAG V2.0\n"


class Ros1File(BagFile):
    """A `.bag` or `.bag.active` file."""

    storage = "ros1"

    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__()
        self._file = stack.enter_context(path.open("rb"))
        self._connections: dict[int, str] = {}
        if self._file.read(len(_MAGIC)) != _MAGIC:
            raise ReaderError("it does not begin as a ROS 1 bag of version 2.0")
        try:
            self._reader = stack.enter_context(Reader(path))
        except ReaderError:
            self.damaged = True
            for topic, _, _ in self._scan():
                self.topics[topic].count += 1
        else:
            for name, each in self._reader.topics.items():
                self.topics[name] = Topic(each.msgtype or "", each.msgdef.data, each.msgcount)

    def records(self, topic: str) -> Records:
        """Yield the whole messages of `topic`."""
        if self.damaged:
            return ((time, data) for name, time, data in self._scan() if name == topic)
        connections = self._reader.topics[topic].connections
        return ((time, data) for _, time, data in self._reader.messages(connections))

    def _scan(self) -> Iterator[tuple[str, int, bytes]]:
        end = written_size(self._file)
        self._file.seek(len(_MAGIC))
        return self._walk(self._file, end)

    def _walk(self, source: BinaryIO, end: int) -> Iterator[tuple[str, int, bytes]]:
        while source.tell() < end:
            try:
                header = Header.read(source)
                kind, length = header.get_uint8("op"), read_uint32(source)
            except (ReaderError, UnicodeError):
                return
            left = max(0, end - source.tell())
            if kind == RecordType.CHUNK:  # One that is still open has no length.
                data = source.read(min(length or left, left))
                records = open_chunk(data, header.get_string("compression"))
                yield from self._walk(io.BytesIO(records), len(records))
            elif length > left:
                return
            elif kind == RecordType.CONNECTION:
                source.seek(-4, io.SEEK_CUR)
                self._connect(header, Header.read(source))
            else:
                data = source.read(length)
                if kind == RecordType.MSGDATA and header.get_uint32("conn") in self._connections:
                    topic = self._connections[header.get_uint32("conn")]
                    yield topic, header.get_time("time"), data

    def _connect(self, header: Header, fields: Header) -> None:
        name = self._connections[header.get_uint32("conn")] = normalize(header.get_string("topic"))
        kind = fields.get_string("type").replace("/", "/msg/")
        self.topics.setdefault(name, Topic(kind, fields.get_string("message_definition")))
