"""How high each point is above the ground that the robot can reach from where it stands.

The view is cut into sectors, and each sector into cells by range. The ground is followed outward
from the robot: through slopes, and never up or down a step.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vfss_ros.spatial.ground.plane import Flags, Floats, GroundPlane

HEADROOM = 1.8
"""Metres above the ground at which a thing is out of the way, like the lintel of a door."""
STEEPEST = 0.32
"""The rise of a slope that still counts as ground: 18 degrees."""
NOISE = 0.015
"""Metres of height for each metre of range that depth cannot resolve."""
_SECTOR = np.radians(2)
_CELL, _GROWTH = 0.1, 0.06
"""A cell is `_CELL` metres long, or `_GROWTH` of its range if that is more."""
_FURTHEST = 60.0
_FOLLOWING = 0.28  # The share of a bump that the ground's level takes on, and more after a gap.
_LONGEST_GAP = 3.0  # Metres.
_SPAN = 2  # Cells.


class Relief(NamedTuple):
    """For each point, in metres, or NaN.

    Attributes:
        height: above the reachable ground there, or above the last before it.
        ground: the height of that ground above the robot's plane.
        step: the height that counts as level there.
    """

    height: Floats
    ground: Floats
    step: Floats


def measure_relief(points: Floats, ground: Flags, plane: GroundPlane, max_step: float) -> Relief:
    """Measure `points` in an optical frame. Only those that look like `ground` can be a slope."""
    all_ranges, bearings, all_heights = plane.level(points)
    valid = all_ranges < _FURTHEST
    below = np.full(valid.shape, np.nan, np.float32)
    # One point is noisier than the cell that it lies in.
    step = np.maximum(max_step + NOISE / 2 * all_ranges, NOISE * all_ranges)
    if valid.any():
        ranges, heights = all_ranges[valid], all_heights[valid]
        cell, shape = _cells(ranges, bearings[valid])
        size = shape[0] * shape[1]
        lowest = np.full(size, np.inf, np.float32)
        np.minimum.at(lowest, cell, heights)
        low = heights < lowest[cell] + 0.03 + NOISE * ranges
        counts = np.bincount(cell[low], minlength=size)
        cell_ranges, cell_heights, shares = (
            (np.bincount(cell[low], values[low], size) / np.where(counts, counts, np.nan)).reshape(
                shape
            )
            for values in (ranges, heights, ground[valid])
        )
        levels, slopes, cut_off = _follow(cell_ranges, cell_heights, shares > 0.5, max_step)
        below[valid] = levels.take(cell) + slopes.take(cell) * (ranges - cell_ranges.take(cell))
        step[valid] = np.where(cut_off.take(cell), max_step / 2, step[valid])
    return Relief(all_heights - below, below, step)


def _cells(ranges: Floats, bearings: Floats) -> tuple[NDArray[np.intp], tuple[int, int]]:
    """Return each point's index in a grid of rings by sectors, and that grid's shape."""
    near = _CELL / _GROWTH
    rings = np.minimum(ranges, near) / _CELL + np.log(np.maximum(ranges / near, 1)) / _GROWTH
    ring, sector = rings.astype(np.intp), ((bearings - bearings.min()) / _SECTOR).astype(np.intp)
    shape = int(ring.max()) + 1, int(sector.max()) + 1
    return ring * shape[1] + sector, shape


def _follow(
    ranges: NDArray[np.float64], heights: NDArray[np.float64], ground: Flags, max_step: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], Flags]:
    """Return the ground's level and slope in each cell, and whether the cell lies beyond a step.

    An empty cell's range is NaN.
    """
    order = np.argsort(np.isnan(ranges), axis=0, kind="stable")[: (ranges >= 0).sum(0).max()]
    place = order, np.arange(ranges.shape[1])
    levels, slopes = np.zeros((2, *ranges.shape))
    cut_off = np.zeros(ranges.shape, bool)
    ranges, heights, ground = ranges[place], heights[place], ground[place]
    stretches = _slopes(ranges, heights, ground)
    down, up = stretches.min(-1, initial=0), stretches.max(-1, initial=0)
    local = down + up
    # A slope may begin anywhere between two cells: behind a crest, or below the camera's view.
    gaps = np.diff(ranges, axis=0, prepend=0)
    falls, climbs = gaps * down, gaps * up
    steps = np.maximum(max_step, NOISE * ranges)

    found, reached = np.zeros(ranges.shape), np.zeros(ranges.shape, bool)
    level, trend, hidden = np.zeros((3, ranges.shape[1]))
    is_smooth = np.abs(np.diff(heights, axis=0, prepend=0)) < max_step / 2
    is_beyond_step = np.zeros(ranges.shape[1], bool)
    for ring, height in enumerate(heights):
        # A slope goes on behind a thing that stands on it, if it is the same on both sides.
        carried = hidden * _gentler(trend, local[ring])
        expected = np.minimum(
            np.maximum(height, level + falls[ring] + np.minimum(carried, 0)),
            level + climbs[ring] + np.maximum(carried, 0),
        )
        bump = height - expected
        # Ground may drift while it is unseen, but the top of a kerb never back into reach.
        unseen = hidden + gaps[ring]
        allowed = np.maximum(steps[ring], max_step + NOISE * 0.7 * np.minimum(unseen, _LONGEST_GAP))
        allowed[is_beyond_step & is_smooth[ring]] = max_step / 2
        reached[ring] = is_ground = (np.abs(bump) <= allowed) & ground[ring]
        is_beyond_step = ground[ring] & ~is_ground
        found[ring] = level = np.where(
            is_ground, expected + np.minimum(_FOLLOWING + unseen / 4, 1) * bump, level
        )
        trend = np.where(is_ground, local[ring], trend)
        hidden = np.where(is_ground, 0, unseen)
    levels[place], slopes[place] = found, reached * local
    cut_off[place] = ground & ~reached
    return levels, slopes, cut_off


def _slopes(
    ranges: NDArray[np.float64], heights: NDArray[np.float64], ground: Flags
) -> NDArray[np.float64]:
    """Return, along a new last axis, the slopes of the stretches that touch each cell.

    The first stretch ends at the cell before it, and the last begins at the cell itself. A stretch
    has the gentlest slope of its three parts, so a step has none even if a cell splits it in two.
    """
    length = 3 * _SPAN
    pad = ((length + 1, length), (0, 0))
    ranges = np.pad(ranges, pad, constant_values=np.nan)
    heights = np.pad(np.where(ground, heights, np.nan), pad, constant_values=np.nan)
    parts = (heights[_SPAN:] - heights[:-_SPAN]) / (ranges[_SPAN:] - ranges[:-_SPAN])
    slopes = _gentler(_gentler(parts[: -2 * _SPAN], parts[_SPAN:-_SPAN]), parts[2 * _SPAN :])
    slopes = np.where(np.abs(slopes) < STEEPEST, slopes - slopes.clip(-NOISE, NOISE), 0)
    return sliding_window_view(slopes, length + 2, axis=0)


def _gentler(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the slope that is nearer to level, or 0 if they go opposite ways."""
    return np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), 0))
