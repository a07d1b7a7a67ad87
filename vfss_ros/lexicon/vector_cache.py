"""Vectors that were computed before: the latest in memory, and more on disk. Both are bounded."""

import hashlib
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from vfss_ros.files import atomic_path
from vfss_ros.lexicon.vectors import Vectors
from vfss_ros.model_store.cache import cache_dir
from vfss_ros.profiles import DIMENSIONS

IN_MEMORY = 2048
ON_DISK = 20_000
"""Files of 3 kB each."""


class VectorCache:
    """Unit vectors by their text. A damaged file, or a folder that cannot be written, is a miss."""

    def __init__(self) -> None:
        self._latest: LRUCache[str, Vectors] = LRUCache(IN_MEMORY)
        self._lock = threading.Lock()

    def get(self, text: str) -> Vectors | None:
        """Return the vector of `text`, if it is known."""
        with self._lock:
            if text not in self._latest and (vector := _read(_file(text))) is not None:
                self._latest[text] = vector
            return self._latest.get(text)

    def update(self, vectors: Mapping[str, Vectors]) -> None:
        """Keep `vectors`, in place of those that have gone unused the longest."""
        with self._lock:  # A row would keep its whole batch alive.
            self._latest.update({text: vector.copy() for text, vector in vectors.items()})
        with suppress(OSError):
            for text, vector in vectors.items():
                with atomic_path(_file(text)) as partial:
                    partial.write_bytes(vector.tobytes())
            _prune(cache_dir() / "names")


def _file(text: str) -> Path:
    return cache_dir() / "names" / hashlib.sha256(text.encode()).hexdigest()[:32]


def _read(path: Path) -> Vectors | None:
    try:
        vector = np.fromfile(path, np.float32, DIMENSIONS)
    except OSError:
        return None
    with suppress(OSError):
        path.touch()  # So that a lexicon read at each start outlasts passing phrases.
    whole = len(vector) == DIMENSIONS and abs(np.linalg.norm(vector.clip(-2, 2)) - 1) < 0.02
    return vector if whole else None


def _prune(folder: Path) -> None:
    """Delete a tenth too many, so that few calls have to date every file."""
    names = [name for name in os.listdir(folder) if name[0] != "."]  # noqa: PTH208 (paths are slow)
    if len(names) > ON_DISK:
        newest_first = sorted(map(folder.joinpath, names), key=os.path.getmtime, reverse=True)
        for path in newest_first[ON_DISK * 9 // 10 :]:
            path.unlink()
