"""A segmentation as a planner takes it: small, in fixed groups, and checked against depth."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.result import Segmentation
from vfss_ros.spatial.ground import Floats, survey
from vfss_ros.spatial.group_files import TRAVERSABLE, UNKNOWN
from vfss_ros.spatial.groups import OVERHEAD, Grouping

MAX_PIXELS = 2**14
"""As a cloud, this many fit into the 208 KiB that Linux gives a socket by default."""
_FAR = 1000.0  # Metres.


class PlannerView(NamedTuple):
    """One frame of at most `MAX_PIXELS`. The points are None without depth.

    Attributes:
        groups: (rows, columns) indices into `Grouping.names`.
        confidence: (rows, columns) from 0 to 255, in the pixel's name.
        points: (rows, columns, 3), NaN where there is no depth or a robot passes underneath.
        obstacles: (count, 3), all finite.
    """

    groups: NDArray[np.uint8]
    confidence: NDArray[np.uint8]
    points: Floats | None
    obstacles: Floats | None


def planner_view(
    result: Segmentation,
    points: Floats | None,
    grouping: Grouping,
    *,
    obstacle_groups: Collection[str],
    least_confidence: float,
) -> PlannerView:
    """Group and shrink `result`, whose pixels lie at the organised `points`, of any size."""
    unknown, traversable = map(grouping.names.index, (UNKNOWN, TRAVERSABLE))
    groups = grouping.table(result.vocabulary).take(result.mask)
    groups[(groups == traversable) & (result.confidence < least_confidence * 255)] = unknown

    chosen = np.isin(grouping.names, list(obstacle_groups))
    urgency = np.where(chosen, 2, np.not_equal(grouping.names, TRAVERSABLE))
    if points is None:
        order = urgency * len(urgency) + np.arange(len(urgency))
        pixels = _least_of_each_block(_translate(groups, -order))
        return PlannerView(groups[pixels], result.confidence[pixels], None, None)

    shape = max(groups.shape, points.shape[:2], key=math.prod)
    depth = _resize(np.fmin(points[..., 2], _FAR - 1), shape)
    pixels = _least_of_each_block(_translate(_resize(groups, shape), -_FAR * urgency) + depth)
    groups, confidence, points = (
        _pick(a, pixels, shape) for a in (groups, result.confidence, points)
    )

    verdict = survey(points, groups == traversable)
    groups[verdict.raised] = unknown
    obstacles = points[chosen[groups] & np.isfinite(points[..., 2])]
    # The semantic layer knows no height. It would mark the floor below, or at no cost clear it.
    points[verdict.aloft | np.equal(grouping.names, OVERHEAD)[groups]] = np.nan
    return PlannerView(groups, confidence, points, obstacles)


Pixels = tuple[NDArray[np.intp], NDArray[np.intp]]


def _least_of_each_block(keys: Floats) -> Pixels:
    """Return the row and column of one pixel a block, so that no thin thing is averaged away."""
    height, width = keys.shape
    side = 1
    while math.ceil(height / side) * math.ceil(width / side) > MAX_PIXELS:
        side += 1
    padded = np.pad(keys, ((0, -height % side), (0, -width % side)), constant_values=np.inf)
    rows, columns = padded.shape[0] // side, padded.shape[1] // side
    blocks = padded.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows, columns, -1)
    down, across = np.divmod(blocks.argmin(-1), side)
    return down + side * np.arange(rows)[:, None], across + side * np.arange(columns)


def _translate(groups: NDArray[np.uint8], values: NDArray[Any]) -> Floats:
    return np.asarray(cv2.LUT(groups, np.resize(values, 256).astype(np.float32)), np.float32)


def _resize(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    return cv2.resize(array, shape[::-1], interpolation=cv2.INTER_NEAREST)


def _pick(array: NDArray[Any], pixels: Pixels, shape: tuple[int, ...]) -> NDArray[Any]:
    """Return `_resize(array, shape)[pixels]`."""
    (rows, columns), (height, width) = pixels, array.shape[:2]
    return np.asarray(array[rows * height // shape[0], columns * width // shape[1]])
