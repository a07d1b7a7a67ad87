"""The default backbone in torch, for a model that has fine-tuned it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor
from transformers import SiglipTextModel

from vfss_ros.model_store.sources import SIGLIP
from vfss_ros.networks.catseg.towers import Features, Towers
from vfss_ros.networks.encoder import Encoder
from vfss_ros.networks.weights import load_pretrained
from vfss_ros.profiles import Profile


class SiglipTowers(Towers):
    """Takes images of the profile's `encoder_size`. DINOv2 and the head never learn."""

    def __init__(
        self, profile: Profile, tokenise: Callable[[Sequence[str]], NDArray[np.int64]]
    ) -> None:
        super().__init__()
        self.encoder, self.text = Encoder(profile.name), load_pretrained(SiglipTextModel, SIGLIP)
        self._profile, self._tokenise = profile, tokenise
        self.eval().requires_grad_(requires_grad=False)

    def encode_images(self, images: Tensor) -> list[Features]:
        """Describe each of `(images, height, width, 3)`, in levels from 0 to 255."""
        shape = self._profile.cells[::-1]
        return [[self.encoder(image)[0].unflatten(0, shape)] for image in images]

    def encode_text(self, phrases: Sequence[str]) -> Tensor:
        """Return a unit vector for each phrase."""
        ids = torch.as_tensor(self._tokenise(phrases), device=self.text.device)
        return F.normalize(self.text(input_ids=ids).pooler_output.float(), dim=-1)

    def tune(self) -> None:
        """Let the weights of queries and values learn, in both towers."""
        for tower in (self.encoder.backbone.siglip, self.text):
            for layer in tower.encoder.layers:
                attention = layer.self_attn
                attention.q_proj.weight.requires_grad = attention.v_proj.weight.requires_grad = True
