"""SigLIP's text tower, less its token table, which is two thirds of it and stays on disk."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import SiglipTextModel

from vfss_ros.model_store.sources import SIGLIP
from vfss_ros.networks.weights import load_pretrained
from vfss_ros.profiles import DIMENSIONS, TEXT_TOKENS


class TextTower(nn.Module):
    """Embedded tokens in, a unit vector out."""

    def __init__(self) -> None:
        super().__init__()
        tower = load_pretrained(SiglipTextModel, SIGLIP)
        self.positions = tower.embeddings.position_embedding.weight
        self.encoder, self.norm, self.head = tower.encoder, tower.final_layer_norm, tower.head

    def examples(self) -> tuple[Tensor, ...]:
        """Return inputs for `forward`."""
        return (torch.zeros(1, TEXT_TOKENS, DIMENSIONS),)

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        """Return `(1, DIMENSIONS)`."""
        encoded = self.encoder(inputs_embeds=tokens + self.positions).last_hidden_state
        return (F.normalize(self.head(self.norm(encoded[:, -1])), dim=-1),)
