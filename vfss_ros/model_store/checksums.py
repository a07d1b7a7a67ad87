"""Whether a model's file is still what was downloaded or converted."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path
from safetensors import SafetensorError, safe_open

from vfss_ros.errors import VfssError

HOW_TO_PREPARE = (
    "run `vfss prepare` once with a connection, or copy the folder from `vfss prepare --to`"
)
QUICK_BYTES = 300_000_000
"""A larger file would slow every start, so it is read again only when it has changed."""


def write_checksum(path: Path) -> None:
    """Write the checksum of `path` beside it, as `sha256sum` does."""
    _checksum_file(path).write_text(f"{_digest(path, 'sha256')}  {path.name}\n", "utf-8")


def verify(path: Path, *, thorough: bool) -> None:
    """Refuse a damaged file. A `thorough` check reads even a large one that has not changed."""
    size, expected = path.stat().st_size, _expected_checksum(path)
    if not expected:
        whole = _has_its_length(path)
    elif size > QUICK_BYTES:
        whole = _matches_since_last_change(path, expected, thorough=thorough)
    else:
        whole = _matches(path, expected)
    if not whole:
        raise VfssError(f"{path.resolve()} is damaged: delete it, and then {HOW_TO_PREPARE}")


def _expected_checksum(path: Path) -> str:
    """Return a SHA-256, an id in git, or nothing for a file of the user's own."""
    if _checksum_file(path).exists():
        return _checksum_file(path).read_text("ascii", "replace")[:64].ljust(64)
    # Hugging Face's cache links to a blob that is named by one of the two.
    blob = path.readlink() if path.is_symlink() else path
    named = blob.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}|[0-9a-f]{40}", blob.name)
    return blob.name if named else ""


def _matches(path: Path, expected: str) -> bool:
    if len(expected) == 64:
        return expected == _digest(path, "sha256")
    return expected == _digest(path, "sha1", b"blob %d\0" % path.stat().st_size)


def _matches_since_last_change(path: Path, expected: str, *, thorough: bool) -> bool:
    """Keep the outcome in the user's own cache, since `VFSS_CACHE` may be read-only or copied."""
    stat = path.stat()
    state = ascii((expected, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()
    record = user_cache_path("vfss_ros") / "checked" / name
    with suppress(OSError):
        if not thorough and record.read_bytes() == state.encode():
            return True
    whole = _matches(path, expected)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(state if whole else "", "ascii")
    return whole


def _has_its_length(path: Path) -> bool:
    if path.suffix != ".safetensors":
        return True
    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _digest(path: Path, algorithm: str, header: bytes = b"") -> str:
    digest = hashlib.new(algorithm, header)
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
