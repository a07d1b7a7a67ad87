"""A `.db3` file, with what its write-ahead log holds. The user's files are only ever read."""

import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from vfss_ros.recordings.bags.storage import BagFile, Records, Topic

_HEADER = struct.Struct(">16xH10xI")  # the size of a page, and their number
_ROWS = "SELECT id, topic_id, timestamp FROM messages"
_LONGEST_HOLE = 10_000  # unreadable rows, after which the table has ended


class SqliteFile(BagFile):
    """A file of rosbag2's storage `sqlite3`."""

    storage = "sqlite3"

    def __init__(self, path: Path, stack: ExitStack) -> None:
        super().__init__()
        self._database = stack.enter_context(closing(self._connect(path, stack)))
        ask, texts = self._database.execute, {}
        with suppress(sqlite3.DatabaseError):  # Humble stores none.
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            texts = dict(ask(f"{query} WHERE encoding = 'ros2msg'"))
        self._names: dict[int, str] = {}
        for number, name, kind in ask("SELECT id, name, type FROM topics"):
            self._names[number] = name
            self.topics[name] = Topic(kind, texts.get(kind, ""))
        for _, name, _ in self._rows():
            self.topics[name].count += 1

    def records(self, topic: str) -> Records:
        """Yield the whole messages of `topic`."""
        for time, row in sorted((time, row) for row, name, time in self._rows() if name == topic):
            try:
                found = self._database.execute("SELECT data FROM messages WHERE id = ?", [row])
                ((data,),) = found
            except (sqlite3.DatabaseError, ValueError):
                self.damaged = True
            else:
                yield time, data

    def _rows(self) -> Iterator[tuple[int, str, int]]:
        """Yield the id, topic and time of each message. Past a bad page, ask for one at a time."""
        last, names = 0, self._names
        with suppress(sqlite3.DatabaseError, KeyError):
            for row, topic, time in self._database.execute(f"{_ROWS} ORDER BY id"):
                yield row, names[topic], time
                last = row
            return
        self.damaged, row = True, last
        while (row := row + 1) < last + _LONGEST_HOLE:
            with suppress(sqlite3.DatabaseError, KeyError):
                for _, topic, time in self._database.execute(f"{_ROWS} WHERE id = ?", [row]):
                    yield row, names[topic], time
                    last = row

    def _connect(self, path: Path, stack: ExitStack) -> sqlite3.Connection:
        """SQLite writes to a file to recover it, so one that needs that is copied."""
        logs = [end for end in ("-wal", "-journal") if _size(Path(f"{path}{end}"))]
        with path.open("rb") as file:
            page_size, pages = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
        page_size, size = 65536 if page_size <= 1 else page_size, _size(path)
        if not logs and size == page_size * pages:
            return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)
        copy = Path(stack.enter_context(TemporaryDirectory()), "bag")
        for end in ("", *logs):
            shutil.copyfile(f"{path}{end}", f"{copy}{end}")
        if not logs:
            self.damaged = size < page_size * pages
            with copy.open("r+b") as repaired:  # With a count of 0, SQLite goes by the file's size.
                repaired.seek(_HEADER.size - 4)
                repaired.write(bytes(4))
                repaired.truncate(size - size % page_size)
        database = sqlite3.connect(copy)
        database.execute("PRAGMA writable_schema = ON")  # Tables may begin beyond the cut.
        return database


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
