"""The cache has a folder of converted networks for each version, and keeps only the latest."""

import fcntl
import functools
import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from vfss_ros.runtime.files import PACKAGE_DATA, cache_dir
from vfss_ros.runtime.models import DINO, SIGLIP

_RECIPE = 3  # Raise it when `export` converts in another way.
_SOURCES = ("data/*.safetensors", "networks/*.py", "runtime/profiles.py")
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
            _delete_unless_held(folder)


def _delete_unless_held(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(BlockingIOError):
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
    finally:
        os.close(handle)


@functools.cache
def _fingerprint() -> str:
    """Digest all that a network depends on, so that an upgrade never runs a stale one.

    OpenVINO's version is left out: a robot's is seldom that of the machine that prepares for it.
    """
    digest = hashlib.sha256(f"{_RECIPE} {SIGLIP.commit} {DINO.commit}".encode())
    for path in sorted(path for glob in _SOURCES for path in PACKAGE_DATA.parent.glob(glob)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:_DIGITS]
