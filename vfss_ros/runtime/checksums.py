"""Whether a model's file is still what was downloaded or converted."""

import hashlib
import re
from pathlib import Path

from safetensors import SafetensorError, safe_open

from vfss_ros.errors import VfssError

CURE = "run `vfss prepare` once with a connection, or copy the folder from `vfss prepare --to`"
QUICK_BYTES = 300_000_000
"""A larger file would slow every start, so only a thorough check reads all of it."""


def seal(path: Path) -> None:
    """Write the checksum of `path` beside it, as `sha256sum` does."""
    _seal_of(path).write_text(f"{_digest(path, 'sha256')}  {path.name}\n", "utf-8")


def verify(path: Path, *, thorough: bool) -> None:
    """Refuse a damaged file. A user's own, which has no checksum, passes."""
    quick = not thorough and path.stat().st_size > QUICK_BYTES
    if not (_has_its_length(path) if quick else _has_its_checksum(path)):
        raise VfssError(f"{path.resolve()} is damaged: delete it, and then {CURE}")


def _has_its_length(path: Path) -> bool:
    if path.suffix != ".safetensors":
        return True
    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


def _has_its_checksum(path: Path) -> bool:
    if _seal_of(path).exists():
        return _seal_of(path).read_bytes()[:64] == _digest(path, "sha256").encode()
    # Hugging Face's cache links to a blob that is named by its SHA-256, or by its id in git.
    blob = path.readlink() if path.is_symlink() else path
    if blob.parent.name != "blobs" or not re.fullmatch("[0-9a-f]{64}|[0-9a-f]{40}", blob.name):
        return True
    header = b"blob %d\0" % path.stat().st_size
    return blob.name == (
        _digest(path, "sha256") if len(blob.name) == 64 else _digest(path, "sha1", header)
    )


def _seal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _digest(path: Path, algorithm: str, header: bytes = b"") -> str:
    digest = hashlib.new(algorithm, header)
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
