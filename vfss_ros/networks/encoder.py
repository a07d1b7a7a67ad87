"""An image in, a vector for each cell out, whose product with a name's vector is a logit."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.networks.backbone import Backbone, Features
from vfss_ros.networks.weights import load_shipped
from vfss_ros.profiles import DIMENSIONS

_DINO_DIMENSIONS = 384
SHARPNESS = 80.0
LOGIT_GAIN = 1.3
"""Smoothing comes after the head, and would leave its probabilities too timid."""


class Head(nn.Module):
    """A trained correction to the backbone. Untrained, it passes `Features.own` through.

    It is almost linear and never sees a name, which is why it helps names it was not trained on.
    """

    def __init__(self) -> None:
        super().__init__()
        self.from_dino = nn.Linear(_DINO_DIMENSIONS, DIMENSIONS)
        self.from_own = nn.Linear(DIMENSIONS, DIMENSIONS, bias=False)
        self.gates = nn.Linear(_DINO_DIMENSIONS + 1, 3)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        self.dropout = nn.Dropout(0.25)
        self.means = nn.Buffer(torch.zeros(2, DIMENSIONS))
        """Of `own` and of `tiles`, over the training set."""

    def forward(self, features: Features) -> Tensor:
        """Return `(cells, DIMENSIONS)`."""
        own, scene, tiles, dino = features
        dino = self.dropout(F.layer_norm(dino, (_DINO_DIMENSIONS,)))
        # The factors set how fast each part learns, under one learning rate.
        agreement = 100 * ((own * tiles).sum(-1, keepdim=True) - 0.6)
        gates = 60 * self.gates(torch.cat([dino, agreement], -1))
        return torch.as_tensor(
            (SHARPNESS + gates[:, :1]) * own
            + gates[:, 1:2] * (scene - self.means[0])
            + gates[:, 2:] * (tiles - self.means[1])
            + self.from_dino(dino)
            + self.from_own(self.dropout(15 * (own - self.means[0])))
        )


class Encoder(nn.Module):
    """The backbone and head of a profile, as one graph."""

    def __init__(self, profile: str) -> None:
        super().__init__()
        self.backbone = Backbone(profile)
        self.head = load_shipped(Head(), f"head-{profile}")

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        return self.backbone.examples()

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Return `(cells, DIMENSIONS)`, row by row."""
        return (LOGIT_GAIN * self.head(self.backbone(image)),)
