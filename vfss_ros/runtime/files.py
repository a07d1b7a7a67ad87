"""Where files live, and how they are read and written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from vfss_ros.errors import VfssError

PACKAGE_DATA = Path(__file__).parent.parent / "data"


def cache_dir() -> Path:
    """Return the folder of all that is converted or gathered: `$VFSS_CACHE`, or the user's."""
    folder = Path(os.environ.get("VFSS_CACHE") or user_cache_path("vfss_ros"))
    return folder.expanduser().absolute()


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
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a path to write, and move it to `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        yield partial
        partial.replace(path)
