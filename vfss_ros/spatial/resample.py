"""Masks and pictures on the grid of a depth image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def nearest_index(index: NDArray[np.intp], count: int, other_count: int) -> NDArray[np.intp]:
    """Return which of `other_count` pixels along an axis lie under the centres of `count`."""
    return (2 * index + 1) * other_count // (2 * count)


def resample(pixels: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Return `pixels` with the rows and columns of `shape`. No values are mixed."""
    for axis, count in enumerate(shape[:2]):
        if count != pixels.shape[axis]:
            pixels = pixels.take(nearest_index(np.arange(count), count, pixels.shape[axis]), axis)
    return pixels
