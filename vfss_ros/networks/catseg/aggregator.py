"""From an image's costs to its logits: embed, aggregate in turns, and decode."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.catseg.architecture import Architecture, Stage
from vfss_ros.networks.catseg.blocks import ClassBlock, SpatialBlock


class Aggregator(nn.Module):
    """Works on one image. What its names have in common is computed once."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, stages = architecture.width, architecture.stages
        self.embedding = nn.Conv2d(1, width, 7, padding=3)
        self.image_guide = nn.Conv2d(architecture.dimensions, width, 3, padding=1)
        self.text_guide = nn.Linear(architecture.dimensions, width)
        self.layers = nn.ModuleList(_Layer(architecture) for _ in range(architecture.layers))
        widths = [width, *(stage.out for stage in stages)]
        self.decoder = nn.ModuleList(
            _Doubling(widths[index], stage, architecture.inner, 2 << index)
            for index, stage in enumerate(stages)
        )
        self.head = nn.Conv2d(widths[-1], 1, 3, padding=1)
        self.to(memory_format=torch.channels_last)

    def forward(
        self, costs: Tensor, text: Tensor, cells: Tensor, inner: Sequence[Tensor]
    ) -> Tensor:
        """Return `(names, height, width)` logits, twice as fine for each stage of the decoder.

        Args:
            costs: `(names, rows, columns)`.
            text: `(names, dimensions)` unit vectors.
            cells: `(rows, columns, dimensions)`.
            inner: for each stage, `(rows, columns, channels)`.
        """
        volume = self.embedding(costs[:, None]).permute(0, 2, 3, 1).contiguous()
        image_guide = self.image_guide(_planes(cells)).relu()[0].permute(1, 2, 0)
        text_guide = self.text_guide(text).relu()
        for layer in self.layers:
            volume = layer(volume, image_guide, text_guide)
        planes = volume.permute(0, 3, 1, 2)
        for doubling, features in zip(self.decoder, inner, strict=True):
            planes = doubling(planes, _planes(features))
        return torch.as_tensor(self.head(planes)[:, 0])


class _Layer(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.guide_norm = nn.LayerNorm(architecture.width)
        self.windows = SpatialBlock(architecture, shifted=False)
        self.shifted = SpatialBlock(architecture, shifted=True)
        self.classes = ClassBlock(architecture)

    def forward(self, volume: Tensor, image_guide: Tensor, text_guide: Tensor) -> Tensor:
        guide = self.guide_norm(image_guide)
        volume = self.shifted(self.windows(volume, guide), guide)
        return torch.as_tensor(self.classes(volume, text_guide))


class _Doubling(nn.Module):
    """Doubles each name's planes, and convolves them with `scale` times enlarged features."""

    def __init__(self, channels: int, stage: Stage, inner: int, scale: int) -> None:
        super().__init__()
        self.enlarge = nn.ConvTranspose2d(inner, stage.enlarged, scale, stride=scale)
        self.guide = nn.Conv2d(stage.enlarged, stage.guide, 3, padding=1)
        self.up = nn.ConvTranspose2d(channels, channels - stage.guide, 2, stride=2)
        self.conv1 = nn.Conv2d(channels, stage.out, 3, padding=1, bias=False)
        self.conv2 = nn.Conv2d(stage.out, stage.out, 3, padding=1, bias=False)
        self.norm1, self.norm2 = (nn.GroupNorm(stage.out // 16, stage.out) for _ in range(2))

    def forward(self, planes: Tensor, features: Tensor) -> Tensor:
        planes, guide = self.up(planes), self.guide(self.enlarge(features)).relu()
        own, guided = self.conv1.weight.split([planes.shape[1], guide.shape[1]], 1)
        planes = F.conv2d(planes, own, padding=1).add_(F.conv2d(guide, guided, padding=1))
        return torch.relu_(self.norm2(self.conv2(self.norm1(planes).relu_())))


def _planes(grid: Tensor) -> Tensor:
    return grid[None].permute(0, 3, 1, 2)
