"""Where files live, and how they are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

PACKAGE_DATA = Path(__file__).parent.parent / "data"


def cache_dir() -> Path:
    """Return the folder of all that is converted or gathered: `$VFSS_CACHE`, or the user's."""
    folder = Path(os.environ.get("VFSS_CACHE") or user_cache_path("vfss_ros"))
    return folder.expanduser().absolute()


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a path to write, and move it to `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        yield partial
        partial.replace(path)
