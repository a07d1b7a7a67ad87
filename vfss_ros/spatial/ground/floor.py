"""The robot's own ground in depth images: the floor that it has been seeing."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from vfss_ros.spatial.ground.plane import UP_IN_IMAGE, Flags, Floats, GroundPlane

_REACH = 8.0  # Metres of depth. Further points are too noisy to fit a plane to.
_TOLERANCE = 0.025  # Metres from a plane.
_SAME_HEIGHT = 0.05  # Metres by which the floor may seem to move from frame to frame.
_FREE_TILT, _MOUNTED_TILT = math.cos(math.radians(25)), math.cos(math.radians(4))
_FIRST_ERROR, _GREATEST_ERROR = 0.07, 0.1
"""Shares of the camera's height by which TF may be corrected at first sight, and bit by bit."""
_TALLEST = 1.6  # Metres. A higher camera allows no greater error, or a kerb would pass for one.
_NARROW = 0.25  # Metres.
_LEAST_SHARE = 0.002  # Of the image, that a floor must fill.
_SAMPLES, _LEAST_SAMPLES, _TRIALS = 384, 24, 64
_SETTLED = 30
"""Sightings after which a floor is never given up: a robot may stand at a drop for a long time."""
_TABLE_HEIGHTS, _STAIR_HEIGHTS = (0.35, 1.15), (0.1, 0.24)


