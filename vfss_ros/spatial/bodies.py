"""Where a thing is, from points of which some are not on it.

Depth cameras smear an edge into flying pixels between the thing and what lies behind, and a mask
spills over the edge. So points on steps in depth go first, and then all that lie beyond a gap.
"""

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]

STEP = 0.05  # of a point's depth: a neighbour further off than this makes it an edge
GAP = 0.08  # of the depth: an empty stretch that parts two bodies
TRIM = 0.02  # of a body's points lie outside its extent, at each end of each axis
MIN_SHARE = 0.05  # of a region must be on its body, or it has no position


def measure_bodies(
    points: NDArray[np.float32], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> list[tuple[Vector, Vector] | tuple[None, None]]:
    """Return the centre and extent of each thing, from (things, samples) pixels of `points`."""
    samples = points[rows, columns]
    depth = np.where(_on_step(points[..., 2], rows, columns), np.nan, samples[..., 2])
    near, far = _main_stretch(depth)
    on_body = (near <= depth) & (depth <= far)
    counts = on_body.sum(axis=1)

    ordered = np.sort(np.where(on_body[:, None], samples.transpose(0, 2, 1), np.nan))
    ranks = np.rint(np.outer(counts - 1, [TRIM, 0.5, 1 - TRIM])).astype(np.intp)
    low, middle, high = np.take_along_axis(ordered, ranks[:, None], axis=2).transpose(2, 0, 1)
    found = counts >= MIN_SHARE * rows.shape[1]
    return [
        (tuple(centre), tuple(extent)) if is_found else (None, None)
        for centre, extent, is_found in zip(
            middle.tolist(), (high - low).tolist(), found, strict=True
        )
    ]


def _on_step(
    depth: NDArray[np.float32], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.bool_]:
    own, on_step = depth[rows, columns], np.zeros(rows.shape, bool)
    for shift in (-1, 1):
        above = depth[np.clip(rows + shift, 0, depth.shape[0] - 1), columns]
        beside = depth[rows, np.clip(columns + shift, 0, depth.shape[1] - 1)]
        on_step |= np.fmax(abs(above - own), abs(beside - own)) > STEP * own
    return on_step


def _main_stretch(depth: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the (things, 1) ends of the stretch without a gap that has the most of each row."""
    ordered = np.sort(depth)
    index = np.arange(depth.shape[1])
    joined = np.diff(ordered, prepend=np.nan) <= GAP * ordered
    first = np.maximum.accumulate(np.where(joined, 0, index), axis=1)
    last = (index - first).argmax(axis=1, keepdims=True)
    near = np.take_along_axis(ordered, np.take_along_axis(first, last, axis=1), axis=1)
    return near, np.take_along_axis(ordered, last, axis=1)
