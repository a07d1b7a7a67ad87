"""OpenAI's CLIP, made to describe each patch."""

from collections.abc import Sequence
from dataclasses import dataclass

import open_clip
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from vfss_ros.networks.catseg.towers import Features, Towers

CELLS = 24
"""Along each side of a view."""
_TEMPLATE = "A photo of a {} in the scene"


@dataclass(frozen=True)
class Clip:
    """One size of CLIP.

    Attributes:
        name: in open_clip.
        published: the file of OpenAI's weights, on the Hugging Face Hub.
        guides: the blocks whose results guide the decoder.
    """

    name: str
    published: str
    guides: tuple[int, ...]


CLIPS = {
    "base": Clip(
        "ViT-B-16-quickgelu",
        "timm/vit_base_patch16_clip_224.openai/open_clip_model.safetensors",
        (3, 7),
    ),
    "large": Clip(
        "ViT-L-14-336-quickgelu",
        "timm/vit_large_patch14_clip_336.openai/open_clip_model.safetensors",
        (7, 15),
    ),
}


class ClipTowers(Towers):
    """Its `clip` has no weights until they are assigned."""

    def __init__(self, clip: Clip) -> None:
        super().__init__()
        with torch.device("meta"):
            self.clip = open_clip.CLIP(**open_clip.get_model_config(clip.name))
        del self.clip.attn_mask
        self._guides = clip.guides
        self._tokeniser = open_clip.SimpleTokenizer()
        self.requires_grad_(requires_grad=False)

    def encode_images(self, images: Tensor) -> list[Features]:
        """Describe each of `(images, height, width, 3)`, in levels from 0 to 255."""
        visual = self.clip.visual
        *blocks, last = visual.transformer.resblocks
        tokens, inner = self._embed(images), []
        for index, block in enumerate(blocks):
            tokens = block(tokens)
            if index in self._guides:
                inner.append(tokens)
        # In the last block no token is mixed with another, and all start from the class token.
        weight, bias = last.attn.in_proj_weight.chunk(3)[2], last.attn.in_proj_bias.chunk(3)[2]
        tokens = tokens[:, :1] + last.attn.out_proj(F.linear(last.ln_1(tokens), weight, bias))
        cells = visual.ln_post(tokens + last.mlp(last.ln_2(tokens))) @ visual.proj
        grids = (part[:, 1:].unflatten(1, (CELLS, CELLS)) for part in (cells, *inner))
        return list(zip(*grids, strict=True))

    def encode_text(self, phrases: Sequence[str]) -> Tensor:
        """Return a unit vector for each phrase."""
        clip = self.clip
        ids = self._tokeniser([_TEMPLATE.format(phrase) for phrase in phrases])
        ends = ids.argmax(1)
        length = int(ends.max()) + 1  # No token sees those after it, so the padding can go.
        ids = ids[:, :length].to(clip.text_projection.device)
        tokens = clip.token_embedding(ids) + clip.positional_embedding[:length]
        tokens = clip.transformer(tokens, tokens.new_full((length, length), -torch.inf).triu(1))
        vectors = clip.ln_final(tokens[torch.arange(len(ids)), ends]) @ clip.text_projection
        return F.normalize(vectors.float(), dim=-1)

    def tune(self) -> None:
        """Let the weights of queries and values learn, in both towers."""
        for tower in (self.clip.visual.transformer, self.clip.transformer):
            for block in tower.resblocks:
                register_parametrization(block.attn, "in_proj_weight", _Thirds())
                query, _, value = block.attn.parametrizations.in_proj_weight.parameters()
                query.requires_grad = value.requires_grad = True

    def _embed(self, images: Tensor) -> Tensor:
        visual = self.clip.visual
        batch = images.permute(0, 3, 1, 2).float() / 255
        batch = F.interpolate(batch, CELLS * visual.patch_size[0], mode="bilinear")
        mean, std = (
            batch.new_tensor(values)[:, None, None]
            for values in (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD)
        )
        first, others = visual.positional_embedding[0], visual.positional_embedding[1:]
        others = others.T.unflatten(1, visual.grid_size)[None]
        patches = visual.conv1((batch - mean) / std) + F.interpolate(others, CELLS, mode="bicubic")
        whole = (visual.class_embedding + first).expand(len(batch), 1, -1)
        return torch.as_tensor(visual.ln_pre(torch.cat([whole, patches.flatten(2).mT], 1)))


class _Thirds(nn.Module):
    """Keeps a fused weight as three, so that the keys' can stay frozen."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return torch.cat([query, key, value])

    def right_inverse(self, fused: Tensor) -> list[Tensor]:
        return [third.clone() for third in fused.chunk(3)]
