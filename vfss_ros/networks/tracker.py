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
from vfss_ros.runtime.profiles import KEY_CHANNELS

TRUNK = "mobilenetv3_large_100.ra_in1k"
DOTS = 4
"""Output pixels along the side of a place."""

_GUIDE, _WAVES = 16, 4


class Look(NamedTuple):
    """An image as the tracker sees it: `(batch, channels, rows, columns)` each."""

    keys: Tensor
    swatches: Tensor
    dots: Tensor


class Tracker(nn.Module):
    """Attention from each place of a frame to the places of a keyframe that look and lie alike."""

    def __init__(self, *, pretrained_trunk: bool = False) -> None:
        """Build the network. Only training starts from the ImageNet trunk."""
        super().__init__()
        trunk = timm.create_model(TRUNK, pretrained=pretrained_trunk)
        stages = list(trunk.get_submodule("blocks").children())
        self.stride2 = nn.Sequential(trunk.get_submodule("conv_stem"), trunk.get_submodule("bn1"))
        self.stride2.append(stages[0])
        self.stride4, self.stride8 = stages[1], stages[2]
        self.stride16 = nn.Sequential(stages[3], stages[4])
        self.from16, self.from8 = nn.Conv2d(112, 96, 1), nn.Conv2d(40, 96, 1)
        self.to_place = nn.Sequential(
            nn.ReLU(),
            nn.Conv2d(96, 96, 3, padding=1, groups=96),
            nn.Conv2d(96, KEY_CHANNELS + _GUIDE, 1),
        )
        self.from4, self.from2 = nn.Conv2d(24, _GUIDE, 3, padding=1), nn.Conv2d(16, _GUIDE, 1)
        self.to_dot = nn.Sequential(nn.ReLU(), nn.Conv2d(_GUIDE, _GUIDE, 1))
        # Logarithms of the weights of likeness and of each wave of nearness.
        self.still_weights = nn.Parameter(torch.tensor([15.0, 8.0, 4.0, 3.0, 2.0]).log())
        self.moving_weights = nn.Parameter(torch.tensor([20.0, 3.0, 2.0, 1.0, 0.5]).log())
        self.motion_weights = nn.Parameter(torch.tensor([25.0, 8.0, 8.0]).log())
        self.nothing = nn.Parameter(torch.tensor(0.6))
        self.dot_weight = nn.Parameter(torch.tensor(8.0).log())
        self.dot_bias = nn.Parameter(
            -(torch.cdist(_lattice(DOTS, DOTS), 3 * _lattice(3, 3)) ** 2) / 2
        )
        self.standardise = Standardise()

    def look(self, images: Tensor) -> Look:
        """Describe `(batch, 3, height, width)` images from 0 to 1, with sides a multiple of 16."""
        at2 = self.stride2(self.standardise(images))
        at4 = self.stride4(at2)
        at8 = self.stride8(at4)
        places = self.to_place(self.from8(at8) + _doubled(self.from16(self.stride16(at8))))
        dots = F.normalize(self.to_dot(self.from2(at2) + _doubled(self.from4(at4))))
        swatches = F.normalize(places[:, KEY_CHANNELS:] + F.avg_pool2d(dots, DOTS))
        return Look(F.normalize(places[:, :KEY_CHANNELS]), swatches, dots)

    def settle(self, keys: Tensor, scores: Tensor) -> Tensor:
        """Share an image's own scores among nearby places that look alike."""
        described = _describe(keys, _places(keys), self.still_weights)
        return _attend(described, described, scores)

    def follow(self, keys: Tensor, old_keys: Tensor, old_scores: Tensor, motion: Tensor) -> Tensor:
        """Carry scores from a keyframe. Slot 0 gets whatever the keyframe did not show."""
        places = _places(keys)
        queries = _describe(keys, places + motion, self.moving_weights)
        known = _describe(old_keys, places, self.moving_weights)
        weights = self.moving_weights.exp()
        unmatched = self.nothing * (weights[0] + 2 * weights[1:].sum())
        certain = torch.ones_like(unmatched)
        return _attend(queries, _with_row(known, unmatched), _with_row(old_scores, certain))

    def motion(self, keys: Tensor, old_keys: Tensor) -> Tensor:
        """Estimate a smooth `(batch, places, 2)` field of where each place lay in the keyframe."""
        sharpness, trust, locality = self.motion_weights.exp()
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

    def paint(self, look: Look, scores: Tensor) -> Tensor:
        """Let each dot mix the 3x3 places around it: `(batch, places, DOTS * DOTS, slots)`."""
        rows, columns = look.keys.shape[2:]
        around = _neighbours(rows, columns, scores.device)
        dots = _rows(F.pixel_unshuffle(look.dots, DOTS)).unflatten(2, (_GUIDE, DOTS * DOTS))
        swatches = self.dot_weight.exp() * _rows(look.swatches)
        likeness: Tensor = dots.transpose(-1, -2) @ _take(swatches, around).transpose(-1, -2)
        return (likeness + self.dot_bias).softmax(-1) @ _take(scores, around)


def dots_to_image(dots: Tensor, look: Look) -> Tensor:
    """Arrange `(batch, places, DOTS * DOTS, ...)` as `(batch, height, width, ...)`."""
    blocks: Tensor = dots.unflatten(2, (DOTS, DOTS)).unflatten(1, look.keys.shape[2:])
    return blocks.transpose(2, 3).flatten(3, 4).flatten(1, 2)


def resample(scores: Tensor, keys: Tensor) -> Tensor:
    """Bring `(batch, slots, rows, columns)` scores to the places of `keys`."""
    return _rows(F.interpolate(scores, keys.shape[2:], mode="bilinear"))


def _describe(keys: Tensor, places: Tensor, log_weights: Tensor) -> Tensor:
    """Return rows whose dot product is likeness plus a sum of cosines of the offset between them.

    The first channel is 1, through which a key can hold a logit that is the same for every query.
    """
    roots = (log_weights / 2).exp()
    waves = math.pi / 2 * 2 ** torch.arange(_WAVES, device=keys.device, dtype=places.dtype)
    angles = places[..., None] * waves
    nearness = (torch.cat([angles.cos(), angles.sin()], -2) * roots[1:]).flatten(-2)
    rows = torch.cat([roots[0] * _rows(keys), nearness.expand(len(keys), -1, -1)], -1)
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
