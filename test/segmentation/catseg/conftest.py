import zlib

import numpy as np
import open_clip
import pytest
import torch

from vfss_ros.networks.catseg.architecture import ARCHITECTURES, Architecture
from vfss_ros.networks.catseg.clip import CLIPS


def official_shapes(dimensions, width, layers, patch, positions, text_width, text_layers):
    """The keys and shapes of an official checkpoint, as CAT-Seg's own modules save them."""
    shapes = {}

    def layer(name, *shape, bias=None):
        shapes[f"{name}.weight"], shapes[f"{name}.bias"] = shape, (bias or shape[0],)

    layer("upsample1", width, 256, 2, 2, bias=256)
    layer("upsample2", width, 128, 4, 4, bias=128)

    clip = "sem_seg_head.predictor.clip_model"
    shapes[f"{clip}.logit_scale"] = ()
    shapes[f"{clip}.positional_embedding"] = 77, text_width
    shapes[f"{clip}.token_embedding.weight"] = 49408, text_width
    shapes[f"{clip}.text_projection"] = text_width, dimensions
    shapes[f"{clip}.visual.class_embedding"] = (width,)
    shapes[f"{clip}.visual.positional_embedding"] = positions, width
    shapes[f"{clip}.visual.conv1.weight"] = width, 3, patch, patch
    shapes[f"{clip}.visual.proj"] = width, dimensions
    layer(f"{clip}.ln_final", text_width)
    layer(f"{clip}.visual.ln_pre", width)
    layer(f"{clip}.visual.ln_post", width)
    for tower, n, depth in ((f"{clip}.visual", width, layers), (clip, text_width, text_layers)):
        for block in (f"{tower}.transformer.resblocks.{index}" for index in range(depth)):
            shapes.update({f"{block}.attn.{part}_proj_weight": (n, n) for part in "qkv"})
            shapes[f"{block}.attn.in_proj_bias"] = (3 * n,)
            layer(f"{block}.attn.out_proj", n, n)
            layer(f"{block}.mlp.c_fc", 4 * n, n)
            layer(f"{block}.mlp.c_proj", n, 4 * n)
            layer(f"{block}.ln_1", n)
            layer(f"{block}.ln_2", n)

    top = "sem_seg_head.predictor.transformer"
    layer(f"{top}.conv1", 128, 1, 7, 7)
    layer(f"{top}.guidance_projection.0", 128, dimensions, 3, 3)
    layer(f"{top}.text_guidance_projection.0", 128, dimensions)
    layer(f"{top}.head", 1, 32, 3, 3)
    for index in range(2):
        swin, classes = f"{top}.layers.{index}.swin_block", f"{top}.layers.{index}.attention"
        layer(f"{swin}.guidance_norm", 128)
        shapes[f"{swin}.block_2.attn_mask"] = 4, 144, 144
        shapes[f"{classes}.padding_tokens"] = shapes[f"{classes}.padding_guidance"] = 1, 1, 128
        for block, attention, wide, narrow in (
            (f"{swin}.block_1", "attn", "mlp.fc1", "mlp.fc2"),
            (f"{swin}.block_2", "attn", "mlp.fc1", "mlp.fc2"),
            (classes, "attention", "MLP.0", "MLP.2"),
        ):
            for part, inputs in {"q": 256, "k": 256, "v": 128}.items():
                layer(f"{block}.{attention}.{part}", 128, inputs)
            if block != classes:
                layer(f"{block}.attn.proj", 128, 128)
            layer(f"{block}.norm1", 128)
            layer(f"{block}.norm2", 128)
            layer(f"{block}.{wide}", 512, 128)
            layer(f"{block}.{narrow}", 128, 512)
        n, decoder = 128 >> index, f"{top}.decoder{index + 1}"
        layer(f"{top}.decoder_guidance_projection.{index}.0", n // 4, 2 * n, 3, 3)
        layer(f"{decoder}.up", n, 3 * n // 4, 2, 2, bias=3 * n // 4)
        shapes[f"{decoder}.conv.double_conv.0.weight"] = n // 2, n, 3, 3
        shapes[f"{decoder}.conv.double_conv.3.weight"] = n // 2, n // 2, 3, 3
        layer(f"{decoder}.conv.double_conv.1", n // 2)
        layer(f"{decoder}.conv.double_conv.4", n // 2)
    return shapes


def seeded(name, shape):
    """Return weights that depend on their name alone, of a size that keeps the signal alive."""
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if len(shape) == 1:
        values = name.endswith("weight") + values / 10
    elif "padding" not in name:
        values = values / np.prod(shape[1:]) ** 0.5
    return torch.tensor(values, dtype=torch.float32)


@pytest.fixture(name="official_shapes")
def official_shapes_fixture():
    return official_shapes


@pytest.fixture(scope="session")
def small_state():
    shapes = official_shapes(32, 64, 9, 16, 197, 64, 2)
    return {name: seeded(name, shape) for name, shape in shapes.items()}


@pytest.fixture
def small_base(small_state, tmp_path, monkeypatch):
    """A checkpoint in the official layout, for a `base` that has a small CLIP and pads to 6."""
    config = open_clip.get_model_config(CLIPS["base"].name)
    config["embed_dim"] = 32
    config["vision_cfg"].update(width=64, layers=9)
    config["text_cfg"].update(width=64, layers=2, heads=1)
    monkeypatch.setattr(open_clip, "get_model_config", lambda _: config)
    monkeypatch.setitem(ARCHITECTURES, "base", Architecture(32, 64, names=6))
    torch.save({"model": small_state, "iteration": 79999}, path := tmp_path / "model_base.pth")
    return path


@pytest.fixture
def blocks():
    """A 800x640 image of coloured squares."""
    colours = np.random.RandomState(0).randint(0, 256, (8, 10, 3)).astype(np.uint8)
    return colours.repeat(80, 0).repeat(80, 1)
