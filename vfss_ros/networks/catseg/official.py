"""The keys of CAT-Seg's official checkpoints, turned into ours."""

import torch
from torch import Tensor

from vfss_ros.networks.catseg.architecture import ARCHITECTURES, BackboneName
from vfss_ros.networks.checkpoints import rename

_CLIP = "sem_seg_head.predictor.clip_model."
_RENAMES = {
    rf"^{_CLIP}": "towers.clip.",
    r"^upsample1\.": "aggregator.decoder.0.enlarge.",
    r"^upsample2\.": "aggregator.decoder.1.enlarge.",
    r"^sem_seg_head\.predictor\.transformer\.": "aggregator.",
    r"^aggregator\.conv1\.": "aggregator.embedding.",
    r"\.guidance_projection\.0\.": ".image_guide.",
    r"\.text_guidance_projection\.0\.": ".text_guide.",
    r"\.decoder_guidance_projection\.(\d)\.0\.": r".decoder.\1.guide.",
    r"\.decoder1\.": ".decoder.0.",
    r"\.decoder2\.": ".decoder.1.",
    r"\.conv\.double_conv\.0\.": ".conv1.",
    r"\.conv\.double_conv\.1\.": ".norm1.",
    r"\.conv\.double_conv\.3\.": ".conv2.",
    r"\.conv\.double_conv\.4\.": ".norm2.",
    r"\.swin_block\.guidance_norm\.": ".guide_norm.",
    r"\.swin_block\.block_1(\.attn)?\.": ".windows.",
    r"\.swin_block\.block_2(\.attn)?\.": ".shifted.",
    r"\.(windows|shifted)\.proj\.": r".\1.out.",
    r"\.mlp\.fc1\.": ".mlp.0.",
    r"\.mlp\.fc2\.": ".mlp.2.",
    r"(\.attention)+\.": ".classes.",
    r"\.MLP\.": ".mlp.",
    r"\.padding_tokens$": ".padding",
    r"\.padding_guidance$": ".padding_guide",
}


def official_backbone(stored: dict[str, Tensor]) -> BackboneName | None:
    """Tell the size of an official checkpoint by its shapes."""
    projection = stored.get(f"{_CLIP}visual.proj", torch.empty(0))
    sizes = {
        (a.inner, a.dimensions): name for name, a in ARCHITECTURES.items() if name != "default"
    }
    return sizes.get(tuple(projection.shape))  # type: ignore[arg-type]


def convert(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return a state dict for `CatSeg`. A key that is not known keeps its name."""
    state = {
        rename(key, _RENAMES): value.float()
        for key, value in stored.items()
        if not key.endswith(".block_2.attn_mask")  # It follows from the size of the grid.
    }
    for stem in [name.removesuffix("q_proj_weight") for name in state if "q_proj_weight" in name]:
        thirds = [f"{stem}{part}_proj_weight" for part in "qkv"]
        if all(name in state for name in thirds):
            state[f"{stem}in_proj_weight"] = torch.cat([state.pop(name) for name in thirds])
    return state
