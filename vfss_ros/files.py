"""Reading users' text files, and writing files whole or not at all."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from vfss_ros.errors import VfssError

PACKAGE_DATA = Path(__file__).parent / "data"


def read_text(path: Path, max_bytes: int = 16 << 20) -> str:
    """Return a file that a user wrote, in UTF-8 or UTF-16 and with or without a byte order mark."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise VfssError(f"{path} is over the limit of {max_bytes / 2**20:g} MiB")
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise VfssError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise VfssError(f"{path}: line {line} is not UTF-8; save it as UTF-8") from error


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, hidden in `folder`, and remove it afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        yield Path(mkdtemp(dir=temporary))


def move_into(folder: Path, paths: Mapping[str, Path]) -> None:
    """Give `paths` in a `scratch` folder their names in `folder`: all in order, or else none."""
    moves = []
    for name, path in paths.items():
        target = folder / name
        # A single file replaces its namesake in one step, so that a reader always finds one.
        is_single = len(paths) == 1 and not path.is_dir()
        if os.path.lexists(target) and path.is_dir() == target.is_dir() and not is_single:
            moves.append((target, Path(mkdtemp(dir=path.parent.parent), name)))
        moves.append((path, target))
    try:
        for source, target in moves:
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves if len(moves) > 1 else []):
            if not os.path.lexists(source):
                target.replace(source)
        raise


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose contents replace their namesakes in `folder` on success."""
    with scratch(folder) as stage:
        yield stage
        paths = sorted(stage.iterdir(), reverse=True)  # A checksum goes before its file.
        move_into(folder, {path.name: path for path in paths})


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only once it is whole."""
    with staged(path.parent) as stage:
        yield stage / path.name


@contextmanager
def locked_folder(folder: Path, how: int = fcntl.LOCK_EX) -> Iterator[int]:
    """Keep other writers out, and yield its descriptor. This leaves no lock file behind."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield descriptor
    finally:
        os.close(descriptor)
