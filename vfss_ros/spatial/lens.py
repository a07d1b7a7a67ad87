"""From depth images to points in space."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError

Size = tuple[int, int]

COEFFICIENTS = {"plumb_bob": (4, 5, 8), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)


@dataclass(frozen=True)
class Lens:
    """A calibration, in pixels of an image of `size_wh`. It serves any size of the same view."""

    size_wh: Size
    focal_xy: tuple[float, float]
    centre_xy: tuple[float, float]
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        numbers = (*self.focal_xy, *self.centre_xy, *self.distortion)
        if not (all(self.focal_xy) and all(self.size_wh) and all(map(math.isfinite, numbers))):
            raise VfssError(
                f"the camera is not calibrated: its size is {self.size_wh}, "
                f"and its focal length {self.focal_xy}"
            )
        if any(self.distortion) and len(self.distortion) not in COEFFICIENTS.get(self.model, ()):
            known = ", ".join(f"{model} with {n[0]} or more" for model, n in COEFFICIENTS.items())
            raise VfssError(
                f"distortion model {self.model!r} with {len(self.distortion)} coefficients "
                f"is unknown; use {known}"
            )

    def back_project(self, depth: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return (rows, columns, 3) points in the optical frame. `depth` is their z, or NaN."""
        rays = _rays(self, (depth.shape[1], depth.shape[0]))
        points = cv2.merge([depth] * 3)
        return np.asarray(np.multiply(points, rays, out=points), np.float32)


def same_shape(size_wh: Size, other_wh: Size) -> bool:
    """Whether one size is the other scaled, give or take a pixel of the smaller."""
    (width, height), (large_width, large_height) = sorted((size_wh, other_wh))
    return abs(width * large_height - height * large_width) <= max(large_width, large_height)


@lru_cache(maxsize=8)
def _rays(lens: Lens, size_wh: Size) -> NDArray[np.float32]:
    """Return the point at z = 1 that each pixel of an image of `size_wh` looks at."""
    columns, rows = (
        (np.arange(count) + 0.5) * calibrated / count - 0.5
        for count, calibrated in zip(size_wh, lens.size_wh, strict=True)
    )
    xy = (np.dstack(np.meshgrid(columns, rows)) - lens.centre_xy) / lens.focal_xy
    if any(lens.distortion):
        xy = _undistort(xy.reshape(-1, 1, 2), lens).reshape(xy.shape)
    return np.dstack([xy, np.where(np.isnan(xy[..., 0]), np.nan, 1)]).astype(np.float32)


def _undistort(seen: NDArray[np.float64], lens: Lens) -> NDArray[np.float64]:
    same, distortion = np.eye(3), np.array(lens.distortion)
    if lens.model == "equidistant":
        return np.asarray(cv2.fisheye.undistortPoints(seen, same, distortion), np.float64)
    return np.asarray(cv2.undistortPoints(seen, same, distortion), np.float64)
