"""Shrink a frame by keeping one true pixel of each block, so that no thin thing is lost."""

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
_FAR = 1000  # Metres.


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
        down, across = (
            np.abs(np.arange(n, dtype=np.float32) % side - side // 2) for n in (height, width)
        )
        distance = down[:, None] + across
    else:
        shape = height, width
        urgency, distance = resample(urgency, shape), resample(np.fmin(depth, _FAR - 1), shape)
    rows, columns = _least_of_each_block(distance - urgency * np.float32(_FAR), side)

    def pick(image: NDArray[Any]) -> NDArray[Any]:
        own_rows, own_columns = map(nearest_index, (rows, columns), (height, width), image.shape)
        index = own_rows * image.shape[1] + own_columns
        return np.asarray(image.reshape(-1, *image.shape[2:]).take(index, axis=0))

    return pick


def _least_of_each_block(
    keys: NDArray[Any], side: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row and the column of each block's least key."""
    padded = np.pad(keys, [(0, -n % side) for n in keys.shape], constant_values=np.inf)
    rows, columns = (n // side for n in padded.shape)
    blocks = padded.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows, columns, -1)
    down, across = np.divmod(blocks.argmin(-1), side)
    return down + side * np.arange(rows)[:, None], across + side * np.arange(columns)
