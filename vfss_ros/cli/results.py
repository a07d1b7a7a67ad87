"""Which files `vfss segment` reads, and names for its results that overwrite none of them."""

import json
import os
from collections.abc import Container
from itertools import chain, count
from pathlib import Path

from vfss_ros import media
from vfss_ros.bags.reading import BAG_SUFFIXES, is_bag

GENERATOR = "vfss segment"
ENDINGS = (".json", ".png", ".overlay.jpg", ".masks", ".masks.bag", ".overlay.mp4")


def expand(given: Path) -> list[Path]:
    """Return the photos, videos and bags of a folder, less earlier results, or else `given`."""
    files = media.list_files(given, media.IMAGE_SUFFIXES | media.VIDEO_SUFFIXES | BAG_SUFFIXES)
    paths = dict.fromkeys(f.parent if is_bag(f) and is_bag(f.parent) else f for f in files)
    return [path for path in paths if not _is_result(path)] or [given]


def _is_result(path: Path) -> bool:
    """Tell whether `path` is one that this command wrote."""
    return any(
        _recorded_source(Path(f"{str(result).removesuffix(ending)}.json"))
        for result in (path, path.parent)
        for ending in ENDINGS
        if result.name.endswith(ending)
    )


def _recorded_source(path: Path) -> str | None:
    """Return the input that `path` describes, if it is a result's JSON."""
    try:
        content = json.loads(path.read_bytes())
        return str(content["source"]) if content["generator"] == GENERATOR else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


class Stems:
    """Names results in `out`, so that none replaces another, or one of the run's `sources`."""

    def __init__(self, out: Path, sources: Container[str]) -> None:
        self._out, self._sources = out, sources
        self._taken: set[str] = set()

    def choose(self, stem: str, source: str) -> str:
        """Number `stem` until it replaces no file but an earlier result for the same `source`."""
        numbered = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(s for s in numbered if s not in self._taken and self._is_free(s, source))

    def take(self, stem: str) -> None:
        """Note a written result, so that many inputs of one name need not each ask the disk."""
        self._taken.add(stem)

    def _is_free(self, stem: str, source: str) -> bool:
        existing = [path for end in ENDINGS if (path := self._out / f"{stem}{end}").exists()]
        existing += (self._out / f"{stem}.masks").glob("*")
        is_own = _recorded_source(self._out / f"{stem}.json") == source
        return all(is_own and os.path.realpath(path) not in self._sources for path in existing)
