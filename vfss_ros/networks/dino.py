"""DINOv2 for images of one size."""

import torch
from torch import Tensor, nn
from transformers import Dinov2Model

from vfss_ros.model_store.sources import DINO
from vfss_ros.networks.pixels import Standardise
from vfss_ros.networks.weights import load_pretrained

PATCH = 14


class Dino(nn.Module):
    """Keeps its positions, which DINOv2 itself would interpolate on every call."""

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.model, self.standardise = load_pretrained(Dinov2Model, DINO), Standardise()
        self.size_hw = rows * PATCH, columns * PATCH
        tokens = torch.empty(1, rows * columns + 1, self.model.config.hidden_size)
        positions = self.model.embeddings.interpolate_pos_encoding(tokens, *self.size_hw)
        self.positions = nn.Buffer(positions.detach())

    def forward(self, batch: Tensor) -> Tensor:
        """Return the class token and then each patch's, of one image from 0 to 1."""
        embeddings = self.model.embeddings
        patches = embeddings.patch_embeddings(self.standardise(batch))
        tokens = torch.cat([embeddings.cls_token, patches], 1) + self.positions
        return torch.as_tensor(
            self.model.layernorm(self.model.encoder(tokens).last_hidden_state)[0]
        )
