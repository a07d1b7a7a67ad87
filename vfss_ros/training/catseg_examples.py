"""CAT-Seg's examples: augmented photos or cached features, and the words for each batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vfss_ros.evaluation.datasets import IGNORE, Sample
from vfss_ros.images.arrays import Image
from vfss_ros.lexicon.wording import Wording
from vfss_ros.training.catseg_caches import read_features

Labels = NDArray[np.int32]


class Example(NamedTuple):
    """`inputs` are the features of a frozen backbone, or else one image."""

    inputs: list[Tensor]
    labels: Labels
    wording: Wording
    rng: np.random.Generator


class LossInput(NamedTuple):
    """What the loss takes. `labels` are indices into `phrases`, or `IGNORE`."""

    inputs: list[Tensor]
    labels: Tensor
    phrases: list[str]
    caption: str


@dataclass(frozen=True)
class Examples:
    """A training set.

    Attributes:
        samples: the photos.
        wordings: one for each of them.
        names: of the classes.
        image_size: what the backbone takes.
        label_size: the pixels at which the loss is taken.
        features: the folder of cached ones, if the backbone is frozen.
        cropped_cells: the side of the square that is cut out of those.
        true_labels: a batch is asked only about the classes that it shows.
    """

    samples: Sequence[Sample]
    wordings: Sequence[Wording]
    names: Sequence[str]
    image_size: tuple[int, int]
    label_size: tuple[int, int]
    features: Path | None
    cropped_cells: int
    true_labels: bool

    def draw(self, rng: np.random.Generator) -> Example:
        """Return a recoloured part of a photo, or a part of its features. Half are mirrored."""
        index = int(rng.integers(len(self.samples)))
        sample = self.samples[index]
        if self.features:
            inputs, labels = self._crop_features(read_features(self.features, sample), sample, rng)
        else:
            image, labels = sample.read()
            image, labels = crop(image, labels, self.image_size, rng)
            inputs = [torch.from_numpy(recolour(image, rng))]
            labels = _resize_labels(labels, self.label_size)
        if rng.random() < 0.5:
            inputs, labels = [grid.flip(1) for grid in inputs], labels[:, ::-1]
        return Example(inputs, labels, self.wordings[index], rng)

    def collate(self, batch: list[Example]) -> list[LossInput]:
        """Give every example the batch's classes, each behind an adjective drawn for it."""
        classes = np.arange(len(self.names))
        if self.true_labels:
            shown = np.intersect1d(classes, [example.labels for example in batch])
            classes = shown if len(shown) else classes
        # Absent classes borrow adjectives, or having one would give the answer away.
        borrowed = {k: v for example in batch for k, v in example.wording.adjectives.items()}
        loss_inputs = []
        for inputs, labels, own, rng in batch:
            wording = Wording(own.caption, {**borrowed, **own.adjectives})
            phrases = [wording.phrase(self.names[index], rng) for index in classes.tolist()]
            indices = np.where(labels == IGNORE, IGNORE, np.searchsorted(classes, labels))
            loss_inputs.append(LossInput(inputs, torch.from_numpy(indices), phrases, own.caption))
        return loss_inputs

    def _crop_features(
        self, grids: list[Tensor], sample: Sample, rng: np.random.Generator
    ) -> tuple[list[Tensor], Labels]:
        side, scale = self.cropped_cells, self.label_size[1] // len(grids[0])
        top, left = rng.integers(np.array(grids[0].shape[:2]) - side + 1)
        labels = _resize_labels(sample.labels, self.label_size)
        labels = labels[scale * top : scale * (top + side), scale * left : scale * (left + side)]
        return [grid[top : top + side, left : left + side] for grid in grids], labels


def crop(
    image: Image, labels: Labels, size_wh: tuple[int, int], rng: np.random.Generator
) -> tuple[Image, Labels]:
    """Scale a photo until it just covers `size_wh`, and cut that out of it anywhere."""
    (width, height), sides = size_wh, np.array(labels.shape[::-1])
    scaled = np.round(sides * max(size_wh / sides)).astype(int)
    left, top = rng.integers(scaled - size_wh + 1)
    window = np.s_[top : top + height, left : left + width]
    image = np.asarray(cv2.resize(image, scaled.tolist(), interpolation=cv2.INTER_AREA))
    return image[window], _resize_labels(labels, scaled.tolist())[window]


def recolour(image: Image, rng: np.random.Generator) -> Image:
    """Change brightness, contrast, saturation and hue as SSD does, each half of the time."""
    brightness, contrast, saturation, hue = rng.uniform(-1, 1, 4) * (rng.random(4) < 0.5)
    levels = ((image + 32 * brightness) * (1 + contrast / 2)).clip(0, 255)
    hsv = cv2.cvtColor(levels.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + 36 * hue) % 360
    hsv[..., 1] = (hsv[..., 1] * (1 + saturation / 2)).clip(0, 1)
    return np.asarray((255 * cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)).round(), np.uint8)


def _resize_labels(labels: Labels, size_wh: Sequence[int]) -> Labels:
    return np.asarray(cv2.resize(labels, size_wh, interpolation=cv2.INTER_NEAREST_EXACT))
