"""The per-frame network: it carries a keyframe's scores to a frame, and onto that frame's edges.

It knows no names. Scores are `(batch, places, slots)` probabilities, and slot 0 means "new".
"""

import math
from typing import NamedTuple

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.pixels import Standardise
from vfss_ros.profiles import KEY_CHANNELS, STRIDE

TRUNK = "mobilenetv3_large_100.ra_in1k"
DOTS = 4
"""Output pixels along the side of a place."""

_TEXTURE, _GUIDE = 23, 16


class FrameFeatures(NamedTuple):
    """An image as the tracker sees it: `(batch, channels, rows, columns)` each.

    Attributes:
        keys: what finds a place again in another frame.
        textures: with `colours`, what tells which places of one frame belong together.
        colours: the mean of each place, from 0 to 1.
        guides: with `dots`, what tells which place an output pixel belongs to.
        dots: `DOTS` times finer than the others.
    """

    keys: Tensor
    textures: Tensor
    colours: Tensor
    guides: Tensor
    dots: Tensor


class Positive(nn.Module):
    """Positive numbers that training can change by a large factor in few steps."""

    def __init__(self, *values: float) -> None:
        super().__init__()
        self.exponents = nn.Parameter(torch.tensor(values).log() / 3)

    def forward(self) -> Tensor:
        """Return the numbers."""
        return (3 * self.exponents).exp()


class Nearness(nn.Module):
    """Describes coordinates so that a dot product is a sum of cosines of their differences.

    Unlike a squared distance, that is bounded: it suits half precision and forgives outliers.
    """

    def __init__(self, lowest_frequency: float, *weights: float) -> None:
        super().__init__()
        self.weights = Positive(*weights)
        octaves = 2.0 ** torch.arange(len(weights))
        self.frequencies = nn.Buffer(lowest_frequency * octaves, persistent=False)

    def forward(self, coordinates: Tensor) -> Tensor:
        """Turn `(..., axes)` into `(..., 2 * axes * weights)`."""
        angles = coordinates[..., None] * self.frequencies
        waves: Tensor = torch.cat([angles.cos(), angles.sin()], -2) * self.weights().sqrt()
        return waves.flatten(-2)


class Tracker(nn.Module):
    """Attention from each place of a frame to the places of a keyframe that look and lie alike."""

    def __init__(self, *, pretrained_trunk: bool = False) -> None:
        """Build the network. Only training starts from the ImageNet trunk."""
        super().__init__()
        self.stride2, self.stride4, self.stride8, self.stride16 = mobilenet_stages(
            pretrained=pretrained_trunk
        )
        self.from16, self.from8 = nn.Conv2d(112, 96, 1), nn.Conv2d(40, 96, 1)
        self.to_place = nn.Sequential(
            nn.ReLU(),
            nn.Conv2d(96, 96, 3, padding=1, groups=96),
            nn.Conv2d(96, KEY_CHANNELS + _TEXTURE + _GUIDE, 1),
        )
        self.from4, self.from2 = nn.Conv2d(24, _GUIDE, 3, padding=1), nn.Conv2d(16, _GUIDE, 1)
        self.to_dot = nn.Sequential(nn.ReLU(), nn.Conv2d(_GUIDE, _GUIDE, 1))
        self.texture_weight, self.key_weight = Positive(8.0), Positive(24.0)
        self.near_in_colour = Nearness(math.pi, 5.0, 2.5, 0.8, 0.3)
        self.near_in_place = Nearness(math.pi / 2, 6.0, 2.5, 1.0, 0.3)
        self.near_after_motion = Nearness(math.pi / 2, 2.5, 1.5, 1.0, 0.5)
        self.motion_weights = Positive(30.0, 9.0, 5.0)
        self.unmatched_share = nn.Parameter(torch.tensor(0.7))
        self.dot_weight = Positive(12.0)
        self.dot_bias = nn.Parameter(
            -(torch.cdist(_lattice(DOTS, DOTS), 3 * _lattice(3, 3)) ** 2) / 2
        )
        self.standardise = Standardise()

    def encode(self, images: Tensor) -> FrameFeatures:
        """Describe `(batch, 3, height, width)` images from 0 to 1, with sides a multiple of 16."""
        at2 = self.stride2(self.standardise(images))
        at4 = self.stride4(at2)
        at8 = self.stride8(at4)
        places = self.to_place(self.from8(at8) + _doubled(self.from16(self.stride16(at8))))
        dots = F.normalize(self.to_dot(self.from2(at2) + _doubled(self.from4(at4))))
        keys, textures, guides = places.split([KEY_CHANNELS, _TEXTURE, _GUIDE], 1)
        guides = F.normalize(guides + F.avg_pool2d(dots, DOTS))
        colours = F.avg_pool2d(images, STRIDE)
        return FrameFeatures(F.normalize(keys), F.normalize(textures), colours, guides, dots)

    def smooth(
        self, features: FrameFeatures, grid: Tensor, *, steps: int = 2, texture: float = 1.0
    ) -> Tensor:
        """Spread a `(batch, slots, rows, columns)` grid among nearby places that look alike.

        More `steps`, or less weight on `texture`, spread it further.
        """
        scores = _rows(F.interpolate(grid, features.keys.shape[2:], mode="bilinear"))
        described = _describe(
            (texture * self.texture_weight()).sqrt() * _rows(features.textures),
            self.near_in_colour(_rows(features.colours)),
            self.near_in_place(_places(features.keys)),
        )
        for _ in range(steps):
            scores = _attend(described, described, scores)
        return scores

    def propagate(
        self, keys: Tensor, old_keys: Tensor, old_scores: Tensor, motion: Tensor
    ) -> Tensor:
        """Carry scores from a keyframe. Slot 0 gets whatever the keyframe did not show."""
        places, weight, near = _places(keys), self.key_weight(), self.near_after_motion
        queries = _describe(weight.sqrt() * _rows(keys), near(places + motion))
        known = _describe(weight.sqrt() * _rows(old_keys), near(places))
        unmatched = self.unmatched_share * (weight + 2 * near.weights().sum())
        certain = torch.ones_like(unmatched)
        return _attend(queries, _with_row(known, unmatched), _with_row(old_scores, certain))

    def motion(self, keys: Tensor, old_keys: Tensor) -> Tensor:
        """Estimate a smooth `(batch, places, 2)` field of where each place lay in the keyframe."""
        sharpness, trust, locality = self.motion_weights()
        coarse, old = (F.normalize(F.avg_pool2d(each, 2)) for each in (keys, old_keys))
        places = _places(coarse)
        likeness = _rows(coarse) @ old.flatten(2)
        distance = (places[:, None] - places).square().sum(-1)
        logits = sharpness * likeness - distance
        match = logits.softmax(-1)
        # Only distinct, mutual matches get a vote.
        mutual = (match * logits.softmax(-2)).sum(-1)
        votes = (trust * mutual[:, None] - locality * distance).softmax(-1)
        shift = votes @ (match @ places - places)
        return _rows(_doubled(shift.transpose(-1, -2).unflatten(2, coarse.shape[2:])))

    def upsample(self, features: FrameFeatures, scores: Tensor) -> Tensor:
        """Let each dot mix the 3x3 places around it: `(batch, places, DOTS * DOTS, slots)`."""
        rows, columns = features.keys.shape[2:]
        around = _neighbours(rows, columns, scores.device)
        dots = _rows(F.pixel_unshuffle(features.dots, DOTS)).unflatten(2, (_GUIDE, DOTS * DOTS))
        guides = self.dot_weight() * _rows(features.guides)
        # The dots stay the last axis, since a softmax along one of nine would not vectorise.
        likeness: Tensor = _take(guides, around) @ dots + self.dot_bias.T
        return likeness.softmax(-2).transpose(-1, -2) @ _take(scores, around)


