"""The paper's segmenter: CAT-Seg, on CLIP or on the default backbone."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from vfss_ros.engines.engine import DeviceArray
from vfss_ros.engines.plain_torch import placement
from vfss_ros.errors import VfssError
from vfss_ros.files import PACKAGE_DATA
from vfss_ros.lexicon.text_cache import TextCache
from vfss_ros.model_store.sources import find_model
from vfss_ros.models import Models
from vfss_ros.networks.catseg import sliding
from vfss_ros.networks.catseg.models import ResidualCatSeg
from vfss_ros.networks.catseg.towers import Features, Towers
from vfss_ros.profiles import TABLE_ROWS
from vfss_ros.segmentation import catseg_files
from vfss_ros.segmentation.segmenter import Query, Request, Scores
from vfss_ros.view import View

OFFICIAL = "spaces/hamacojr/CAT-Seg-weights/model_base.pth"
SHIPPED = PACKAGE_DATA / "catseg" / "default.safetensors"
KEPT_PHRASES = 4 * TABLE_ROWS
_TEXT_BATCH = 64
_BLEND_SIZE = 160
"""The side of the square at which the crops' logits have their own size."""
_LONGEST_MASK = 2048


class CatSegSegmenter:
    """Gives each name its own probability in each place. The most probable name takes it."""

    def __init__(self, models: Models) -> None:
        settings = models.settings
        shipped = not settings.catseg_model and settings.profile != "paper"
        given = settings.catseg_model or OFFICIAL
        path = SHIPPED if shipped else find_model(given, "catseg_model", Path(OFFICIAL).name)
        self._models = models
        self._device, dtype = placement(models.engine.device)
        self._model = catseg_files.load(path, models).to(self._device)
        if settings.text == "caption" and not self._model.caption_reader:
            raise VfssError(
                f"text: {path} cannot read a caption; "
                "set catseg_model to a file from `vfss train catseg --text caption`"
            )
        self._precision = functools.partial(
            torch.autocast, self._device.type, dtype, enabled=dtype != torch.float32
        )
        self._slides = not isinstance(self._model, ResidualCatSeg)
        self._vectors = TextCache[Tensor](KEPT_PHRASES)
        if not self._model.towers:
            _ = models.encoder

    def prepare(self, request: Request) -> Query:
        """Embed the names, and the caption if the model reads one."""
        profile, put = self._models.profile, self._models.engine.put
        if not request.ids:
            grid = put(np.zeros((1, profile.slots, *profile.cells[::-1]), np.float32))
            return lambda view, earlier=None: Scores(grid, np.zeros(profile.slots, np.uint16), 1.0)  # noqa: ARG005
        wording = request.wording
        captions = [wording.caption] if wording.caption and self._model.caption_reader else []
        vectors = self._encode_text([*map(wording.phrase, request.ids), *captions])
        text, caption = vectors[: len(request.ids)], vectors[-1] if captions else None
        ids = np.array(list(request.ids.values()), np.uint16)

        def query(view: View, earlier: Scores | None = None) -> Scores:  # noqa: ARG001
            with self._precision():
                logits = [
                    self._model(features, text, caption) for features in self._encode_image(view)
                ]
            return self._score(torch.stack(logits), ids, view.size_wh)

        return query

    def _encode_text(self, phrases: Sequence[str]) -> Tensor:
        if not (towers := self._model.towers):
            return torch.tensor(self._models.space.vectors_of(phrases), device=self._device)
        vectors = self._vectors.get(phrases, functools.partial(_embed, towers))
        return torch.stack([vectors[phrase] for phrase in phrases]).to(self._device)

    def _encode_image(self, view: View) -> list[Features]:
        profile, towers = self._models.profile, self._model.towers
        if not towers:
            return [[torch.as_tensor(view.cells).float().unflatten(0, profile.cells[::-1])]]
        if self._slides:
            return towers.encode_images(sliding.views(torch.as_tensor(view.pixels)))
        image = self._models.engine.resize(view.pixels, profile.encoder_size)
        return towers.encode_images(torch.as_tensor(image)[None])

    def _score(self, logits: Tensor, ids: NDArray[np.uint16], size_wh: tuple[int, int]) -> Scores:
        """Give the slots to the names that win most, then to those that come nearest to it."""
        profile = self._models.profile
        maps = sliding.blend(logits, _BLEND_SIZE) if self._slides else logits[0].sigmoid()
        best, winners = maps.max(0)
        nearness = (maps / (best + 1e-30)).amax((1, 2))
        merit = winners.flatten().bincount(minlength=len(ids)) + nearness
        chosen = merit.topk(min(len(ids), profile.max_names)).indices
        shares = F.adaptive_avg_pool2d(maps[chosen], profile.cells[::-1])
        shares = shares / shares.sum(0).clamp(min=1)
        margins = 1, profile.slots - 1 - len(chosen)
        decode = None
        if self._slides:
            decode = functools.partial(self._decode, logits[:, chosen], size_wh)
        return Scores(
            grid=self._to_engine(F.pad(shares, (0, 0, 0, 0, *margins))[None]),
            ids=np.pad(ids[chosen.tolist()], margins),
            unnamed=1 - float(shares.sum(0).mean()),
            overflow=len(winners.unique()) > len(chosen),
            decode=decode,
        )

    def _decode(
        self, logits: Tensor, size_wh: tuple[int, int], least: float
    ) -> tuple[DeviceArray, DeviceArray]:
        """Take the argmax at the image's size, a name at a time, so that memory stays small."""
        scale = min(1.0, _LONGEST_MASK / max(size_wh))
        width, height = (max(1, round(side * scale)) for side in size_wh)
        best = logits.new_full((height, width), -1.0)
        slots = torch.zeros_like(best, dtype=torch.uint8)
        for slot, views in enumerate(logits.split(1, dim=1), 1):
            probability = sliding.resize(sliding.blend(views), (height, width))[0]
            slots.masked_fill_(probability > best, slot)
            best = best.maximum(probability)
        sure = best >= least
        return self._to_engine(slots * sure), self._to_engine(
            (255 * best * sure).round().to(torch.uint8)
        )

    def _to_engine(self, tensor: Tensor) -> DeviceArray:
        return self._models.engine.put(tensor.cpu().numpy())


def _embed(towers: Towers, phrases: list[str]) -> dict[str, Tensor]:
    """Return vectors that own their memory, since a row would keep its whole batch alive."""
    batches = (phrases[at : at + _TEXT_BATCH] for at in range(0, len(phrases), _TEXT_BATCH))
    rows = (row.clone() for batch in batches for row in towers.encode_text(batch).cpu())
    return dict(zip(phrases, rows, strict=True))
