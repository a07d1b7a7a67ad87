"""Fitting each profile's head to cells of COCO-Stuff, on frozen features."""

import functools
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from vfss_ros.engines.devices import available_cores, open_engine
from vfss_ros.engines.engine import Engine, Graph
from vfss_ros.evaluation.datasets import IGNORE, Dataset
from vfss_ros.files import atomic_path
from vfss_ros.lexicon.entries import built_in_entries
from vfss_ros.lexicon.space import EmbeddingSpace
from vfss_ros.networks.backbone import Features
from vfss_ros.networks.encoder import LOGIT_GAIN, SHARPNESS, Head
from vfss_ros.profiles import PROFILES, Profile
from vfss_ros.training import coco_names
from vfss_ros.training.loop import Recipe, fit, save_weights

RECIPE = Recipe(steps=700, batch_size=8, learning_rate=4e-4, weight_decay=5.0)
_CELLS_PER_EXAMPLE = 128
_MAX_CELLS = 300_000
_UNSEEN_HANDICAP = 2.0
"""Logits. Names that COCO-Stuff lacks may be right too: its `cabinet` may be a `dresser`."""


def train(dataset: Dataset, recipe: Recipe, out: Path, *, workers: int) -> None:
    """Write `head-PROFILE.safetensors` to `out` for each profile."""
    engine = open_engine("auto")
    space = EmbeddingSpace(built_in_entries(), engine)
    for profile in PROFILES.values():
        stem = out / f"head-{profile.name}"
        if not (kept := stem.with_suffix(".cells")).exists():
            with atomic_path(kept) as partial:
                save_file(_describe_cells(dataset, profile, engine), partial)
        cells = load_file(kept)
        head = Head()
        head.means[:] = torch.stack([cells[part].float().mean(0) for part in ("own", "tiles")])
        draw = functools.partial(_draw, cells, cells["weight"].double().cumsum(0).numpy())
        loss = HeadLoss(head, dataset.class_names, space)
        fit(loss, draw, recipe, stem.with_suffix(".checkpoint"), workers=workers)
        save_weights(head, stem.with_suffix(".safetensors"))


class HeadLoss(nn.Module):
    """Be right in COCO-Stuff's words and in the lexicon's, and keep SigLIP's view of the others."""

    def __init__(self, head: Head, labels: tuple[str, ...], space: EmbeddingSpace) -> None:
        super().__init__()
        self.head = head
        centre = space.vectors.mean(0)
        phrases = space.vectors_of([coco_names.phrase(label) for label in labels])
        names = [coco_names.everyday_name(label, space) for label in labels]
        columns = [IGNORE if name is None else space.names.index(name) for name in names]
        unseen = np.array([name not in names for name in space.names])
        self.phrases = nn.Buffer(torch.tensor(phrases - centre))
        self.vectors = nn.Buffer(torch.tensor(space.vectors - centre))
        self.priors = nn.Buffer(
            torch.tensor(space.priors / LOGIT_GAIN - _UNSEEN_HANDICAP * unseen).float()
        )
        self.columns = nn.Buffer(torch.tensor(columns))
        self.unseen = nn.Buffer(torch.tensor(unseen))

    def forward(self, labels: Tensor, *parts: Tensor) -> Tensor:
        """Return the mean loss of a batch of `_draw`."""
        labels = labels.flatten()
        features = Features(*(part.flatten(0, 1).float() for part in parts))
        cells = self.head(features)
        logits = cells @ self.vectors.T
        before = SHARPNESS * features.own @ self.vectors[self.unseen].T
        return (
            F.cross_entropy(cells @ self.phrases.T, labels)
            + F.cross_entropy(logits + self.priors, self.columns[labels], ignore_index=IGNORE)
            + 0.5 * F.cross_entropy(logits[:, self.unseen], before.softmax(-1))
        )


def _describe_cells(dataset: Dataset, profile: Profile, engine: Engine) -> dict[str, Tensor]:
    """Return the features, label and weight of cells that lie mostly in one class."""
    backbone = engine.load(Graph("backbone.Backbone", profile.name), threads=available_cores())
    rng = np.random.default_rng(0)
    rows = []
    for sample in tqdm(dataset.samples, f"{profile.name} features"):
        image, labels = sample.read()
        features = backbone(engine.resize(engine.put(image), profile.encoder_size))
        classes = np.unique(labels)
        shares = [
            cv2.resize((labels == value) * 1.0, profile.cells, interpolation=cv2.INTER_AREA)
            for value in classes
        ]
        label = classes[np.argmax(shares, 0).ravel()].astype(np.int64)
        clear = np.flatnonzero((np.max(shares, 0).ravel() > 0.6) & (label != IGNORE))
        chosen = rng.permutation(clear)[: -(-_MAX_CELLS // len(dataset.samples))]
        # Large regions would otherwise drown out small things.
        weight = np.bincount(label[clear])[label[chosen]] ** -0.7
        parts = [engine.get(part)[chosen].astype(np.float16) for part in features]
        rows.append([label[chosen], weight, *parts])
    columns = (torch.from_numpy(np.concatenate(column)) for column in zip(*rows, strict=True))
    return dict(zip(("label", "weight", *Features._fields), columns, strict=True))


def _draw(
    cells: dict[str, Tensor], total_weights: NDArray[np.float64], rng: np.random.Generator
) -> tuple[Tensor, ...]:
    chosen = np.searchsorted(total_weights, rng.random(_CELLS_PER_EXAMPLE) * total_weights[-1])
    return tuple(cells[part][chosen] for part in ("label", *Features._fields))
