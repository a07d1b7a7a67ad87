"""The ground network's loss: ground, thing or other stuff, for each pixel of made-up scenes."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vfss_ros.evaluation.datasets import Dataset
from vfss_ros.networks.ground import GroundNetwork
from vfss_ros.training.ground_scenes import Scenes
from vfss_ros.training.loop import Recipe, fit, save_weights
from vfss_ros.training.surfaces import IGNORE, coco_photos, model_labelled_photos

RECIPE = Recipe(
    steps=11000, batch_size=1, learning_rate=2e-3, weight_decay=0.02, backbone_rate=0.15
)
_EXAMPLES = [(8, (224, 160)), (3, (384, 272)), (4, (448, 160))]
"""The number and the size of the scenes in one example. The trunk looks at a scene as a whole."""
_BORDERLINE = 0.3
"""What a thing counts for in `NO_GROUND`, so that the network takes only distinct ones for that."""


def train(
    dataset: Dataset, recipe: Recipe, out: Path, *, workers: int, photos: Sequence[Path] = ()
) -> None:
    """Write `ground.safetensors` to `out`. The pipeline labels the `photos`."""
    scenes = Scenes([*coco_photos(dataset)], [*model_labelled_photos(photos, out / "labels")])
    torch.manual_seed(recipe.seed)
    network = GroundNetwork(pretrained_trunk=True)
    loss = GroundLoss(network).to(memory_format=torch.channels_last)
    draw = functools.partial(_draw, scenes)
    fit(loss, draw, recipe, out / "ground.checkpoint", backbone=network.trunk, workers=workers)
    save_weights(network, out / "ground.safetensors")


class GroundLoss(nn.Module):
    """Takes a batch of `_draw`."""

    def __init__(self, network: GroundNetwork) -> None:
        """Train `network` in place."""
        super().__init__()
        self.network = network.eval()  # Made-up scenes would spoil the batch statistics.
        # These hold few of the weights, and would take half of the time.
        network.trunk[:2].requires_grad_(requires_grad=False)
        for name, weight in network.trunk.named_parameters():
            if "conv_dw" in name:
                weight.requires_grad = False
        self._half = torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001 (it has no public name)

    def forward(self, images: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Return the mean loss."""
        images = images.flatten(0, 1).contiguous(memory_format=torch.channels_last) / 255
        with torch.autocast("cpu", enabled=self._half):
            logits = self.network(images)
        chances = logits.float().softmax(1)
        chances = torch.cat([chances, _BORDERLINE * chances[:, 1:2] + chances[:, 2:]], 1)
        targets = labels.flatten(0, 1).long()
        losses = F.nll_loss((chances + 1e-4).log(), targets, ignore_index=IGNORE, reduction="none")
        return (losses * weights.flatten(0, 1)).mean()


def _draw(scenes: Scenes, rng: np.random.Generator) -> list[Tensor]:
    count, size_wh = _EXAMPLES[rng.integers(len(_EXAMPLES))]
    drawn = [scenes.draw(rng, size_wh) for _ in range(count)]
    return [torch.from_numpy(np.stack(part)) for part in zip(*drawn, strict=True)]