class FloorTracker:
    """Follows one camera's floor from frame to frame."""

    def __init__(self) -> None:
        self._plane: GroundPlane | None = None
        self._height, self._sightings = 0.0, 0
        self._error: float | None = None
        self._is_inexact = False

    def find(self, points: Floats, ground: Flags, turns: int = 0) -> GroundPlane | None:
        """Return the floor without TF, from organised `points` of which `ground` look like it."""
        if (sample := _sample(points, ground)) is None:
            return self._plane
        if found := next(filter(self._is_same, _planes(sample)), None):
            self._height += 0.1 * (found.height - self._height)
            self._plane, self._sightings = found, self._sightings + 1
        elif self._sightings < _SETTLED and (found := _own_floor(points, ground, sample, turns)):
            self._sightings -= 1
            if self._sightings < 0:
                self._plane, self._height, self._sightings = found, found.height, 1
        return self._plane

    def _is_same(self, plane: GroundPlane) -> bool:
        is_upright = self._plane is not None and plane.up @ self._plane.up > _FREE_TILT
        return bool(is_upright and abs(plane.height - self._height) < _SAME_HEIGHT)

    def correct(self, points: Floats, ground: Flags, mounted: GroundPlane) -> GroundPlane:
        """Return the plane that TF gives, rid of the small errors of a mount and of depth."""
        scale = min(mounted.height, _TALLEST)
        expected = mounted._replace(height=mounted.height + (self._error or 0))
        if (sample := _sample(points, ground)) is None:
            return expected
        nearest = sample[np.argsort(mounted.level(sample)[0])[: _SAMPLES // 2]]
        leeway = _FIRST_ERROR * scale * (self._error is None or self._is_inexact)
        for guess, within in (expected, _SAME_HEIGHT), (mounted, max(leeway, _SAME_HEIGHT)):
            if found := _refine(nearest, guess, within):
                error = found.height - mounted.height
                if abs(error) <= max(_GREATEST_ERROR * scale, _SAME_HEIGHT):
                    before = error if self._error is None else self._error
                    self._error = before + 0.3 * (error - before)
                    self._is_inexact |= abs(self._error) > _SAME_HEIGHT
                    return found
        return expected


def _sample(points: Floats, where: Flags) -> Floats | None:
    """Return some of the points `where`, if they are enough to tell a floor by."""
    # Where colour and depth are not quite aligned, the floor's rim lies on other things.
    inner = cv2.erode((where & (points[..., 2] < _REACH)).view(np.uint8), np.ones((3, 3), np.uint8))
    if len(indices := np.flatnonzero(inner)) < max(20, _LEAST_SHARE * where.size):
        return None
    return np.asarray(points.reshape(-1, 3)[np.random.default_rng(0).choice(indices, _SAMPLES)])


def _planes(sample: Floats) -> Iterator[GroundPlane]:
    """Yield the planes on which much of `sample` lies, the largest first."""
    rng = np.random.default_rng(1)
    for _ in range(4):
        first, second, third = sample[rng.integers(len(sample), size=(3, _TRIALS))]
        normals = np.cross(second - first, third - first)
        lengths = np.linalg.norm(normals, axis=1)
        normals /= lengths[:, None] + 1e-12
        misses = np.abs(sample @ normals.T - (first * normals).sum(1))
        best = (np.maximum(_TOLERANCE - misses, 0).sum(0) * (lengths > 0)).argmax()
        inliers = sample[misses[:, best] < _TOLERANCE]
        if len(inliers) < _LEAST_SAMPLES or not lengths[best]:
            return
        centre = inliers.mean(0)
        normal = np.linalg.eigh((inliers - centre).T @ (inliers - centre))[1][:, 0]
        if (height := abs(float(normal @ centre))) > _TOLERANCE:
            yield GroundPlane(-np.sign(normal @ centre) * normal, height)
        sample = sample[np.abs((sample - centre) @ normal) > 1.5 * _TOLERANCE]
        if len(sample) < _LEAST_SAMPLES:
            return


def _refine(points: Floats, guess: GroundPlane, within: float) -> GroundPlane | None:
    """Shift `guess` onto the first `points` that are `within` reach, and tilt it a little."""
    heights = points @ guess.up + guess.height
    if len(first := heights[np.abs(heights) < within][:_LEAST_SAMPLES]) < _LEAST_SAMPLES:
        return None
    up, height = guess.up, guess.height - float(np.median(first))
    for _ in range(3):
        if len(inliers := points[np.abs(points @ up + height) < _TOLERANCE]) < _LEAST_SAMPLES / 2:
            return None
        centre = inliers.mean(0)
        # A narrow strip of floor says little of the tilt, so the guess has a say too.
        prior = _NARROW**2 * (np.eye(3) - np.outer(guess.up, guess.up))
        normal = np.linalg.eigh(np.cov(inliers.T) + prior)[1][:, 0].astype(np.float32)
        up = np.sign(normal @ guess.up) * normal
        height = -float(up @ centre)
    return GroundPlane(up, height) if up @ guess.up > _MOUNTED_TILT else None


def _own_floor(points: Floats, ground: Flags, sample: Floats, turns: int) -> GroundPlane | None:
    """Choose among the floors of a first view: the nearest, unless that may be a table."""
    if not (level := _level_plane(points, sample, UP_IN_IMAGE[turns])):
        return None
    ranges, bearings, heights = level.level(points)
    flat = _flat(points, heights, 0.5)
    floors, rest = [], flat & ground
    for _ in range(8):
        if not rest.any():
            break
        nearest = heights[rest][ranges[rest] <= np.percentile(ranges[rest], 10)]
        surface = flat & (np.abs(heights - np.sort(nearest)[len(nearest) // 2]) < 2 * _TOLERANCE)
        named = np.count_nonzero(surface & rest)
        if named >= max(2 * _LEAST_SHARE * rest.size, 0.4 * np.count_nonzero(surface)):
            floors.append(surface & rest)
        rest = rest & ~surface
    if not floors:
        return None
    own, *others = floors
    below = np.median(heights[own]) - heights
    if _is_table(below, flat):
        # It may also be a landing. Only a floor that lies on both sides of it decides.
        middle, beside = np.median(bearings[own]), ranges < ranges[own].max()
        beside &= below > _TABLE_HEIGHTS[0]
        sides = beside & (bearings < middle), beside & (bearings > middle)
        if not (around := [each for each in others if all((each & side).any() for side in sides)]):
            return None
        own = min(around, key=lambda floor: float(np.median(heights[floor])))
    guess = level._replace(height=level.height - float(np.median(heights[own])))
    return _refine(points[own], guess, _SAME_HEIGHT) or guess


def _level_plane(points: Floats, sample: Floats, up: Floats) -> GroundPlane | None:
    """Return the plane in `sample` that most of the view is parallel to. That of stairs is not."""

    def support(plane: GroundPlane) -> float:
        # Most cameras are upright, so a plane that faces up the image beats a larger wall.
        share = _flat(points, points @ plane.up, 0.25).mean()
        return float(share) * max(float(plane.up @ up), 0.1)

    return max(_planes(sample), key=support, default=None)


def _flat(points: Floats, heights: Floats, slope: float) -> Flags:
    """Return the pixels whose neighbours all lie about as high, for how far away they are."""
    flat = points[..., 2] < _REACH
    later, earlier = np.s_[3:], np.s_[:-3]
    for ahead, behind in (later, earlier), (np.s_[:, later], np.s_[:, earlier]):
        length = np.linalg.norm(points[ahead] - points[behind], axis=-1)
        gentle = np.abs(heights[ahead] - heights[behind]) < np.minimum(slope * length + 0.005, 0.1)
        flat[ahead] &= gentle
        flat[behind] &= gentle
    return flat


def _is_table(below: Floats, flat: Flags) -> bool:
    """Tell whether the view ends a table's height `below` a surface, with no stair between."""

    def seen(where: Flags, share: float = _LEAST_SHARE) -> bool:
        return bool(np.count_nonzero(where) > share * where.size)

    has_stair = seen(flat & (below > _STAIR_HEIGHTS[0]) & (below < _STAIR_HEIGHTS[1]), share=0.01)
    return seen(below > _TABLE_HEIGHTS[0]) and not (has_stair or seen(below > _TABLE_HEIGHTS[1]))
