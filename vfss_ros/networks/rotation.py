"""Tells which way up a picture is."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.dino import PATCH, Dino
from vfss_ros.networks.pixels import blank_image, bytes_to_batch
from vfss_ros.networks.weights import load_shipped
from vfss_ros.profiles import ROTATION_SIZE

FEATURES = 5 * 384


class RotationFeatures(nn.Module):
    """DINOv2's view of a small image as a whole, and of each quarter."""

    def __init__(self) -> None:
        super().__init__()
        self.side = ROTATION_SIZE[0] // PATCH
        self.dino = Dino(self.side, self.side)

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        return (blank_image(ROTATION_SIZE),)

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Return `(FEATURES,)`."""
        tokens = self.dino(bytes_to_batch(image, self))
        quarters = F.avg_pool2d(tokens[1:].T.reshape(1, -1, self.side, self.side), self.side // 2)
        return (torch.cat([tokens[0], quarters.flatten()]),)


class RotationScorer(RotationFeatures):
    """Adds the shipped linear classifier."""

    def __init__(self) -> None:
        super().__init__()
        self.classifier = load_shipped(nn.Linear(FEATURES, 4), "rotation")

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Return the log-chance that 0, 1, 2 or 3 clockwise quarter turns set it upright."""
        return (self.classifier(super().forward(image)[0]).log_softmax(0),)
