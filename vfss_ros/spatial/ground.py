"""Check a "floor" against depth. There is no TF: up is the normal of the floor's own plane."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

REACH = 5.0
"""Metres of depth. Farther points are too noisy to judge, or to judge by."""
RISE = 0.25
"""Metres above the ground at which a surface is a top: over a curb, under a coffee table."""
HEADROOM = 1.8
"""Metres above the ground at which a thing is out of the way, like the lintel of a door."""
_LARGEST_TOP = 4.0  # Square metres.
_DEEPEST = 1.5  # Metres. No table is so high, but a lamp's reflection in the floor is so low.
_STEEPEST = 0.5  # The sine of a slope.
_LEAST_SHARE = 0.01  # Of the image, that must agree on a lower level.
_PLANE_TOLERANCE = 0.03  # Metres.


class Verdict(NamedTuple):
    """The pixels of floor that are no ground, and the pixels that a robot passes under."""

    raised: Flags
    aloft: Flags


def survey(points: Floats, floor: Flags) -> Verdict:
    """Judge `(rows, columns, 3)` points in an optical frame, of which `floor` are called so."""
    near = points[..., 2] < REACH
    floor = floor & near
    nothing = np.zeros_like(floor)
    plane = _fit_plane(points[floor])
    if plane is None:
        return Verdict(nothing, nothing)
    up, camera_height = plane
    heights = points @ up + camera_height
    level, areas = _slopes(points, up)
    level &= floor

    # A surface is ground if it leads down, without a step, to the lowest that can be seen.
    surfaces = cv2.connectedComponents(level.view(np.uint8), connectivity=4)[1].astype(np.intp)
    lowest_floor = _lowest(heights, level)
    lowest = min(lowest_floor, _lowest(heights, near & ~floor))
    wide = np.bincount(surfaces[level], areas[level], surfaces.max() + 1) > _LARGEST_TOP
    low = heights < np.where(wide[surfaces], lowest_floor, lowest) + RISE
    grounded = np.bincount(surfaces[level & low], minlength=len(wide)) > 0
    # Noise breaks holes into a ramp, which this closes.
    sloping = cv2.dilate((grounded[surfaces] & (heights > lowest + RISE)).view(np.uint8), _AROUND)
    raised = floor & ~(low | grounded[surfaces] | sloping.view(np.bool_))

    upright = -up[1] > 0.7  # Otherwise the plane may be a wall's.
    return Verdict(raised, near & (heights > HEADROOM) if upright else nothing)


_AROUND = np.ones((5, 5), np.uint8)


def _fit_plane(points: Floats) -> tuple[Floats, float] | None:
    """Return the unit normal and the camera's height for the plane with most of `points`."""
    if len(points) < 20:
        return None
    sample = points[np.random.default_rng(0).integers(len(points), size=384)]
    first, second, third = sample[:192].reshape(3, -1, 3)
    normals = np.cross(second - first, third - first)
    lengths = np.linalg.norm(normals, axis=1)
    offsets = np.abs(sample @ normals.T - (first * normals).sum(1))
    agree = offsets < _PLANE_TOLERANCE * lengths
    inliers = sample[agree[:, agree.sum(0).argmax()]]
    if not len(inliers):
        return None
    centre = inliers.mean(0)
    normal = np.linalg.svd(inliers - centre, full_matrices=False)[2][-1]
    height = float(-normal @ centre)
    return (normal, height) if height > 0 else (-normal, -height)


def _slopes(points: Floats, up: Floats) -> tuple[Flags, Floats]:
    """Return whether each pixel could be driven across, and its area in square metres."""
    padded = np.pad(points, ((2, 2), (2, 2), (0, 0)), "edge")
    level, areas = np.ones(points.shape[:2], bool), np.ones(points.shape[:2], np.float32)
    for step in padded[2:-2, 4:] - padded[2:-2, :-4], padded[4:, 2:-2] - padded[:-4, 2:-2]:
        length = np.sqrt(np.einsum("ijk,ijk->ij", step, step))
        level &= np.abs(step @ up) < np.minimum(_STEEPEST * length, RISE)
        areas *= length / 4
    return level, areas


def _lowest(heights: Floats, among: Flags) -> float:
    """Return the lowest height that enough pixels reach, and at most that of the plane."""
    values, count = heights[among & (heights > -_DEEPEST)], int(_LEAST_SHARE * heights.size)
    return min(0.0, float(np.partition(values, count)[count])) if len(values) > count else 0.0
