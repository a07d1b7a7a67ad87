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
_STEP = 0.15  # Metres that a slope may climb in a stride.
_STRIDE = 3  # Pixels, so that noise makes no slope.
_AROUND = np.ones((2 * _STRIDE + 1,) * 2, np.uint8)
_LEAST_SHARE = 0.01  # Of the image, that must agree on a lower level.
_PLANE_TOLERANCE = 0.03  # Metres.
_LEAST_PIXELS, _SAMPLES = 20, 384


class Verdict(NamedTuple):
    """The pixels of floor that are no ground, and the pixels that a robot passes under."""

    raised: Flags
    aloft: Flags


def survey(points: Floats, floor: Flags) -> Verdict:
    """Judge `(rows, columns, 3)` points in an optical frame, of which `floor` are called so."""
    near = points[..., 2] < REACH
    floor = floor & near
    nothing = np.zeros_like(floor)
    # Where colour and depth are not quite aligned, the floor's rim lies on other things.
    inner = np.flatnonzero(cv2.erode(floor.view(np.uint8), np.ones((5, 5), np.uint8)))
    if len(inner) < _LEAST_PIXELS:
        return Verdict(nothing, nothing)
    sample = np.random.default_rng(0).choice(inner, _SAMPLES)
    up, camera_height = _fit_plane(points.reshape(-1, 3)[sample])
    heights = points @ up + camera_height
    upright = -up[1] > 0.7  # Otherwise the plane may be a wall's.
    aloft = near & (heights > HEADROOM) if upright else nothing
    return Verdict(floor & ~_ground(points, heights, floor, near & ~floor), aloft)


def _ground(points: Floats, heights: Floats, floor: Flags, things: Flags) -> Flags:
    """Return what is as low as anything in view, or leads down to that without a step."""
    level, areas = _slopes(points, heights)
    level &= floor
    lowest_floor = _lowest(heights[level], heights.size)
    lowest = min(lowest_floor, _lowest(heights[things], heights.size))
    count, labels = cv2.connectedComponents(level.view(np.uint8), connectivity=4)
    surfaces = labels.astype(np.intp)
    # A road beside a ditch is no table: a wide surface yields only to a lower floor.
    wide = np.bincount(surfaces[level], areas[level], count) > _LARGEST_TOP
    low = heights < np.where(wide, lowest_floor, lowest).take(surfaces) + RISE
    grounded = (np.bincount(surfaces[level & low], minlength=count) > 0).take(surfaces)
    # What is high up gets back the rim and the holes that `_slopes` cut from it.
    high = grounded & (heights > lowest + RISE)
    return low | cv2.dilate(high.view(np.uint8), _AROUND).view(np.bool_)


def _fit_plane(points: Floats) -> tuple[Floats, float]:
    """Return the unit normal toward the camera, and its distance, for most of `points`."""
    first, second, third = points[: len(points) // 2].reshape(3, -1, 3)
    normals = np.cross(second - first, third - first)
    lengths = np.linalg.norm(normals, axis=1)
    normals /= np.copysign(lengths + 1e-12, -(first * normals).sum(1))[:, None]
    misses = np.abs(points @ normals.T - (first * normals).sum(1))
    fits = np.maximum(_PLANE_TOLERANCE - misses, 0)
    # Most cameras are upright, so a plane that faces up the image beats a somewhat larger wall.
    favour = np.maximum(-normals[:, 1], 0.2) * (lengths > 0)
    inliers = points[fits[:, (fits.sum(0) * favour).argmax()] > 0]
    centre = inliers.mean(0)
    normal = np.linalg.svd(inliers - centre, full_matrices=False)[2][-1]
    height = float(-normal @ centre)
    return (normal, height) if height > 0 else (-normal, -height)


def _slopes(points: Floats, heights: Floats) -> tuple[Flags, Floats]:
    """Return whether each pixel could be driven across, and its area in square metres."""
    level, areas = np.ones(heights.shape, bool), np.ones(heights.shape, np.float32)
    later, earlier = np.s_[_STRIDE:], np.s_[:-_STRIDE]
    for ahead, behind in (later, earlier), (np.s_[:, later], np.s_[:, earlier]):
        length = np.sqrt(np.square(points[ahead] - points[behind]) @ np.ones(3, np.float32))
        gentle = np.abs(heights[ahead] - heights[behind]) < np.minimum(_STEEPEST * length, _STEP)
        level[ahead] &= gentle
        level[behind] &= gentle
        areas[ahead] *= length / _STRIDE
    areas[:_STRIDE] = areas[:, :_STRIDE] = 0
    return level, areas


def _lowest(heights: Floats, pixels: int) -> float:
    """Return the height that enough of an image's `pixels` get down to, at most the plane's."""
    below, count = heights[(heights < 0) & (heights > -_DEEPEST)], int(_LEAST_SHARE * pixels)
    return float(np.partition(below, count)[count]) if len(below) > count else 0.0
