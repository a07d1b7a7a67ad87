"""Fitting the classifier of the way up, on photos that are turned four ways."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from vfss_ros.engines.devices import available_cores, open_engine
from vfss_ros.engines.engine import Graph
from vfss_ros.evaluation.datasets import Dataset
from vfss_ros.networks.rotation import FEATURES
from vfss_ros.profiles import ROTATION_SIZE
from vfss_ros.recordings.photos import read_image
from vfss_ros.training.loop import Recipe, fit, save_weights

RECIPE = Recipe(steps=1500, batch_size=1, learning_rate=1e-3, weight_decay=0.0)
_PHOTOS_PER_EXAMPLE = 128
_PENALTY = 0.05


def train(
    dataset: Dataset, recipe: Recipe, out: Path, *, workers: int, photos: Sequence[Path] = ()
) -> None:
    """Write `rotation.safetensors` to `out`. All photos are taken to be upright."""
    engine = open_engine("auto")
    describe = engine.load(Graph("rotation.RotationFeatures"), threads=available_cores())
    rows = []
    for path in tqdm([*(sample.image_path for sample in dataset.samples), *photos], "features"):
        small = engine.resize(engine.put(read_image(path)), ROTATION_SIZE)
        rows.append([engine.get(describe(engine.turn(small, -n))[0]) for n in range(4)])
    features = torch.tensor(np.array(rows)).float()

    def draw(rng: np.random.Generator) -> list[Tensor]:
        return [features[rng.integers(len(features), size=_PHOTOS_PER_EXAMPLE)]]

    torch.manual_seed(recipe.seed)
    loss = RotationLoss()
    fit(loss, draw, recipe, out / "rotation.checkpoint", workers=workers)
    save_weights(loss.classifier, out / "rotation.safetensors")


class RotationLoss(nn.Module):
    """Logistic regression, with a penalty on large weights."""

    def __init__(self) -> None:
        super().__init__()
        self.classifier = nn.Linear(FEATURES, 4)

    def forward(self, features: Tensor) -> Tensor:
        """Return the mean loss of `(..., 4, FEATURES)`, ordered by the turns that they need."""
        logits = self.classifier(features).reshape(-1, 4)
        turns = torch.arange(len(logits), device=logits.device) % 4
        return F.cross_entropy(logits, turns) + _PENALTY * self.classifier.weight.square().sum()
