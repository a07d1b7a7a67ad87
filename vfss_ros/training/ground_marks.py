"""What lies flat on the ground and blocks nobody: tiles, patterns, paint, stains and shadows.

Each is drawn from above on a square, and then seen in perspective.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_SIDE = 256


def smooth_noise(rng: np.random.Generator, cells_xy: tuple[int, int], size_wh: Any) -> Array:
    """Return noise of about unit variance, with `cells_xy` blotches across and down."""
    noise = rng.standard_normal(cells_xy[::-1], np.float32)
    return cv2.resize(noise, size_wh, interpolation=cv2.INTER_CUBIC)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Return a number that is as likely to be near `low` as near `high`, in proportion."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def marked_ground(
    image: Array, rng: np.random.Generator, photo: Array, outline: Callable[[], Array], *, new: bool
) -> Array:
    """Return the float `image` as if all of it were ground, which is laid anew if `new`.

    `photo` lends its colours to carpets, and `outline` gives the shapes of shadows.
    """
    size = image.shape[1::-1]
    view = _perspective(rng, size)

    def seen(flat: Array, zoom: float = 1.0) -> Array:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = np.diag([zoom, zoom, 1]) @ view
        return cv2.warpPerspective(flat, matrix, size, flags=flags, borderMode=cv2.BORDER_WRAP)

    if new or rng.random() < 0.25:
        paving = _carpet(rng, photo) if rng.random() < 0.25 else _tiles(rng)
        paving = seen(paving, log_uniform(rng, 0.5, 1.6))
        if new and rng.random() < 0.35:  # Plain carpet, lino or concrete.
            paving += rng.uniform(0.85, 1) * (_colour(rng) - paving)
            paving *= 1 + rng.uniform(0, 0.04) * smooth_noise(rng, (150, 150), size)[..., None]
        light = 1 + 0.15 * smooth_noise(rng, (3, 3), size)[..., None]
        plain = new or rng.random() < 0.5
        image = paving * light if plain else image * paving / (paving.mean() + 1)
    if rng.random() < 0.35:
        colour = np.array([1, 0.85, 0.35] if rng.random() < 0.2 else [1, 1, 1], np.float32)
        colour *= min(255, image.mean() * rng.uniform(1.25, 2.2) + 10)
        image = image + seen(_paint(rng))[..., None] * (colour - image)
    if rng.random() < 0.3:
        image = image * seen(_wear(rng))[..., None]
    for _ in range(rng.choice(3, p=(0.45, 0.4, 0.15))):
        shade = seen(_shadow(rng, outline), log_uniform(rng, 0.4, 1.2))
        shade = cv2.GaussianBlur(shade, (0, 0), log_uniform(rng, 0.4, 3))
        gain = rng.uniform(0.2, 0.8) if rng.random() < 0.7 else rng.uniform(1.2, 2.4)
        gains = np.float32(gain) ** (1 + rng.uniform(0, 0.25) * np.array([1, 0, -1], np.float32))
        image = image * (1 + shade[..., None] * (gains - 1))
    if rng.random() < 0.2:  # A glossy floor draws lights and legs out into streaks.
        streaks = smooth_noise(rng, (int(rng.integers(6, 30)), 4), size)
        image = image + (rng.uniform(15, 70) * (streaks - streaks.clip(-1.4, 0.9)))[..., None]
    return image


def _perspective(rng: np.random.Generator, size_wh: Any) -> Array:
    """Return the map from pixels to the square, for a horizon above the image."""
    width, height = size_wh
    above = log_uniform(rng, 0.03, 1.5) * height
    stretch = log_uniform(rng, 1, 3)
    to_ground = [[1, 0, -width * rng.random()], [0, 0, stretch * (above + height)], [0, 1, above]]
    angle = rng.normal(0, 6) if rng.random() < 0.5 else rng.uniform(0, 360)
    turn = cv2.getRotationMatrix2D((0, 0), angle, 0.6 * (above + height))
    turn[:, 2] = rng.uniform(0, _SIDE, 2)
    return np.asarray(np.vstack([turn, [0, 0, 1]]) @ np.array(to_ground))


def _colour(rng: np.random.Generator) -> Array:
    tint = rng.uniform(-0.05, 0.3) * np.array([1, 0, -1.2]) + rng.normal(0, 0.04, 3)
    return np.asarray(rng.uniform(30, 240) * (1 + tint), np.float32)


def _tiles(rng: np.random.Generator) -> Array:
    """Return tiles, planks or cobbles, each in a shade of its own."""
    across = int(rng.choice([4, 8, 16, 32]))
    down = across if rng.random() < 0.6 else max(2, across // int(rng.choice([2, 4, 8])))
    shades = 1 + log_uniform(rng, 0.01, 0.18) * rng.standard_normal((down, across, 1), np.float32)
    colours = shades * _colour(rng)
    if (kind := rng.random()) < 0.15:
        colours[np.indices((down, across)).sum(0) % 2 > 0] = _colour(rng)
    elif kind < 0.3:
        colours[rng.random((down, across)) < 0.2] = _colour(rng)
    size = _SIDE, _SIDE
    tiles: Array = cv2.resize(colours, size, interpolation=cv2.INTER_NEAREST)
    joints = rng.uniform(0.4, 1.3)
    tiles[:: _SIDE // down] *= joints
    tiles[:, :: _SIDE // across] *= joints
    if across < 16 and rng.random() < 0.2:
        inlay = _colour(rng).tolist()
        for y, x in np.ndindex(down + 1, across + 1):
            centre = x * _SIDE // across, y * _SIDE // down
            corners = np.array([[-4, 0], [0, 4], [4, 0], [0, -4]])
            cv2.fillConvexPoly(tiles, np.add(corners, centre), inlay)
    for cells in 12, 48, 200:
        grain = smooth_noise(rng, (cells, max(2, cells * down // across)), size)
        tiles *= 1 + log_uniform(rng, 0.005, 0.1) * grain[..., None]
    return tiles


def _carpet(rng: np.random.Generator, photo: Array) -> Array:
    """Return a piece of `photo`, mirrored again and again into a pattern."""
    side = min(int(rng.integers(20, 120)), *photo.shape[:2])
    top, left = (rng.integers(n - side + 1) for n in photo.shape[:2])
    small = int(rng.choice([8, 16, 32]))
    piece: Array = photo[top : top + side, left : left + side].astype(np.float32)
    piece = cv2.resize(piece, (small, small), interpolation=cv2.INTER_AREA)
    piece = piece + rng.uniform(0, 0.7) * (_colour(rng) - piece)
    return cv2.copyMakeBorder(piece, 0, _SIDE - small, 0, _SIDE - small, cv2.BORDER_REFLECT)


def _paint(rng: np.random.Generator) -> Array:
    """Return how much paint covers each point: lanes, crossings, arrows and letters."""
    paint = np.zeros((_SIDE, _SIDE), np.uint8)
    for _ in range(rng.integers(1, 4)):
        x, y = rng.integers(0, _SIDE - 40, 2).tolist()
        width, kind = int(rng.integers(2, 9)), rng.random()
        if kind < 0.55:
            dash = int(rng.choice([8, 16, 32, 64, _SIDE]))
            paint[np.arange(_SIDE) // dash % 2 == 0, x : x + width] = 255
        elif kind < 0.7:
            paint[y : y + rng.integers(5, 60), np.arange(_SIDE) // (2 * width) % 2 == 0] = 255
        elif kind < 0.85:
            cv2.arrowedLine(paint, (x, y), (x, y + 70), (255,), width, tipLength=0.3)
        else:
            word = "".join(map(chr, rng.integers(65, 91, 4)))
            cv2.putText(paint, word, (x, y + 40), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255,), 3)
    worn = 1 - rng.uniform(0, 0.3) * np.abs(smooth_noise(rng, (64, 64), (_SIDE, _SIDE)))
    return np.asarray(paint * worn.clip(0, 1) / 255)


def _wear(rng: np.random.Generator) -> Array:
    """Return the gain of cracks, patches, stains and covers."""
    gain = np.ones((_SIDE, _SIDE), np.float32)
    for _ in range(rng.integers(1, 6)):
        start, shade = rng.integers(0, _SIDE, 2), (rng.uniform(0.65, 1.25),)
        if (kind := rng.random()) < 0.4:
            path = start + rng.normal(rng.normal(0, 4, 2), 3, (25, 2)).cumsum(0)
            cv2.polylines(gain, [path.astype(np.int32)], isClosed=False, color=(shade[0] - 0.2,))
        elif kind < 0.7:
            cv2.circle(gain, start.tolist(), int(rng.integers(8, 22)), shade, cv2.FILLED)
        else:
            end = start + rng.integers(15, 90, 2)
            cv2.rectangle(gain, start.tolist(), end.tolist(), shade, cv2.FILLED)
    return gain * (1 + rng.uniform(0, 0.08) * smooth_noise(rng, (24, 24), (_SIDE, _SIDE)))


def _shadow(rng: np.random.Generator, outline: Callable[[], Array]) -> Array:
    """Return the shadow of leaves, of a building or of things, from 0 to 1."""
    size = _SIDE, _SIDE
    if (kind := rng.random()) < 0.45:
        leaves = sum(smooth_noise(rng, (n, n), size) * n**-0.5 for n in (4, 12, 40, 90))
        return np.asarray(leaves > rng.uniform(-0.3, 0.6), np.float32)
    shadow = np.zeros(size, np.float32)
    for _ in range(rng.integers(1, 4)):
        width, height = (int(log_uniform(rng, low, 200)) for low in (4 if kind < 0.75 else 40, 90))
        x, y = rng.integers(_SIDE - width), rng.integers(_SIDE - height)
        shape = 1 if kind < 0.75 else cv2.resize(outline().astype(np.float32), (width, height))
        shadow[y : y + height, x : x + width] = shape
    return shadow
