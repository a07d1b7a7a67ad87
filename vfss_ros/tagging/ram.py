"""The paper's tagger, RAM++: 4,585 tags, each with a threshold of its own."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from PIL import Image

from vfss_ros.engines.plain_torch import placement
from vfss_ros.errors import VfssError
from vfss_ros.files import read_text
from vfss_ros.model_store.sources import find_model
from vfss_ros.model_store.web_source import MAX_BYTES, WebSource
from vfss_ros.models import Models
from vfss_ros.networks.ram.model import SIDE
from vfss_ros.networks.ram.weights import load_ram
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag
from vfss_ros.vocabulary.spelling import clean_name

RAM_PLUS = "xinyu1205/recognize-anything-plus-model/ram_plus_swin_large_14m.pth"
# The tags and the thresholds are published with the authors' code, and not with the weights.
LISTS = WebSource(
    "xinyu1205/recognize-anything",
    files=("ram_tag_list.txt", "ram_tag_list_threshold.txt"),
    fix="beside the checkpoint",
    url="https://raw.githubusercontent.com/xinyu1205/recognize-anything/"
    "7cb804a8609e9f4b1a50b7f31436d2df40bb9481/ram/data",
    sha256=(
        "5d96d2f7225527480ad773aaac76b6e5c08a18adf6eae9ca7d2ab923d5e7bd8b",
        "b6f81d0de1bc7f9c251af512c413eae976c77dbfbadf700d4e3d90510f4c6447",
    ),
)

Item = TypeVar("Item")


class RamTagger:
    """Gives every tag whose probability is above its threshold."""

    slow = True

    def __init__(self, models: Models) -> None:
        given = models.settings.ram_model or RAM_PLUS
        checkpoint = find_model(given, "ram_model", Path(RAM_PLUS).name)
        beside = map(checkpoint.with_name, LISTS.files)
        lists = (path if path.is_file() else LISTS.folder() / path.name for path in beside)
        self._names, self._thresholds = _read_tags(*lists)
        self._device, precision = placement(models.engine.device)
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


def _read_tags(names_path: Path, thresholds_path: Path) -> tuple[list[str], torch.Tensor]:
    names = _read_list(names_path, clean_name)
    thresholds = _read_list(thresholds_path, _probability)
    if len(names) != len(thresholds):
        raise VfssError(
            f"{names_path} has {len(names)} lines, but {thresholds_path} has {len(thresholds)}"
        )
    return names, torch.tensor(thresholds)


def _read_list(path: Path, parse: Callable[[str], Item]) -> list[Item]:
    lines = read_text(path, MAX_BYTES).splitlines()
    try:
        return [parse(line) for line in lines if line.strip()]
    except ValueError as error:
        raise VfssError(f"{path}: {error}") from error


def _probability(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise VfssError(f"a threshold lies from 0 to 1, but one is {value}")
    return value
