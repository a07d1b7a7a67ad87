"""Crops of photos, with marks on their ground and things set down on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vfss_ros.training.ground_marks import Array, log_uniform, marked_ground, smooth_noise
from vfss_ros.training.surfaces import GROUND, IGNORE, NO_GROUND, THING, Photo

_LEAST_GROUND = 0.04  # Of a photo.


class Scene(NamedTuple):
    """A `(3, height, width)` image, and at half its size the labels and their weights."""

    image: Array
    labels: Array
    weights: Array


class Scenes:
    """Draws scenes from photos that `people` labelled, which lend the things, and a `model`."""

    def __init__(self, people: Sequence[Photo], model: Sequence[Photo]) -> None:
        self._all = [*people, *model]
        grounded = [
            [photo for photo in photos if np.mean(photo.labels == GROUND) > _LEAST_GROUND]
            for photos in (people, model)
        ]
        self._sources = grounded[0], grounded[0], grounded[1] or grounded[0], people
        self._cut_outs = [cut_out for photo in people for cut_out in _cut_outs(photo)]

    def draw(self, rng: np.random.Generator, size_wh: tuple[int, int]) -> Scene:
        """Return a new scene."""
        photos = self._sources[rng.choice(4, p=(0.25, 0.25, 0.38, 0.12))]
        image, labels = _crop(photos[int(rng.integers(len(photos)))], size_wh, rng)
        width, height = size_wh
        if new := rng.random() < 0.3:
            rows = height * (rng.uniform(0.2, 0.7) + rng.uniform(-0.25, 0.25, 4))
            skirting = np.interp(np.arange(width), np.linspace(0, width, 4), rows)
            labels[np.arange(height)[:, None] > skirting] = GROUND
        ground = labels == GROUND
        if ground.any():
            flat = marked_ground(
                image, rng, self._any_image(rng), lambda: self._cut_out(rng)[..., 3] / 255, new=new
            )
            cover = cv2.blur(ground.astype(np.float32), (3, 3))[..., None]
            image = (image + cover * (flat - image)).clip(0, 255)
        weights = _balance(labels)
        # Far from the ground, names tell a thing well enough.
        is_near = cv2.dilate(ground.view(np.uint8), np.ones((41, 41), np.uint8)) > 0
        labels[(labels == THING) & ~is_near] = NO_GROUND
        spots = np.argwhere(ground)
        for _ in range(rng.integers(3 + len(spots) // 2500) if len(spots) > 500 else 0):
            make = (self._thing, _pole, self._furniture)[rng.choice(3, p=(0.62, 0.28, 0.1))]
            thing = make(rng)
            _set_down(thing, spots[rng.integers(len(spots))], Scene(image, labels, weights), rng)
        if rng.random() < 0.1:  # A border, as registering or rectifying leaves it.
            rim = np.pad(np.zeros((height - 8, width - 8), bool), 4, constant_values=True)
            image[rim], labels[rim] = rng.choice([0, 255]), IGNORE
        return Scene(_degrade(image, rng), labels[::2, ::2].copy(), weights[::2, ::2].copy())

    def _any_image(self, rng: np.random.Generator) -> Array:
        return self._all[rng.integers(len(self._all))].image

    def _cut_out(self, rng: np.random.Generator) -> Array:
        return self._cut_outs[rng.integers(len(self._cut_outs))]

    def _thing(self, rng: np.random.Generator) -> Array:
        """Return RGBA of any size, from a few pixels to a fifth of the scene."""
        thing = self._cut_out(rng).copy()
        height, width = thing.shape[:2]
        if (kind := rng.random()) < 0.3:  # The middle of any photo, for more kinds of things.
            photo = self._any_image(rng)
            top, left = (int(n * rng.uniform(0.15, 0.42)) for n in photo.shape[:2])
            thing[..., :3] = cv2.resize(photo[top:-top, left:-left], (width, height))
        if kind < 0.08:
            corners = cv2.convexHull((rng.random((12, 2)) * (width, height)).astype(np.int32))
            thing[..., 3] = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), corners, (255,))
        area = log_uniform(rng, 35, 400) if rng.random() < 0.65 else log_uniform(rng, 400, 7000)
        scale = (area / (thing[..., 3].sum() / 255 + 1)) ** 0.5
        squeeze = log_uniform(rng, 0.65, 1.2)
        size = max(3, round(width * scale * squeeze)), max(3, round(height * scale / squeeze))
        return cv2.resize(thing, size, interpolation=cv2.INTER_AREA)[:, :: rng.choice([-1, 1])]

    def _furniture(self, rng: np.random.Generator) -> Array:
        """Return RGBA of a top on legs. COCO's outlines take in the floor between them."""
        width, height = (int(log_uniform(rng, 25, 130)) for _ in range(2))
        alpha, thickness = np.zeros((height, width), np.uint8), int(rng.integers(1, 5))
        alpha[: int(height * rng.uniform(0.15, 0.5))] = 255
        for x in np.linspace(2, width - 3, 4) + rng.normal(0, width / 15, 4):
            foot = int(x + rng.normal(0, 3)), int(height * rng.uniform(0.7, 1))
            cv2.line(alpha, (int(x), 0), foot, (255,), thickness, cv2.LINE_AA)
        colours = cv2.resize(self._cut_out(rng)[..., :3], (width, height))
        return np.dstack([cv2.blur(colours, (1, int(rng.integers(1, 30)))), alpha])


