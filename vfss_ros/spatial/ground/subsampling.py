"""Shrink a frame by keeping one true pixel of each block, so that no thin thing is lost."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.spatial.resample import nearest_index, resample

MAX_PIXELS = 160 * 120
"""Two masks and two clouds of this size fit the 512 KiB of Fast DDS's default shared memory."""
_PLACE_BITS, _DISTANCE_BITS = 14, 16
_FURTHEST = 2**_DISTANCE_BITS - 1  # Millimetres.


def pick_pixels(
    urgency: NDArray[np.uint8], depth: NDArray[np.float32] | None
) -> Callable[[NDArray[Any]], NDArray[Any]]:
    """Return a function that takes the same pixels from each image of the frame, of any size.

    With `depth` a block keeps the nearest of its most urgent pixels. Without, it keeps its centre,
    unless a more urgent thing in it is narrower than a block.
    """
    height, width = max(urgency.shape, (0, 0) if depth is None else depth.shape, key=math.prod)
    side = next(n for n in itertools.count(1) if -(-height // n) * -(-width // n) <= MAX_PIXELS)
    if depth is None:
        thin = cv2.morphologyEx(urgency, cv2.MORPH_TOPHAT, np.ones((side | 1, side | 1), np.uint8))
        urgency = urgency * (thin > 0)
        distance = None
    else:
        urgency = resample(urgency, (height, width))
        millimetres = np.fmin(depth * np.float32(1000), _FURTHEST).astype(np.int32)
        distance = resample(millimetres, (height, width))
    rows, columns = _best_of_each_block(urgency, distance, side)

    @functools.cache
    def index(shape: tuple[int, ...]) -> NDArray[np.intp]:
        own_rows, own_columns = map(nearest_index, (rows, columns), (height, width), shape)
        return own_rows * shape[1] + own_columns

    def pick(image: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(image.reshape(-1, *image.shape[2:]).take(index(image.shape[:2]), axis=0))

    return pick


def _best_of_each_block(
    urgency: NDArray[np.uint8], distance: NDArray[np.int32] | None, side: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row and the column of each block's choice.

    Urgency, distance and place share one integer, since a minimum is far quicker than an argmin.
    """
    places, off_centre = _places(urgency.shape, side)
    keys = (off_centre if distance is None else distance) << _PLACE_BITS
    keys |= places
    keys -= np.left_shift(urgency, _PLACE_BITS + _DISTANCE_BITS, dtype=np.int32)
    for _ in range(2):  # Down the rows of each block, then along its columns.
        least = keys[::side].copy()
        for start in range(1, side):
            part = keys[start::side]
            np.minimum(least[: len(part)], part, out=least[: len(part)])
        keys = least.T
    down, across = np.divmod((keys & (2**_PLACE_BITS - 1)).astype(np.intp), side)
    return down + side * np.arange(len(keys))[:, None], across + side * np.arange(keys.shape[1])


@functools.lru_cache(4)
def _places(shape: tuple[int, ...], side: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return each pixel's number within its block, and its distance from the block's centre."""
    down, across = (np.arange(n, dtype=np.int32) % side for n in shape)
    off_centre = np.abs(down - side // 2)[:, None] + np.abs(across - side // 2)
    return side * down[:, None] + across, off_centre
