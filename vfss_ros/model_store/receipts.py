"""What `vfss prepare` has got ready, so that it need not run twice and can be checked."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from vfss_ros.files import atomic_path
from vfss_ros.model_store.cache import cache_dir
from vfss_ros.model_store.versions import version_folder


class Receipt(BaseModel):
    """The files that one run of `vfss prepare` needed.

    Attributes:
        title: names the run for people. A later run with the same title takes its place.
        request: a digest of all that was asked for.
        files: relative to the cache if they lie in it, so that it can be moved.
    """

    title: str
    request: str
    files: list[Path]

    @property
    def paths(self) -> list[Path]:
        """Where the files belong."""
        return [cache_dir() / file for file in self.files]


def write_receipt(title: str, request: str, paths: Collection[Path]) -> None:
    """Note that `request` needs `paths`, unless the cache is read-only."""
    cache = cache_dir()
    files = [path.relative_to(cache) if path.is_relative_to(cache) else path for path in paths]
    receipt = Receipt(title=title, request=request, files=sorted(files))
    name = "-".join(filter(str.isalnum, title.replace(",", "").split()))
    with suppress(OSError), atomic_path(version_folder() / f"{name}.json") as partial:
        partial.write_text(receipt.model_dump_json(indent=2), "utf-8")


def read_receipts() -> list[Receipt]:
    """Return the receipts for this version of the networks, less any that cannot be read."""
    receipts = []
    for path in sorted(version_folder().glob("*.json")):
        with suppress(OSError, ValidationError):
            receipts.append(Receipt.model_validate_json(path.read_bytes()))
    return receipts
