"""The network: a Swin transformer sees the image, and each tag asks it whether it is there."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from timm.models.swin_transformer import SwinTransformer, WindowAttention
from torch import Tensor, nn

from vfss_ros.networks.pixels import Standardise, bytes_to_batch

SIDE = 384
"""The width and the height to which every image is squeezed."""

_DIMENSIONS = 512
_DESCRIPTIONS = 51
_HEADS = 4


@dataclass(frozen=True)
class Sizes:
    """The published model's: Swin-L, and two layers as wide as BERT's."""

    swin_width: int = 192
    swin_depths: tuple[int, ...] = (2, 2, 18, 2)
    swin_heads: tuple[int, ...] = (6, 12, 24, 48)
    width: int = 768
    layers: int = 2


class RamPlus(nn.Module):
    """Gives each of `tags` tags a logit. It is of no use until a checkpoint is loaded."""

    def __init__(self, tags: int, sizes: Sizes) -> None:
        super().__init__()
        self.standardise = Standardise()
        self.swin = SwinTransformer(
            SIDE,
            num_classes=0,
            embed_dim=sizes.swin_width,
            depths=sizes.swin_depths,
            num_heads=sizes.swin_heads,
            window_size=12,
            weight_init="skip",
        )
        for module in self.swin.modules():
            if isinstance(module, WindowAttention):
                module.fused_attn = True
        self.project_image = nn.Linear(self.swin.num_features, _DIMENSIONS)
        self.descriptions = nn.Parameter(torch.empty(tags * _DESCRIPTIONS, _DIMENSIONS))
        self.log_sharpness = nn.Parameter(torch.empty(()))
        self.project_tags = nn.Linear(_DIMENSIONS, sizes.width)
        self.layers = nn.ModuleList(_Layer(sizes.width) for _ in range(sizes.layers))
        self.judge = nn.Linear(sizes.width, 1)

    def forward(self, image: Tensor) -> Tensor:
        """Turn `(SIDE, SIDE, 3)` bytes into `(tags,)` logits."""
        pixels = self.standardise(bytes_to_batch(image, self))
        patches = self.swin.forward_features(pixels).flatten(0, 2)
        tokens = self.project_image(torch.cat([patches.mean(0, keepdim=True), patches]))
        tags = self.project_tags(self._blend(tokens[0])).relu()
        for layer in self.layers:
            tags = layer(tags, tokens)
        logits: Tensor = self.judge(tags)
        return logits[:, 0]

    def _blend(self, whole: Tensor) -> Tensor:
        """Return each tag's mean description, weighted by likeness to the `whole` image."""
        descriptions: Tensor = self.descriptions.unflatten(0, (-1, _DESCRIPTIONS))
        likeness = descriptions @ (F.normalize(whole, dim=0) * self.log_sharpness.exp())
        return (likeness.softmax(1)[:, None] @ descriptions)[:, 0]


class _Layer(nn.Module):
    """A layer of BERT with no self-attention: tags attend to the image, never to one another."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(_DIMENSIONS, width)
        self.value = nn.Linear(_DIMENSIONS, width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, eps=1e-12)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.mlp_norm = nn.LayerNorm(width, eps=1e-12)

    def forward(self, tags: Tensor, tokens: Tensor) -> Tensor:
        query, key, value = (
            rows.unflatten(1, (_HEADS, -1)).transpose(0, 1)[None]
            for rows in (self.query(tags), self.key(tokens), self.value(tokens))
        )
        seen = F.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        tags = self.attention_norm(tags + self.merge(seen))
        answers: Tensor = self.mlp_norm(tags + self.mlp(tags))
        return answers
