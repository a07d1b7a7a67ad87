"""An MCAP file: by its index, or record by record where that is missing or a chunk is bad."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import make_reader
from mcap.records import Channel, Schema

from vfss_ros.recordings.bags.storage import BagFile, Records, Topic, open_chunk, written_size

_MAGIC_SIZE = 8
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<H4xQ8x")  # channel, time of recording
_CHUNK = struct.Struct("<16xQII")  # size and checksum of its records, length of the compression


class McapFile(BagFile):
    """A file of ROS 2 messages, or of ROS 1 messages that were converted."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        self._file, self._reader = file, make_reader(file, validate_crcs=True)
        self.storage = "ros1" if self._reader.get_header().profile == "ros1" else "mcap"
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, str] = {}
        summary: Any = None
        with suppress(Exception):  # Without its end, a file fails in many ways.
            summary = self._reader.get_summary()
        self._indexed = bool(
            summary and summary.statistics and summary.chunk_indexes and summary.channels
        )
        if self._indexed:
            self._schemas = summary.schemas
            for number, channel in summary.channels.items():
                self._add(channel).count += summary.statistics.channel_message_counts.get(number, 0)
        else:
            for topic, _, _ in self._scan():
                self.topics[topic].count += 1

    def records(self, topic: str) -> Records:
        """Yield the whole messages of `topic`."""
        reached = -1
        if self._indexed:
            with suppress(Exception):
                for *_, message in self._reader.iter_messages([topic]):
                    yield (reached := message.log_time), message.data
                return
            self.damaged = True
        yield from ((t, data) for name, t, data in self._scan() if name == topic and t > reached)

    def _add(self, channel: Channel) -> Topic:
        self._channels[channel.id] = channel.topic
        schema = self._schemas.get(channel.schema_id)
        kind = schema.name.replace("/msg/", "/").replace("/", "/msg/") if schema else ""
        text = schema.data.decode() if schema and schema.encoding.endswith("msg") else ""
        return self.topics.setdefault(channel.topic, Topic(kind, text))

    def _scan(self) -> Iterator[tuple[str, int, bytes]]:
        end = written_size(self._file)
        self._file.seek(_MAGIC_SIZE)
        for opcode, body in self._walk(self._file, end):
            if opcode == Opcode.DATA_END:
                return
            if opcode == Opcode.SCHEMA:
                schema = Schema.read(ReadDataStream(io.BytesIO(body)))
                self._schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                self._add(Channel.read(ReadDataStream(io.BytesIO(body))))
            elif opcode == Opcode.MESSAGE and len(body) >= _MESSAGE.size:
                channel, time = _MESSAGE.unpack_from(body)
                if channel in self._channels:
                    yield self._channels[channel], time, body[_MESSAGE.size :]
        self.damaged = True

    def _walk(self, source: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
        """Yield the whole records, also those inside chunks."""
        while source.tell() + _RECORD.size <= end:
            opcode, length = _RECORD.unpack(source.read(_RECORD.size))
            body = source.read(min(length, end - source.tell()))
            if opcode == Opcode.CHUNK and len(body) >= _CHUNK.size:
                records = self._unpack(body, is_cut=len(body) < length)
                yield from self._walk(io.BytesIO(records), len(records))
            elif len(body) == length:
                yield opcode, body

    def _unpack(self, chunk: bytes, *, is_cut: bool) -> bytes:
        size, checksum, name_length = _CHUNK.unpack_from(chunk)
        name_end = _CHUNK.size + name_length
        with suppress(KeyError, UnicodeError):
            records = open_chunk(chunk[name_end + 8 :], chunk[_CHUNK.size : name_end].decode())
            if is_cut or (len(records) == size and checksum in (0, zlib.crc32(records))):
                return records
        self.damaged = True
        return b""
