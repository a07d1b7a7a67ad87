"""Small files that are published on the web, and not on the Hub."""

import hashlib
import time
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from vfss_ros.errors import VfssError
from vfss_ros.files import atomic_path
from vfss_ros.model_store.cache import cache_dir
from vfss_ros.model_store.sources import ModelSource

DOWNLOAD_SECONDS = 30.0
MAX_BYTES = 2**20


@dataclass(frozen=True)
class WebSource(ModelSource):
    """`files` lie below `url`, and have the checksums `sha256`."""

    url: str = ""
    sha256: tuple[str, ...] = ()

    def _fetch(self, *, download: bool) -> Path:  # noqa: ARG002
        folder = cache_dir() / self.cache_name
        missing = [file for file in self.files if not (folder / file).is_file()]
        try:
            for file in missing:
                with atomic_path(folder / file) as partial:
                    checksum = self.sha256[self.files.index(file)]
                    partial.write_bytes(_download(f"{self.url}/{file}", checksum))
        except (OSError, HTTPException, ValueError) as error:
            urls = " and ".join(f"{self.url}/{file}" for file in missing)
            raise VfssError(
                f"{self.repository} is not on disk and could not be downloaded ({error}): "
                f"save {urls} in {folder}, or {self.fix}"
            ) from error
        return folder


def _download(url: str, sha256: str) -> bytes:
    deadline, content = time.monotonic() + DOWNLOAD_SECONDS, b""
    with urlopen(url, timeout=DOWNLOAD_SECONDS) as response:
        while len(content) <= MAX_BYTES and (block := response.read1(MAX_BYTES)):
            if time.monotonic() > deadline:  # The socket's limit starts anew with each byte.
                raise TimeoutError("timed out")
            content += block
    if hashlib.sha256(content).hexdigest() != sha256:
        raise ValueError("wrong checksum")
    return content
