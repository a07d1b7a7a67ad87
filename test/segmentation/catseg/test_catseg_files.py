from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from vfss_ros.errors import VfssError
from vfss_ros.networks.catseg import sliding
from vfss_ros.networks.catseg.architecture import ARCHITECTURES
from vfss_ros.networks.catseg.clip import CLIPS, ClipTowers
from vfss_ros.networks.catseg.models import CatSeg
from vfss_ros.networks.catseg.official import convert, official_backbone
from vfss_ros.segmentation.catseg_files import Design, build, load, save

NAMES = ["dog", "potted plant", "sky", "wall", "car", "tree", "book", "table lamp"]
SIZES = {"base": (512, 768, 12, 16, 197, 512, 12), "large": (768, 1024, 24, 14, 577, 768, 12)}


@pytest.mark.parametrize("size", SIZES)
def test_official_keys_fit_with_none_left_over(size, official_shapes):
    with torch.device("meta"):
        stored = {name: torch.empty(shape) for name, shape in official_shapes(*SIZES[size]).items()}
    assert official_backbone(stored) == size
    wanted = CatSeg(ARCHITECTURES[size], ClipTowers(CLIPS[size])).state_dict()
    assert {k: v.shape for k, v in convert(stored).items()} == {
        k: v.shape for k, v in wanted.items()
    }


# From CAT-Seg's own modules, at commit 6d3a188, given the same weights and the same whole view.
@pytest.mark.parametrize(
    ("training", "expected"),
    [
        pytest.param(False, [-0.72143, -0.75394, -0.76751], id="padded"),
        pytest.param(
            False,
            [-100, -0.70114, -0.70618, -0.70542, -0.75411, -0.70561, -100, -0.89232],
            id="cut",
        ),
        pytest.param(True, [-0.69449, -0.72937, -0.74383], id="pooled in training"),
    ],
)
def test_logits_are_cat_seg_s_own(small_base, blocks, training, expected):
    model = load(small_base, None).train(training)
    (features,) = model.towers.encode_images(sliding.views(torch.tensor(blocks))[-1:])
    logits = model(features, model.towers.encode_text(NAMES[: len(expected)]))
    assert logits[:, 50, 40].tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("upsample1.bias"), "lacks weight"),
        (lambda state: state.pop(min(k for k in state if "k_proj" in k)), "lacks weight"),
        (lambda state: state.update({"upsample1.bias": torch.zeros(3)}), "lacks weight"),
        (lambda state: state.update(extra=torch.zeros(3)), "unknown weight extra"),
        (lambda state: state.clear(), "neither CAT-Seg's base or large"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(small_base, small_state, change, message):
    change(state := dict(small_state))
    torch.save({"model": state}, small_base)
    with pytest.raises(VfssError, match=message):
        load(small_base, None)


def test_a_file_of_a_later_format_is_refused(tmp_path):
    design = '{"format": 2, "backbone": "default", "frozen": true, "text": "plain"}'
    save_file({}, path := tmp_path / "later.safetensors", {"vfss_catseg": design})
    with pytest.raises(VfssError, match="another version"):
        load(path, None)


def test_only_queries_and_values_of_clip_are_tuned_and_saved(small_base, tmp_path, monkeypatch):
    clip = load(small_base, None).towers.clip
    save_file(clip.state_dict(), published := tmp_path / "clip.safetensors")
    monkeypatch.setattr("vfss_ros.segmentation.catseg_files.find_model", lambda *_, **__: published)
    model = build(design := Design(backbone="base", frozen=False, text="plain"), None)
    image = torch.full((1, 384, 384, 3), 99)
    model(model.towers.encode_images(image)[0], model.towers.encode_text(["dog"])).mean().backward()
    torch.optim.SGD(model.parameters(), 0.1).step()
    save(model, design, path := tmp_path / "tuned.safetensors")

    assert sum(name.startswith("towers.") for name in load_file(path)) == 2 * (9 + 2)
    tuned = load(path, None).towers.clip
    for tower in ("visual.transformer", "transformer"):
        old, new = (c.get_submodule(tower).resblocks[0].attn.in_proj_weight for c in (clip, tuned))
        assert (old != new).view(3, -1).any(1).tolist() == [True, False, True]


def test_an_untrained_aggregator_returns_the_default_backbone_s_own_probabilities():
    generator = torch.Generator().manual_seed(0)
    cells, vectors = (torch.randn(*shape, 768, generator=generator) for shape in ((8, 16), (25,)))
    text, rivals = (vectors / 20).split([20, 5])
    space = SimpleNamespace(
        rivals=SimpleNamespace(vectors=rivals.numpy(), priors=np.float32([3] * 5))
    )
    model = build(
        Design(backbone="default", frozen=True, text="plain"), SimpleNamespace(space=space)
    )
    expected = (cells @ vectors.T / 20).softmax(-1)[..., :20].permute(2, 0, 1)
    assert torch.allclose(model([cells], text).sigmoid()[:, ::2, ::2], expected, atol=1e-3)
