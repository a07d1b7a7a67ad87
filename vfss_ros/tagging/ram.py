"""The paper's tagger, RAM++: 4,585 tags, each with a threshold of its own."""

import hashlib
import time
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar
from urllib.request import urlopen

import numpy as np
import torch
from PIL import Image

from vfss_ros.errors import VfssError
from vfss_ros.kit import Kit
from vfss_ros.networks.ram.model import SIDE
from vfss_ros.networks.ram.weights import load_ram
from vfss_ros.runtime.checkpoints import Checkpoint
from vfss_ros.runtime.files import atomic_path, cache_dir, read_text
from vfss_ros.runtime.placement import placement
from vfss_ros.runtime.store import find
from vfss_ros.runtime.view import View
from vfss_ros.vocabulary.names import clean_name
from vfss_ros.vocabulary.registry import Tag

RAM_PLUS = Checkpoint(
    "xinyu1205/recognize-anything-plus-model/ram_plus_swin_large_14m.pth", "ram_model"
)

# The tags and the thresholds are published with the authors' code, and not with the weights.
LISTS_URL = (
    "https://raw.githubusercontent.com/xinyu1205/recognize-anything/"
    "7cb804a8609e9f4b1a50b7f31436d2df40bb9481/ram/data"
)
LISTS_SHA256 = {
    "ram_tag_list.txt": "5d96d2f7225527480ad773aaac76b6e5c08a18adf6eae9ca7d2ab923d5e7bd8b",
    "ram_tag_list_threshold.txt": (
        "b6f81d0de1bc7f9c251af512c413eae976c77dbfbadf700d4e3d90510f4c6447"
    ),
}
MAX_LIST_BYTES = 2**20
DOWNLOAD_SECONDS = 30.0
_KEPT = "checkpoints/xinyu1205/recognize-anything"

Entry = TypeVar("Entry")


class RamTagger:
    """Gives every tag whose probability is above its threshold."""

    slow = True

    def __init__(self, kit: Kit) -> None:
        checkpoint = RAM_PLUS.path(kit.settings.ram_model)
        self._names, self._thresholds = _read_tags(*_find_lists(checkpoint.parent))
        self._device, precision = placement(kit.engine)
        self._model = load_ram(checkpoint, len(self._names)).to(self._device, precision)

    @torch.inference_mode()
    def tag(self, view: View) -> list[Tag]:
        """Return the names in `view`, the likeliest first."""
        image = Image.fromarray(view.image)
        pixels = torch.from_numpy(np.array(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)))
        scores = self._model(pixels.to(self._device)).float().sigmoid().cpu()
        found = (scores > self._thresholds).nonzero()[:, 0].tolist()
        tags: dict[str, Tag] = {}
        for index in sorted(found, key=lambda index: -scores[index]):
            tags.setdefault(name := self._names[index], Tag(name, float(scores[index])))
        return list(tags.values())


def _find_lists(beside: Path) -> list[Path]:
    """Return the two lists: those `beside` the checkpoint, or else the published ones."""
    return [
        (beside if (beside / name).is_file() else find(_KEPT, [*LISTS_SHA256], _fetch_lists)) / name
        for name in LISTS_SHA256
    ]


def _fetch_lists() -> Path:
    folder = cache_dir() / _KEPT
    missing = [name for name in LISTS_SHA256 if not (folder / name).is_file()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in missing:
            with atomic_path(folder / name) as partial:
                partial.write_bytes(_download(f"{LISTS_URL}/{name}", LISTS_SHA256[name]))
    except (OSError, HTTPException, ValueError) as error:
        urls = " and ".join(f"{LISTS_URL}/{name}" for name in missing)
        raise VfssError(
            f"RAM's tag lists are not on disk and could not be downloaded ({error}): "
            f"save {urls} in {folder}, or beside the checkpoint"
        ) from error
    return folder


def _download(url: str, sha256: str) -> bytes:
    deadline, content = time.monotonic() + DOWNLOAD_SECONDS, b""
    with urlopen(url, timeout=DOWNLOAD_SECONDS) as response:
        while len(content) <= MAX_LIST_BYTES and (block := response.read1(MAX_LIST_BYTES)):
            if time.monotonic() > deadline:  # The socket's limit starts anew with each byte.
                raise TimeoutError("timed out")
            content += block
    if hashlib.sha256(content).hexdigest() != sha256:
        raise ValueError("wrong checksum")
    return content


def _read_tags(names_path: Path, thresholds_path: Path) -> tuple[list[str], torch.Tensor]:
    names = _read_list(names_path, clean_name)
    thresholds = _read_list(thresholds_path, _probability)
    if len(names) != len(thresholds):
        raise VfssError(
            f"{names_path} has {len(names)} lines, but {thresholds_path} has {len(thresholds)}"
        )
    return names, torch.tensor(thresholds)


def _read_list(path: Path, parse: Callable[[str], Entry]) -> list[Entry]:
    lines = read_text(path, MAX_LIST_BYTES).splitlines()
    try:
        return [parse(line) for line in lines if line.strip()]
    except ValueError as error:
        raise VfssError(f"{path}: {error}") from error


def _probability(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise VfssError(f"a threshold lies from 0 to 1, but one is {value}")
    return value
