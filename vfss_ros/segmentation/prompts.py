"""The largest regions of a mask, as boxes and points for SAM."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.images.components import mask_to_runs
from vfss_ros.profiles import PROMPT_POINTS

SMALLEST = 0.0006  # of the image
_SPREAD = 0.25
"""What a pixel of distance from the other points is worth, against one from the border."""


class Prompts(NamedTuple):
    """A row for each region, largest first, and then rows of 0. Coordinates run from 0 to 1.

    Attributes:
        numbers: for each pixel, 1 + its region's row, or 0.
        slots: the region's value in the mask.
        boxes: left, top, right and bottom.
        points: `PROMPT_POINTS` of x and y, far inside the region and far apart.
    """

    numbers: NDArray[np.uint8]
    slots: NDArray[np.int64]
    boxes: NDArray[np.float32]
    points: NDArray[np.float32]


def find_prompts(mask: NDArray[np.uint8], count: int) -> Prompts:
    """Describe up to `count` connected regions of `mask`, other than those of 0."""
    runs = mask_to_runs(mask.astype(np.uint16))
    slots = mask.ravel()[runs.start]
    areas = np.bincount(runs.root, runs.length * (slots > 0))
    largest = np.argsort(-areas, kind="stable")[:count]
    largest = largest[areas[largest] >= SMALLEST * mask.size]
    numbers = np.zeros(len(areas), np.uint8)
    numbers[largest] = np.arange(1, len(largest) + 1)
    prompts = Prompts(
        numbers[runs.root].repeat(runs.length).reshape(mask.shape),
        np.pad(slots[largest].astype(np.int64), (0, count - len(largest))),
        np.zeros((count, 4), np.float32),
        np.zeros((count, PROMPT_POINTS, 2), np.float32),
    )
    size = np.array(mask.shape[::-1])
    for row in range(len(largest)):
        region = (prompts.numbers == row + 1).view(np.uint8)
        left, top, width, height = cv2.boundingRect(region)
        inner = _inner_points(region[top : top + height, left : left + width])
        prompts.boxes[row] = np.divide((left, top, left + width, top + height), np.tile(size, 2))
        prompts.points[row] = (inner + np.array([left, top]) + 0.5) / size
    return prompts


def _inner_points(region: NDArray[np.uint8]) -> NDArray[np.intp]:
    merit = cv2.distanceTransform(np.pad(region, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    rows, columns = (np.arange(n, dtype=np.float32) for n in region.shape)
    points = []
    for _ in range(PROMPT_POINTS):
        y, x = divmod(int(merit.argmax()), len(columns))
        points.append((x, y))
        merit = np.minimum(merit, _SPREAD * np.sqrt((rows[:, None] - y) ** 2 + (columns - x) ** 2))
    return np.array(points)
