"""A checkpoint in its authors' layout, loaded into our network."""

import logging
from pathlib import Path

from timm.models.swin_transformer import checkpoint_filter_fn

from vfss_ros.errors import VfssError
from vfss_ros.networks.checkpoints import read_tensors, rename
from vfss_ros.networks.ram.model import RamPlus, Sizes

SIZES = Sizes()

_SWIN = "visual_encoder."
_RENAMES = {
    r"^image_proj": "project_image",
    r"^label_embed": "descriptions",
    r"^reweight_scale": "log_sharpness",
    r"^wordvec_proj": "project_tags",
    r"^fc": "judge",
    r"^(tagging_head|vision_multi)\.encoder\.layer": "layers",
    r"crossattention\.self\.": "",
    r"crossattention\.output\.dense": "merge",
    r"crossattention\.output\.LayerNorm": "attention_norm",
    r"intermediate\.dense": "mlp.0",
    r"output\.dense": "mlp.2",
    r"output\.LayerNorm": "mlp_norm",
}


def load_ram(path: Path, tags: int) -> RamPlus:
    """Return the network in `path`, which must hold every weight of one with `tags` tags."""
    model, stored = RamPlus(tags, SIZES), read_tensors(path)
    swin = {key.removeprefix(_SWIN): stored[key] for key in stored if key.startswith(_SWIN)}
    state = {rename(key, _RENAMES): stored[key] for key in stored if not key.startswith(_SWIN)}
    refusal = f"{path} is not RAM++ on Swin-L with {tags} tags"
    try:  # timm moves each downsampling to the next stage, and drops the masks that it computes.
        state |= {f"swin.{k}": v for k, v in checkpoint_filter_fn(swin, model.swin).items()}
    except (AttributeError, RuntimeError) as error:
        raise VfssError(f"{refusal}: its image encoder is another") from error
    for key, wanted in model.state_dict().items():
        if (shape := getattr(state.get(key), "shape", None)) != wanted.shape:
            found = "missing" if shape is None else f"{list(shape)}, not {list(wanted.shape)}"
            raise VfssError(f"{refusal}: {key} is {found}")
    # Their own loader passes over spare weights too, so a checkpoint of theirs may have some.
    if spare := model.load_state_dict(state, strict=False, assign=True).unexpected_keys:
        logging.getLogger(__name__).warning("%s holds unused weights: %s", path, ", ".join(spare))
    return model.eval()
