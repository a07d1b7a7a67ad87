"""CAT-Seg models: built for training, and written to and read from files."""

from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from vfss_ros.errors import VfssError
from vfss_ros.files import atomic_path
from vfss_ros.lexicon.embedding import tokenise
from vfss_ros.lexicon.space import RIVAL_MARGIN
from vfss_ros.model_store.sources import find_model
from vfss_ros.models import Models
from vfss_ros.networks.catseg.architecture import ARCHITECTURES, BackboneName
from vfss_ros.networks.catseg.models import CatSeg, ResidualCatSeg
from vfss_ros.networks.catseg.official import convert, official_backbone
from vfss_ros.networks.catseg.towers import Towers
from vfss_ros.networks.checkpoints import read_tensors

_METADATA_KEY = "vfss_catseg"


class Design(BaseModel):
    """What a trained file says of itself.

    Attributes:
        format: changes whenever a backbone's architecture or costs do.
        backbone: the key of its architecture.
        frozen: the backbone is as its authors published it.
        text: the value of that setting in training.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    backbone: BackboneName
    frozen: bool
    text: str


def build(design: Design, models: Models) -> CatSeg:
    """Return an untrained aggregator on a pretrained backbone."""
    architecture, captions = ARCHITECTURES[design.backbone], design.text == "caption"
    towers = _pretrained_towers(design, models)
    if towers and not design.frozen:
        towers.tune()
    if design.backbone != "default":
        return CatSeg(architecture, towers, captions=captions)
    rivals = models.space.rivals
    vectors, priors = torch.tensor(rivals.vectors), torch.tensor(rivals.priors - RIVAL_MARGIN)
    return ResidualCatSeg(architecture, towers, vectors, priors, captions=captions)


def save(model: CatSeg, design: Design, path: Path) -> None:
    """Write what `model` has learnt, which leaves out the frozen part of its backbone."""
    state = {name: value.detach().contiguous() for name, value in _learnt(model).items()}
    with atomic_path(path) as partial:
        save_file(state, partial, {_METADATA_KEY: design.model_dump_json()})


def load(path: Path, models: Models) -> CatSeg:
    """Read an official checkpoint, or a file that `save` wrote."""
    stored = read_tensors(path)
    if backbone := official_backbone(stored):
        from vfss_ros.networks.catseg.clip import CLIPS, ClipTowers

        model = CatSeg(ARCHITECTURES[backbone], ClipTowers(CLIPS[backbone]))
        _fill(model, convert(stored), model.state_dict(), path)
    else:
        model = build(_read_design(path), models)
        _fill(model, stored, _learnt(model), path)
    return model.eval().requires_grad_(requires_grad=False)


def _pretrained_towers(design: Design, models: Models) -> Towers | None:
    """Import no more than is needed: the engine runs a frozen default backbone."""
    if design.backbone != "default":
        from vfss_ros.networks.catseg.clip import CLIPS, ClipTowers

        clip = CLIPS[design.backbone]
        towers, path = ClipTowers(clip), find_model(clip.published, usual_file=clip.published)
        _fill(towers.clip, read_tensors(path), towers.clip.state_dict(), path)
        return towers
    if design.frozen:
        return None
    from vfss_ros.networks.catseg.siglip import SiglipTowers

    return SiglipTowers(
        models.profile, lambda texts: tokenise([f"a photo of a {t}." for t in texts])
    )


def _learnt(model: CatSeg) -> dict[str, Tensor]:
    return {name: value for name, value in model.named_parameters() if value.requires_grad}


def _read_design(path: Path) -> Design:
    metadata: dict[str, str] = {}
    if path.suffix == ".safetensors":
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    if _METADATA_KEY not in metadata:
        raise VfssError(f"{path} is neither CAT-Seg's base or large, nor from `vfss train catseg`")
    try:
        return Design.model_validate_json(metadata[_METADATA_KEY])
    except ValidationError:
        raise VfssError(f"{path} is from another version of `vfss train catseg`") from None


def _fill(
    network: nn.Module, state: dict[str, Tensor], wanted: dict[str, Tensor], path: Path
) -> None:
    """Assign `state`, which must have just the keys and shapes of `wanted`."""
    given, needed = ({(k, tuple(v.shape)) for k, v in each.items()} for each in (state, wanted))
    for odd, fault in ((needed - given, "lacks"), (given - needed, "has the unknown")):
        if odd:
            raise VfssError("{} {} weight {} of shape {}".format(path, fault, *min(odd)))
    laid_out = {k: torch.empty_like(wanted[k], device="cpu").copy_(v) for k, v in state.items()}
    network.load_state_dict(laid_out, strict=False, assign=True)
