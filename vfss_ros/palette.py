"""Colours for the regions of one mask, such that no two neighbours look alike."""

import itertools
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.colours import Colour

DISTINCT = 20.0
"""The least distance between the colours of neighbours."""
_SPARE: list[Colour] = [
    (red, green, blue)
    for red, green, blue in itertools.product((20, 100, 180, 255), repeat=3)
    if red + green + blue > 290 and max(red, green, blue) - min(red, green, blue) > 100
]
"""Bright and vivid, since a dark tint would hide the picture."""


def choose_colours(segmentation: Segmentation, before: Mapping[str, Colour]) -> dict[str, Colour]:
    """Give each name its colour of `before`, or its own, unless a larger neighbour's is like it."""
    classes = segmentation.classes
    wished = {known.id: before.get(known.name, known.colour) for known in classes}
    touching = _touching(segmentation.mask)
    chosen: dict[int, Colour] = {}
    # A name that has just come into view gives way, so that the others do not flicker.
    for known in sorted(classes, key=lambda known: known.name not in before):
        neighbours = [other for other in wished if (known.id, other) in touching]
        taken = [chosen[other] for other in neighbours if other in chosen]
        colour = wished[known.id]
        if _clearance([colour], taken)[0] < DISTINCT:
            later = [wished[other] for other in neighbours if other not in chosen]
            # First be well clear of the neighbours, and then like the name's own colour.
            merit = 100 * _clearance(_SPARE, taken).clip(max=1.5 * DISTINCT)
            merit += 2 * _clearance(_SPARE, later).clip(max=DISTINCT) - _clearance(_SPARE, [colour])
            colour = _SPARE[merit.argmax()]
        chosen[known.id] = colour
    return {known.name: chosen[known.id] for known in classes}


def _touching(mask: NDArray[np.uint16]) -> set[tuple[int, int]]:
    """Return each pair of ids that share a border, both ways round."""
    pairs: set[tuple[int, int]] = set()
    for first, second in (mask[:-1], mask[1:]), (mask[:, :-1], mask[:, 1:]):
        border = first != second
        codes = np.unique(first[border].astype(np.uint32) << 16 | second[border])
        pairs.update(divmod(code, 1 << 16) for code in codes.tolist())
    return pairs | {(second, first) for first, second in pairs}


def _clearance(colours: Sequence[Colour], others: Sequence[Colour]) -> NDArray[np.float32]:
    """Return how far each of `colours` is from the nearest of `others`, up to twice `DISTINCT`."""
    lab = cv2.cvtColor(np.array([[*colours, *others]], np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    # A tint hides lightness. Vivid colours differ less than CIELAB says, by DIN 6176's curve.
    chroma = 0.045 * np.hypot(lab[:, 1:2], lab[:, 2:]) + 1e-6
    points = np.hstack([0.5 * lab[:, :1], lab[:, 1:] * np.log1p(chroma) / chroma])
    distances = np.linalg.norm(points[: len(colours), None] - points[len(colours) :], axis=-1)
    return np.asarray(distances.min(1, initial=2 * DISTINCT), np.float32)
