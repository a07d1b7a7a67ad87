"""Where a thing is, from points of which some are not on it.

Depth cameras smear an edge into flying pixels between the thing and what lies behind, and a mask
spills over the edge. So points that stand alone go first, and then all that lie beyond a gap.
"""

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]
Position = tuple[Vector, Vector] | tuple[None, None]
"""A centre and an extent, or neither."""

STEP = 0.05  # of a point's depth: it flies if both neighbours along an axis are further off
GAP = 0.08  # of the depth: an empty stretch that parts two bodies
TRIM = 0.02  # of a body's points lie outside its extent, at each end of each axis
LEAST_SHARE = 0.05  # of a thing's pixels must be on its body,
MAJORITY = 0.6  # and this share of those on it or before it, or else it may be mere background


def measure_positions(
    points: NDArray[np.float32], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> list[Position]:
    """Measure each thing from its (things, samples) pixels of the organised `points`."""
    samples = _pick(points, rows, columns)
    depth = np.where(_flying(points, rows, columns), np.nan, samples[..., 2])
    near, far = _fullest_stretch(depth)
    on_body = (near <= depth) & (depth <= far)
    counts = on_body.sum(axis=1)
    needed = np.maximum(LEAST_SHARE * depth.shape[1], MAJORITY * (depth <= far).sum(axis=1))

    ordered = np.sort(np.where(on_body[:, None], samples.transpose(0, 2, 1), np.nan))
    shares = [TRIM, *np.linspace(0.25, 0.75, 16), 1 - TRIM]
    ranks = np.rint(np.outer(counts - 1, shares)).astype(np.intp)
    quantiles = np.take_along_axis(ordered, ranks[:, None], axis=2)
    centres, extents = quantiles[..., 1:-1].mean(axis=2), quantiles[..., -1] - quantiles[..., 0]
    return [
        (tuple(centre), tuple(extent)) if found else (None, None)
        for centre, extent, found in zip(
            centres.tolist(), extents.tolist(), counts >= needed, strict=True
        )
    ]


def _pick(
    points: NDArray[np.float32], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.float32]:
    """Return `points[rows, columns]`, several times as fast."""
    return np.asarray(points.reshape(-1, 3).take(rows * points.shape[1] + columns, axis=0))


def _flying(
    points: NDArray[np.float32], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.bool_]:
    sides = np.array([-1, 1])[:, None, None]
    own = _pick(points, rows, columns)[..., 2]
    vertical = _pick(points, np.clip(rows + sides, 0, points.shape[0] - 1), columns)
    horizontal = _pick(points, rows, np.clip(columns + sides, 0, points.shape[1] - 1))
    steps = (np.fmin(*abs(neighbours[..., 2] - own)) for neighbours in (vertical, horizontal))
    return np.asarray(np.fmax(*steps) > STEP * own)


def _fullest_stretch(depth: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the (things, 1) ends of the stretch without a gap that holds the most of each row."""
    ordered = np.sort(depth)
    index = np.arange(depth.shape[1])
    joined = np.diff(ordered, prepend=np.nan) <= GAP * ordered
    first = np.maximum.accumulate(np.where(joined, 0, index), axis=1)
    last = (index - first).argmax(axis=1, keepdims=True)
    near = np.take_along_axis(ordered, np.take_along_axis(first, last, axis=1), axis=1)
    return near, np.take_along_axis(ordered, last, axis=1)