def mobilenet_stages(*, pretrained: bool) -> list[nn.Module]:
    """Return the parts of MobileNetV3 that lead to strides of 2, 4, 8 and 16."""
    trunk = timm.create_model(TRUNK, pretrained=pretrained)
    stages = list(trunk.get_submodule("blocks").children())
    stem = trunk.get_submodule("conv_stem"), trunk.get_submodule("bn1")
    return [nn.Sequential(*stem, stages[0]), stages[1], stages[2], nn.Sequential(*stages[3:5])]


def dots_to_image(dots: Tensor, features: FrameFeatures) -> Tensor:
    """Arrange `(batch, places, DOTS * DOTS, ...)` as `(batch, height, width, ...)`."""
    blocks: Tensor = dots.unflatten(2, (DOTS, DOTS)).unflatten(1, features.keys.shape[2:])
    return blocks.transpose(2, 3).flatten(3, 4).flatten(1, 2)


def _describe(first: Tensor, *others: Tensor) -> Tensor:
    """Join rows behind a 1, through which a key can offer one logit to all queries."""
    rows = torch.cat([first, *(other.expand(first.shape[0], -1, -1) for other in others)], -1)
    return F.pad(rows, (1, 0), value=1.0)


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    one_head = F.scaled_dot_product_attention(
        queries[:, None], keys[:, None], values[:, None], scale=1.0
    )
    return one_head[:, 0]


def _with_row(rows: Tensor, first: Tensor) -> Tensor:
    """Add a row that is zero but for its first channel."""
    return torch.cat([rows, F.pad(first.expand(len(rows), 1, 1), (0, rows.shape[2] - 1))], 1)


def _lattice(rows: int, columns: int, device: torch.device | None = None) -> Tensor:
    """Return the x and y of the centres of a grid of cells that covers -1 to 1."""
    y, x = ((2 * torch.arange(n, device=device) + 1) / n - 1 for n in (rows, columns))
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1).flatten(0, 1)


def _places(grid: Tensor) -> Tensor:
    return _lattice(grid.shape[2], grid.shape[3], grid.device).to(grid.dtype)


def _neighbours(rows: int, columns: int, device: torch.device) -> Tensor:
    """Return `(places, 9)` indices, repeating the border."""
    steps = torch.arange(-1, 2, device=device)
    y, x = (
        (torch.arange(n, device=device)[:, None] + steps).clamp(0, n - 1) for n in (rows, columns)
    )
    return (y[:, None, :, None] * columns + x[None, :, None, :]).reshape(-1, 9)


def _take(rows: Tensor, indices: Tensor) -> Tensor:
    return torch.unflatten(rows.index_select(1, indices.flatten()), 1, indices.shape)


def _rows(grid: Tensor) -> Tensor:
    return grid.flatten(2).transpose(-1, -2)


def _doubled(grid: Tensor) -> Tensor:
    return F.interpolate(grid, scale_factor=2.0, mode="bilinear")
