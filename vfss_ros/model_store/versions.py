"""The cache has a folder of converted networks for each version, and keeps only the latest."""

import fcntl
import functools
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from vfss_ros.files import PACKAGE_DATA, locked_folder
from vfss_ros.model_store.cache import cache_dir
from vfss_ros.model_store.sources import DINO, SAM, SIGLIP

SOURCES = ("networks", "profiles", "engines.export", "engines.int8")
"""The modules and packages that decide what a converted network computes."""
_DIGITS = 12


def version_folder() -> Path:
    """Return the folder for this version of the networks. It may not exist yet."""
    return cache_dir() / "networks" / _fingerprint()


@functools.lru_cache(maxsize=1)
def hold(folder: Path) -> None:
    """Keep `prune` from a version for as long as this process lives, and note its use."""
    with suppress(OSError):
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
        os.utime(folder)


def prune(*, spare: int) -> None:
    """Delete other versions, but for those that a process holds and the `spare` used last."""
    current = version_folder()
    with suppress(OSError):  # Another process may be at it too.
        versions = set(current.parent.glob("[0-9a-f]" * _DIGITS)) - {current}
        others = [folder for folder in versions if not folder.is_symlink()]
        for folder in sorted(others, key=os.path.getmtime, reverse=True)[spare:]:
            with suppress(BlockingIOError), locked_folder(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(folder)


@functools.cache
def _fingerprint() -> str:
    """Digest all that a network depends on, so that an upgrade never runs a stale one.

    OpenVINO's version is left out: a robot's is seldom that of the machine that prepares for it.
    """
    digest = hashlib.sha256(f"{SIGLIP.commit} {DINO.commit} {SAM.commit}".encode())
    for path in (*sorted(PACKAGE_DATA.glob("*.safetensors")), *source_files()):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:_DIGITS]


def source_files() -> Iterator[Path]:
    """Yield the files of `SOURCES`. One that has moved is an error, and is never passed over."""
    for name in SOURCES:
        if not ((spec := find_spec(f"vfss_ros.{name}")) and spec.origin):
            raise ModuleNotFoundError(name=f"vfss_ros.{name}")
        path = Path(spec.origin)
        yield from sorted(path.parent.glob("*.py")) if spec.submodule_search_locations else [path]
