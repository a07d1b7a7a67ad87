"""File names for the results of `vfss segment`. Each replaces only one of the same input."""

import json
import os
import re
from collections.abc import Callable, Container, Mapping
from itertools import chain, count, product
from pathlib import Path
from typing import Any, NamedTuple

from vfss_ros.files import locked_folder, move_into

GENERATOR = "vfss segment"
PHOTO_ENDINGS = (".json", ".png", ".overlay.jpg")
STREAM_ENDINGS = (".json", ".masks", ".masks.bag", ".overlay.mp4")
ENDINGS = {*PHOTO_ENDINGS, *STREAM_ENDINGS}


class Origin(NamedTuple):
    """What a result was made from, and the endings that its files may have."""

    source: str
    topic: str
    endings: tuple[str, ...]


def origin_of(facts: Mapping[str, Any]) -> Origin:
    """Return the origin that a result's JSON states."""
    endings = STREAM_ENDINGS if "frames" in facts else PHOTO_ENDINGS
    return Origin(facts["source"], facts.get("topic", ""), endings)


def read_origin(path: Path) -> Origin | None:
    """Return the origin that `path` states, if it is a result's JSON."""
    try:
        with path.open("rb") as file:
            if GENERATOR.encode() not in (start := file.read(1 << 20)):
                return None
            facts = json.loads(start + file.read())
        return origin_of(facts) if facts["generator"] == GENERATOR else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_result(path: Path, read: Callable[[Path], Origin | None] = read_origin) -> bool:
    """Tell whether `path` is a part of a result."""
    for part, ending in product((path, path.parent), ENDINGS):
        if part.name.endswith(ending):
            origin = read(Path(f"{str(part).removesuffix(ending)}.json"))
            if origin and ending in origin.endings:
                return True
    return False


def draft_stem(stem: str) -> str:
    """Return the stem to write under. SQLite would take these signs for parts of a URL."""
    return re.sub("[?#%]", "_", stem)


class Results:
    """Puts results in `out`, where none replaces another, or one of the run's `sources`."""

    def __init__(self, out: Path, sources: Container[str]) -> None:
        self._out, self._sources = out, sources
        self._taken: set[str] = set()  # Many inputs of one name need not each ask the disk.

    def add(self, stage: Path, stem: str, origin: Origin) -> str:
        """Move the drafts in `stage` to `stem`, numbered until it is free, and return that."""
        numbered = chain([stem], (f"{stem}-{number}" for number in count(2)))
        with locked_folder(self._out):
            free = next(s for s in numbered if s not in self._taken and self._is_free(s, origin))
            drafts = sorted(stage.iterdir(), key=lambda path: path.suffix == ".json")
            move_into(self._out, {free + p.name.removeprefix(draft_stem(stem)): p for p in drafts})
        self._taken.add(free)
        return free

    def _is_free(self, stem: str, origin: Origin) -> bool:
        existing = [path for end in ENDINGS if os.path.lexists(path := self._out / f"{stem}{end}")]
        if existing and read_origin(self._out / f"{stem}.json") != origin:
            return False
        existing += (self._out / f"{stem}.masks").glob("*")
        return not any(os.path.realpath(path) in self._sources for path in existing)
