"""From depth images to points in space."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from vfss_ros.errors import VfssError

Size = tuple[int, int]

COEFFICIENTS = {"plumb_bob": 8, "rational_polynomial": 8, "equidistant": 4}
"""The most that each model takes. Some drivers call the rational model plumb_bob."""


@dataclass(frozen=True)
class Lens:
    """A calibration, in pixels of an image of `size_wh`. It serves any size of the same view.

    `model` and `distortion` are as in ROS and OpenCV.
    """

    size_wh: Size
    focal_xy: tuple[float, float]
    centre_xy: tuple[float, float]
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        numbers = (*self.focal_xy, *self.centre_xy, *self.distortion)
        if not (all(self.focal_xy) and all(self.size_wh) and all(map(math.isfinite, numbers))):
            raise VfssError(f"the camera is not calibrated: {self}")
        if any(self.distortion[COEFFICIENTS.get(self.model, 0) :]):
            known = ", ".join(f"{model} with up to {n}" for model, n in COEFFICIENTS.items())
            raise VfssError(
                f"distortion model {self.model!r} with {len(self.distortion)} coefficients "
                f"is unknown; use {known}"
            )

    def rays(self, size_wh: Size) -> NDArray[np.float32]:
        """Return the point at z = 1 that each pixel of an image of `size_wh` looks at, or NaN."""
        return _rays(self, size_wh)

    def project(self, points: NDArray[Any]) -> NDArray[Any]:
        """Return where (count, 3) `points` appear: x and y from 0 to 1 if in view, or else not."""
        with np.errstate(all="ignore"):
            x, y = points[:, :2].T / np.where(points[:, 2] > 0, points[:, 2], np.nan)
            radius = np.hypot(x, y) + 1e-9
            radii, seen_radii = _radial_table(self)
            scale = np.interp(radius, radii, seen_radii, right=np.nan) / radius
            shift_x, shift_y = _tangential(x, y, self)
        seen = np.stack([x * scale + shift_x, y * scale + shift_y], -1)
        return np.asarray((seen * self.focal_xy + self.centre_xy + 0.5) / self.size_wh)

    def back_project(self, depth: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return (rows, columns, 3) points in the optical frame. `depth` is their z, or NaN."""
        rays = _rays(self, (depth.shape[1], depth.shape[0]))
        points = np.asarray(cv2.merge([depth] * 3), np.float32)
        points *= rays
        return points


def same_shape(size_wh: Size, other_wh: Size) -> bool:
    """Whether one size is the other scaled, give or take a pixel of the smaller."""
    (width, height), (large_width, large_height) = sorted((size_wh, other_wh))
    return abs(width * large_height - height * large_width) <= max(large_width, large_height)


@lru_cache(maxsize=16)
def _rays(lens: Lens, size_wh: Size) -> NDArray[np.float32]:
    axes = zip(size_wh, lens.size_wh, lens.centre_xy, lens.focal_xy, strict=True)
    x, y = (((np.arange(n) + 0.5) * full / n - 0.5 - centre) / f for n, full, centre, f in axes)
    x, y = x[None], y[:, None]
    rays = np.ones((size_wh[1], size_wh[0], 3), np.float32)
    if any(lens.distortion) or lens.model == "equidistant":
        x, y = _undistort(x, y, lens)
        rays[np.isnan(x)] = np.nan
    rays[..., 0], rays[..., 1] = x, y
    return rays


def _undistort(
    seen_x: NDArray[np.float64], seen_y: NDArray[np.float64], lens: Lens
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Invert the lens, with NaN beyond its reach. OpenCV's inverse is inexact at wide angles."""
    radii, seen_radii = _radial_table(lens)
    is_tangential = lens.model != "equidistant" and any(lens.distortion[2:4])
    x = y = np.zeros((1, 1))
    for _ in range(6 if is_tangential else 1):  # That part is small, so this settles fast.
        shift_x, shift_y = _tangential(x, y, lens)
        x, y = seen_x - shift_x, seen_y - shift_y
        scale = np.interp(np.sqrt(x * x + y * y), seen_radii, radii / seen_radii, right=np.nan)
        x, y = x * scale, y * scale
    return x, y


@lru_cache(maxsize=16)
def _radial_table(lens: Lens) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return distances from the axis at z = 1, and where the lens shows them, while that rises."""
    angle = np.linspace(1e-9, math.radians(89), 8192)
    radius = np.tan(angle)
    k1, k2, _, _, k3, k4, k5, k6 = (*lens.distortion, *[0.0] * 8)[:8]
    if lens.model == "equidistant":
        seen_radius = angle * polyval(angle**2, [1, *lens.distortion[:4]])
    else:
        gain = polyval(radius**2, [1, k1, k2, k3]) / polyval(radius**2, [1, k4, k5, k6])
        seen_radius = radius * gain
    rising = np.logical_and.accumulate(np.diff(seen_radius, prepend=0) > 0)
    return radius[rising], seen_radius[rising]


def _tangential(x: NDArray[Any], y: NDArray[Any], lens: Lens) -> tuple[NDArray[Any], NDArray[Any]]:
    p1, p2 = (0, 0) if lens.model == "equidistant" else (*lens.distortion, 0, 0, 0, 0)[2:4]
    square, cross = x * x + y * y, 2 * x * y
    return p1 * cross + p2 * (square + 2 * x * x), p2 * cross + p1 * (square + 2 * y * y)
