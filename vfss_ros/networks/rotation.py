"""Tells which way up a picture is."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import Dinov2Model

from vfss_ros.networks.pixels import Standardise, blank_image, bytes_to_batch
from vfss_ros.networks.weights import load_pretrained, load_shipped
from vfss_ros.runtime.models import DINO
from vfss_ros.runtime.profiles import ROTATION_SIZE

FEATURES = 5 * 384


class RotationFeatures(nn.Module):
    """DINOv2's view of a small image as a whole, and of each quarter."""

    def __init__(self) -> None:
        super().__init__()
        self.dino = load_pretrained(Dinov2Model, DINO)
        self.standardise = Standardise()
        self.side = ROTATION_SIZE[0] // self.dino.config.patch_size
        tokens = torch.empty(1, self.side**2 + 1, self.dino.config.hidden_size)
        positions = self.dino.embeddings.interpolate_pos_encoding(tokens, *ROTATION_SIZE)
        self.positions = nn.Buffer(positions.detach())

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        return (blank_image(ROTATION_SIZE),)

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Return `(FEATURES,)`."""
        embeddings = self.dino.embeddings
        patches = embeddings.patch_embeddings(self.standardise(bytes_to_batch(image, self)))
        tokens = torch.cat([embeddings.cls_token, patches], 1) + self.positions
        tokens = self.dino.layernorm(self.dino.encoder(tokens).last_hidden_state)[0]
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
