"""Two-frame clips made from labelled photos, with the faults of real cameras and real scores."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.evaluation.datasets import Sample

SLOTS = 24
IGNORE = 255
_WIDTH, _HEIGHT = 256, 192
_PASTED = 3

Array = NDArray[Any]
Photo = tuple[Array, Array]
"""An RGB image and its labels, `IGNORE` where it has none."""


class Clip(NamedTuple):
    """A keyframe and a later frame. Labels are slots, at half the images' size."""

    images: Array
    labels: Array
    coarse_scores: Array
    """The keyframe's labels as a segmenter gives them: `(SLOTS, rows, columns)`, blobby."""
    motion: Array
    """Where each place of the later frame lay in the keyframe, as an offset in -1 to 1 units."""


def draw_clip(photos: Sequence[Sample], rng: np.random.Generator) -> Clip:
    """Film a photo twice, with cut-outs of others moving before it. Sometimes the scene cuts."""
    shift = 0.45 * rng.random() ** 1.5
    image, labels = _pick(photos, rng)
    view, motion = _viewpoint(rng), _motion(rng, shift)
    frames = [_film(image, labels, view, field) for field in (0 * motion, motion)]
    if rng.random() < 0.04:
        image, labels = _pick(photos, rng)
        frames[1] = _film(image, np.full_like(labels, SLOTS - _PASTED - 1), view, motion)
    for slot in range(SLOTS - rng.integers(_PASTED + 1), SLOTS):
        image, labels = _pick(photos, rng)
        labels = np.where(labels == rng.choice(np.unique(labels)), slot, IGNORE).astype(np.uint8)
        view = _viewpoint(rng) * rng.uniform(1.0, 2.5)
        fields = (0 * motion, motion + _motion(rng, 0.15 * rng.random()))
        for index in (1,) if rng.random() < 0.25 else (0, 1):
            piece, outline = _film(image, labels, view, fields[index])
            inside = (outline == slot).astype(np.uint8)
            if inside.mean() < 0.3:
                cv2.copyTo(piece, inside, frames[index][0])
                frames[index][1][inside > 0] = slot
    tint = np.eye(3) + rng.normal(0, 0.12, (3, 3))
    tint = (tint + (1 / 3 - tint) * rng.uniform(-0.2, 1) * rng.random()) * rng.uniform(0.5, 1.25)
    return Clip(
        images=np.stack([_degrade(frame, tint, rng) for frame, _ in frames]),
        labels=np.stack([labels[::2, ::2] for _, labels in frames]),
        coarse_scores=_coarse_scores(frames[0][1], rng),
        motion=cv2.resize(motion, (_WIDTH // 8, _HEIGHT // 8)).reshape(-1, 2),
    )


@functools.lru_cache(1024)
def _read(sample: Sample) -> Photo:
    image, labels = sample.read()
    size = (_WIDTH * 3 // 2, _HEIGHT * 3 // 2)
    return (
        cv2.resize(image, size, interpolation=cv2.INTER_AREA),
        cv2.resize(labels.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT),
    )


def _pick(photos: Sequence[Sample], rng: np.random.Generator) -> Photo:
    """Choose a photo, and number its classes from 1."""
    image, labels = _read(photos[int(rng.integers(len(photos)))])
    present = np.bincount(labels[::4, ::4].ravel(), minlength=256) > 0
    slots = np.cumsum(present)
    slots[~present | (slots >= SLOTS - _PASTED - 1)] = slots[IGNORE] = IGNORE
    return image, cv2.LUT(labels, slots.astype(np.uint8))


def _viewpoint(rng: np.random.Generator) -> Array:
    """Return an affine map from the frame to the photo, both from -1 to 1."""
    scale = rng.uniform(0.4, 0.95)
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 7), scale)[:, :2]
    stretch = np.exp(rng.normal(0, 0.12, 2)) * (rng.choice([-1, 1]), 1)
    return np.column_stack([turn * stretch, rng.uniform(scale - 1, 1 - scale, 2)])


def _grid() -> Array:
    x, y = (np.linspace(-1 + 1 / n, 1 - 1 / n, n, dtype=np.float32) for n in (_WIDTH, _HEIGHT))
    return cv2.merge(np.meshgrid(x, y))


def _smooth_noise(rng: np.random.Generator, cells: int) -> Array:
    noise = rng.standard_normal((cells, cells, 2), np.float32)
    return cv2.resize(noise, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC)


def _motion(rng: np.random.Generator, size: float) -> Array:
    """Return the offsets of a pan, zoom and roll, with parallax."""
    zoom, roll, right, down = rng.normal(0, size, 4) * (0.6, 0.25, 1.0, 0.6)
    rigid = cv2.transform(_grid(), np.array([[zoom, -roll, right], [roll, zoom, down]]))
    return rigid + _smooth_noise(rng, 4) * np.float32(0.15 * size)


def _film(image: Array, labels: Array, view: Array, motion: Array) -> Photo:
    half = np.array(labels.shape[::-1])[:, None] / 2
    to_pixels = view * half + np.column_stack([np.zeros((2, 2)), half - 0.5])
    x, y = cv2.split(cv2.transform(_grid() + motion, to_pixels))
    return (
        cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT),
        cv2.remap(labels, x, y, cv2.INTER_NEAREST, borderValue=(IGNORE,)),
    )


def _degrade(image: Array, tint: Array, rng: np.random.Generator) -> Array:
    """Apply a camera's colour, exposure, motion blur and compression. Channels come first."""
    image = cv2.transform(image, tint * rng.normal(1, 0.08) * rng.normal(1, 0.02, (3, 1)))
    image = cv2.blur(image, tuple(1 + 2 * rng.binomial(3, 0.12, 2)))
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 100))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)).transpose(2, 0, 1)


def _coarse_scores(labels: Array, rng: np.random.Generator) -> Array:
    """Imitate a segmenter: regions are blurred, some swell into a halo, and all are blotchy."""
    columns = int(rng.integers(18, 34))
    size = (columns, columns * 3 // 4)
    roughness = rng.random()
    odds = np.zeros((size[1], size[0], SLOTS), np.float32)
    for slot in np.setdiff1d(labels[::4, ::4], IGNORE):
        share = cv2.resize((labels == slot).astype(np.float32), size, interpolation=cv2.INTER_AREA)
        halo = cv2.GaussianBlur(share, (0, 0), rng.uniform(0.4, 0.6 + 1.6 * roughness))
        evidence = (halo / halo.max()) ** rng.uniform(1 - 0.7 * roughness, 1)
        blotches = cv2.resize(rng.standard_normal((size[1] // 2, size[0] // 2)), size)
        logits = 6 * evidence + (0.4 + roughness) * (blotches + 0.7 * rng.standard_normal())
        odds[..., slot] = np.exp(logits)
    scores = cv2.resize(odds / (odds.sum(-1, keepdims=True) + 1), (_WIDTH // 8, _HEIGHT // 8))
    return np.asarray(scores).transpose(2, 0, 1)
