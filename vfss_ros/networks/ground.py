"""Tells ground from what stands on it, in one frame and without a name."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.pixels import Standardise, blank_image, bytes_to_batch
from vfss_ros.networks.tracker import mobilenet_stages
from vfss_ros.networks.weights import load_shipped
from vfss_ros.profiles import GROUND_SIZES


class GroundNetwork(nn.Module):
    """The first stages of MobileNetV3, and a decoder back up to half the image's size."""

    def __init__(self, *, pretrained_trunk: bool = False) -> None:
        """Build the network. Only training starts from the ImageNet trunk."""
        super().__init__()
        self.trunk = nn.ModuleList(mobilenet_stages(pretrained=pretrained_trunk))
        self.standardise = Standardise()
        self.from16 = nn.Sequential(nn.Conv2d(112, 64, 3, padding=2, dilation=2), nn.ReLU())
        self.from8, self.at8 = nn.Conv2d(40, 64, 1), _mixer(64, 32)
        self.from4, self.at4 = nn.Conv2d(24, 32, 1), _mixer(32, 24)
        self.from_contrast = nn.Conv2d(3, 32, 8, stride=4, padding=2)
        self.to_logits = nn.Conv2d(24, 3 * 4, 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        """Turn `(batch, 3, height, width)` from 0 to 1 into logits of ground, thing and stuff."""
        at4 = self.trunk[1](self.trunk[0](self.standardise(images)))
        at8 = self.trunk[2](at4)
        coarse = self.at8(self.from8(at8) + _enlarged(self.from16(self.trunk[3](at8)), 2))
        # A dark thing on a dark road shows only in proportion to its surroundings.
        around = _surroundings(images)
        contrast = self.from_contrast(4 * (images - around) / (images + around + 0.05))
        fine = self.at4(self.from4(at4) + contrast + _enlarged(coarse, 2))
        return F.pixel_shuffle(self.to_logits(fine), 2)


class GroundScorer(nn.Module):
    """The shipped network, for images of one of `GROUND_SIZES`."""

    def __init__(self, shape: str) -> None:
        super().__init__()
        self.size = GROUND_SIZES[shape]
        self.network = load_shipped(GroundNetwork(), "ground")

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        return (blank_image(self.size),)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Return the chances of ground and of a thing, from 0 to 255."""
        chances = (255 * self.network(bytes_to_batch(image, self))[0].softmax(0)).round()
        return chances[0].to(torch.uint8), chances[1].to(torch.uint8)


def _mixer(channels: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.ReLU(), nn.Conv2d(channels, outputs, 3, padding=1), nn.ReLU())


def _surroundings(images: Tensor) -> Tensor:
    """Average over 16x16 pixels and interpolate. On three channels, products do that quickest."""
    rows, columns = (
        torch.eye(int(side) // 16, dtype=images.dtype, device=images.device)[None]
        for side in images.shape[2:]
    )
    pools = [each[0].repeat_interleave(16, 1) / 16 for each in (rows, columns)]
    spreads = [F.interpolate(each, scale_factor=16.0, mode="linear")[0] for each in (rows, columns)]
    return spreads[0].T @ (pools[0] @ images @ pools[1].T) @ spreads[1]


def _enlarged(grid: Tensor, factor: int) -> Tensor:
    return F.interpolate(grid, scale_factor=float(factor), mode="bilinear")