def _cut_outs(photo: Photo) -> Iterator[Array]:
    """Yield each large enough group of touching things, as RGBA of at most 128 pixels."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats((photo.labels == THING).view("u1"))
    for part, (x, y, width, height, area) in zip(range(1, count), stats[1:].tolist(), strict=True):
        if 300 < area < photo.labels.size / 2 and area > width * height / 5:
            box = np.s_[y : y + height, x : x + width]
            alpha = cv2.erode((parts[box] == part) * np.uint8(255), np.ones((3, 3), np.uint8))
            scale = min(1, 128 / max(width, height))
            rgba = np.dstack([photo.image[box], alpha])
            yield cv2.resize(rgba, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _crop(photo: Photo, size_wh: tuple[int, int], rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a float image and its labels, mostly from near the ground."""
    height, width = photo.labels.shape
    scale = log_uniform(rng, 0.6, 1.3) * np.array([log_uniform(rng, 0.65, 1.2), 1])
    half = np.minimum(np.divide(size_wh, scale), (width, height)) / 2
    spots = 8 * np.argwhere(photo.labels[::8, ::8] == GROUND)[:, ::-1]
    centre = spots[rng.integers(len(spots))] if len(spots) else rng.random(2) * (width, height)
    centre = np.clip(centre - (0, 0.4 * half[1]), half, (width, height) - half)
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 4), 1)[:, :2]
    turn = turn * half * 2 / size_wh * (rng.choice([-1, 1]), 1)
    matrix = np.column_stack([turn, centre - turn @ size_wh / 2])
    image, labels = (
        cv2.warpAffine(
            source,
            matrix,
            size_wh,
            flags=cv2.WARP_INVERSE_MAP | sampling,
            borderMode=cv2.BORDER_REFLECT,
        )
        for source, sampling in zip(photo, (cv2.INTER_LINEAR, cv2.INTER_NEAREST), strict=True)
    )
    return image.astype(np.float32), labels


def _balance(labels: Array) -> Array:
    """Weigh the pixels of small things up, and those without a label to nothing."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats((labels == THING).view(np.uint8))
    weights = _weight(stats[:, cv2.CC_STAT_AREA]).astype(np.float32)[parts]
    return np.where(labels == THING, weights, labels != IGNORE)


def _weight(area: Array) -> Array:
    return np.asarray(np.sqrt(3000 / (area + 30)).clip(0.6, None))


def _pole(rng: np.random.Generator) -> Array:
    """Return RGBA of a post, a leg or a bollard."""
    width, height = log_uniform(rng, 1.0, 8), int(log_uniform(rng, 12, 150))
    across = np.linspace(-6, 6, 13) + rng.normal(0, 0.03) * np.arange(-height, 0)[:, None] / 3
    alpha = (width / 2 + 0.5 - np.abs(across)).clip(0, 1)
    shading = (
        1 + rng.normal(0, 0.3) * across / width + 0.1 * smooth_noise(rng, (2, 6), (13, height))
    )
    colour = rng.uniform(15, 230) * rng.normal(1, log_uniform(rng, 0.02, 0.3), 3)
    return np.dstack([shading[..., None] * colour, 255 * alpha]).clip(0, 255)


def _set_down(thing: Array, foot: Array, scene: Scene, rng: np.random.Generator) -> None:
    """Paste the RGBA `thing` above the row and column `foot`, often in the ground's colour."""
    top, left = int(foot[0]) + 1 - len(thing), int(foot[1]) - thing.shape[1] // 2
    thing = thing[max(-top, 0) :, max(-left, 0) : scene.labels.shape[1] - left].astype(np.float32)
    top, left = max(top, 0), max(left, 0)
    box = np.s_[top : top + len(thing), left : left + thing.shape[1]]
    colours, alpha, behind = thing[..., :3], thing[..., 3:] / 255, scene.image[box]
    inside = alpha[..., 0] > 0.4
    if not inside.any():
        return
    own, ground = colours[inside].mean(0), behind[inside].mean(0)
    if rng.random() < 0.4:
        gain = (ground + 5) / (own + 5) * rng.normal(1, 0.15)
        mean = own * gain
        colours = mean + (colours * gain - mean) * rng.uniform(0.5, 1)
    else:
        colours = colours * (ground.mean() / 120) ** rng.uniform(0, 0.8)
    colours = colours.clip(0, 255)
    visible = np.abs(colours - behind)[inside].mean() > 0.07 * ground.mean() + 2
    if not visible:
        return
    if rng.random() < 0.4:
        contact = np.zeros(scene.labels.shape, np.float32)
        axes = thing.shape[1] * 2 // 3, max(1, thing.shape[1] // 7)
        cv2.ellipse(contact, foot[::-1].tolist(), axes, 0, 0, 360, (rng.uniform(0.2, 0.75),), -1)
        scene.image[:] *= 1 - cv2.blur(contact, (axes[1] + 1,) * 2)[..., None]
    behind += alpha * (colours - behind)
    scene.labels[box][inside] = THING
    scene.weights[box][inside] = _weight(inside.sum())


def _degrade(image: Array, rng: np.random.Generator) -> Array:
    """Apply a camera's colour, exposure, blur, noise and compression. Channels come first."""
    tint = np.eye(3) + (1 / 3 - np.eye(3)) * rng.uniform(-0.3, 1) * rng.random()
    exposure = rng.uniform(0.75, 1.45) if rng.random() < 0.7 else rng.uniform(0.25, 0.75)
    image = cv2.transform(image, tint * exposure * rng.normal(1, 0.06, (3, 1)))
    if rng.random() < 0.4:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    image = image + log_uniform(rng, 0.3, 4) * rng.standard_normal(
        (*image.shape[:2], 1), np.float32
    )
    pixels = image.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 98))]
        pixels = np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], 1))
    return pixels.transpose(2, 0, 1)
