"""Dense features from frozen models: SigLIP 2 says what things are, DINOv2 where they end."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import SiglipVisionModel

from vfss_ros.model_store.sources import SIGLIP
from vfss_ros.networks.dino import Dino
from vfss_ros.networks.pixels import blank_image, bytes_to_batch
from vfss_ros.networks.weights import load_pretrained
from vfss_ros.profiles import PROFILES

_TILE = 224
_AFFINITY_TEMPERATURE = 0.1


class Features(NamedTuple):
    """One row for each cell. All but `dino` lie in SigLIP's text space.

    Attributes:
        own: what the cell shows.
        scene: the mean of `own` over the image.
        tiles: what the tiles around the cell show as a whole.
        dino: the cell's DINOv2 token.
    """

    own: Tensor
    scene: Tensor
    tiles: Tensor
    dino: Tensor


class Backbone(nn.Module):
    """Pools SigLIP's tokens for each cell over the cells that DINOv2 finds alike."""

    def __init__(self, profile: str) -> None:
        super().__init__()
        self.profile = PROFILES[profile]
        self.siglip = load_pretrained(SiglipVisionModel, SIGLIP)
        self.dino = Dino(*self.profile.cells[::-1])

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        return (blank_image(self.profile.encoder_size),)

    def forward(self, image: Tensor) -> Features:
        """Describe `(height, width, 3)` bytes of the profile's `encoder_size`."""
        batch = bytes_to_batch(image, self)
        dino = self.dino(_resized(batch, *self.dino.size_hw))[1:]
        tokens, tiles = self._siglip_tokens(batch)
        alike = F.normalize(dino, dim=-1)
        affinity = (alike @ alike.T / _AFFINITY_TEMPERATURE).softmax(-1)
        own = F.normalize(self._pool(affinity @ tokens), dim=-1)
        return Features(own, own.mean(0).expand_as(own), tiles, dino)

    def _siglip_tokens(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        """Return patch tokens and whole-tile embeddings, each brought to the cells."""
        tilings = self.profile.tilings
        views = torch.cat([_cut(_resized(batch, n * _TILE, n * _TILE), n) for n in tilings])
        output = self.siglip(pixel_values=2 * views - 1)
        wholes = F.normalize(output.pooler_output, dim=-1)[:, None]
        # Beside tiles, the view of the whole image counts half.
        shares = [min(n, 2) / sum(min(m, 2) for m in tilings) for n in tilings]
        return self._blend(output.last_hidden_state, shares), self._blend(wholes, shares)

    def _blend(self, tokens: Tensor, shares: list[float]) -> Tensor:
        tilings = self.profile.tilings
        mosaics = map(_join, tokens.split([n * n for n in tilings]), tilings)
        size = self.profile.cells[::-1]
        first, *others = (
            share * F.interpolate(mosaic, size, mode="bilinear")
            for share, mosaic in zip(shares, mosaics, strict=True)
        )
        return sum(others, first)[0].flatten(1).T

    def _pool(self, tokens: Tensor) -> Tensor:
        """Run SigLIP's attention pooling as if each row had all of the attention."""
        head = self.siglip.head
        weight, bias = head.attention.in_proj_weight.chunk(3), head.attention.in_proj_bias.chunk(3)
        pooled = head.attention.out_proj(F.linear(tokens, weight[2], bias[2]))
        return torch.as_tensor(pooled + head.mlp(head.layernorm(pooled)))


def _resized(batch: Tensor, height: int, width: int) -> Tensor:
    factor = min(int(batch.shape[2]) // height, int(batch.shape[3]) // width)
    large = F.interpolate(batch, (factor * height, factor * width), mode="bilinear")
    return F.avg_pool2d(large, factor)


def _cut(batch: Tensor, n: int) -> Tensor:
    """Cut one image into a batch of n x n tiles."""
    return batch.reshape(3, n, _TILE, n, _TILE).permute(1, 3, 0, 2, 4).flatten(0, 1)


def _join(tokens: Tensor, n: int) -> Tensor:
    """Lay `(n * n, side * side, channels)` out as `(1, channels, n * side, n * side)`."""
    side = round(int(tokens.shape[1]) ** 0.5)
    grid = tokens.reshape(n, n, side, side, -1).transpose(1, 2)
    return grid.reshape(1, n * side, n * side, -1).permute(0, 3, 1, 2)
