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


def choose_stem(stem: str, source: str, out: Path, sources: Container[str]) -> str:
    """Number `stem` until it replaces no file but an earlier result for the same `source`."""

    def is_free(candidate: str) -> bool:
        existing = [path for end in ENDINGS if (path := out / f"{candidate}{end}").exists()]
        existing += (out / f"{candidate}.masks").glob("*")
        is_own = _recorded_source(out / f"{candidate}.json") == source
        return all(is_own and os.path.realpath(path) not in sources for path in existing)

    return next(filter(is_free, chain([stem], (f"{stem}-{number}" for number in count(2)))))
