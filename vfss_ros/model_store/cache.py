"""The cache: files are checked as they are found there, and can be gathered in a folder."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from vfss_ros.files import atomic_path
from vfss_ros.model_store.checksums import verify, write_checksum

_gatherings: list[tuple[Path | None, set[Path]]] = []
"""For each that is under way: the usual cache if another stands in for it, and what was found."""


def cache_dir() -> Path:
    """Return the folder of all that is converted or gathered: `$VFSS_CACHE`, or the user's."""
    folder = Path(os.environ.get("VFSS_CACHE") or user_cache_path("vfss_ros"))
    return folder.expanduser().absolute()


def find(
    name: str, files: Sequence[str], fetch: Callable[[], Path], *, extras: Sequence[str] = ()
) -> Path:
    """Return the cache's folder `name` if it has `files`, or else the folder that `fetch` gives.

    Files that match the patterns `extras` belong to the model too.
    """
    usual, found = _gatherings[-1] if _gatherings else (None, set())
    folder = kept = cache_dir() / name
    if not has_files(kept, files):
        folder = usual / name if usual and has_files(usual / name, files) else fetch()
        if usual and folder != kept:
            for file in _members(folder, files, extras):
                _copy(folder / file, kept / file)
            folder = kept
    for path in {folder / file for file in _members(folder, files, extras)} - found:
        verify(path, thorough=bool(_gatherings))
        found.add(path)
    return folder


@contextmanager
def gathering(into: Path | None = None) -> Iterator[set[Path]]:
    """Yield a set that gains each file that is found, once it has been checked in full.

    The folder `into` is the cache meanwhile, and gets a copy of what lies elsewhere.
    """
    usual = cache_dir()
    _gatherings.append((usual if into else None, set()))
    if into:
        os.environ["VFSS_CACHE"] = str(into)
    try:
        yield _gatherings[-1][1]
    finally:
        _gatherings.pop()
        if into:
            os.environ["VFSS_CACHE"] = str(usual)


def has_files(folder: Path, files: Sequence[str]) -> bool:
    """Tell whether all of `files` are in `folder`."""
    return all((folder / file).is_file() for file in files)


def _members(folder: Path, files: Sequence[str], extras: Sequence[str]) -> list[str]:
    """List `files` last, so that a copy which was interrupted does not pass for a whole one."""
    matches = {path.name for pattern in extras for path in folder.glob(pattern) if path.is_file()}
    return [*matches - set(files), *files]


def _copy(source: Path, target: Path) -> None:
    verify(source, thorough=True)
    with atomic_path(target) as partial:
        shutil.copyfile(source, partial)
        write_checksum(partial)
