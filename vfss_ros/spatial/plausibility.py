"""Depth and calibrations that cannot be right. Each check raises an error that names the cause."""

import numpy as np

from vfss_ros.errors import VfssError
from vfss_ros.spatial.ground.plane import Flags, Floats, GroundPlane
from vfss_ros.spatial.lens import Lens

_NEAREST, _FURTHEST = 0.06, 60.0
"""Metres. No robot's whole view is nearer than the first, or beyond the second."""
_UNITS = "16UC1 must be in millimetres, and 32FC1 in metres"


def check_lens(lens: Lens) -> None:
    """Refuse the calibration of a whole image, if it is in other units or for another size."""
    (width, height), (fx, fy), (cx, cy) = lens.size_wh, lens.focal_xy, lens.centre_xy
    if (
        min(fx / width, fy / height) < 0.1
        or max(fx / width, fy / height) > 50
        or not 0.45 < fx / fy < 2.2
    ):
        raise VfssError(
            f"a focal length of {fx:g}, {fy:g} cannot be in pixels of a {width}x{height} image"
        )
    offsets = abs(cx / width - 0.5), abs(cy / height - 0.5)
    if max(offsets) > 0.45 or min(offsets) > 0.2:
        raise VfssError(
            f"the principal point {cx:g}, {cy:g} is far from the middle of a {width}x{height} "
            "image: was the camera calibrated at another size?"
        )


def check_depth(depth: Floats) -> None:
    """Refuse metres of depth with no readings, or with none at a distance that a camera has."""
    stride = max(1, len(depth) // 48)
    sample = depth[::stride, ::stride]
    readings = sample[np.isfinite(sample)]
    if len(readings) < sample.size / 200:
        raise VfssError("the depth image has no readings")
    if np.mean(readings < _FURTHEST) < 0.02 or np.mean(readings > _NEAREST) < 0.02:
        raise VfssError(f"most of the depth image is {np.median(readings):.4g} m away: {_UNITS}")


def floor_offset(points: Floats, floor: Flags, plane: GroundPlane, max_step: float) -> float | None:
    """Return how far the `floor` is below `plane`: 0 if any is on it, None if none is in view.

    Depth that puts it at a multiple of the camera's height is refused.
    """
    below = -(points[floor] @ plane.up)
    below = below[np.isfinite(below)]
    if len(below) < floor.size / 50:
        return None
    if np.mean(np.abs(below - plane.height) < max_step + 0.05 * plane.height) > 0.05:
        return 0.0
    seen = float(np.median(below))
    if not 0.4 * plane.height < seen < 2.5 * plane.height:
        raise VfssError(
            f"depth puts the floor {seen:.3g} m below the camera, and TF {plane.height:.3g} m: "
            f"check the camera's transform and base_frame. {_UNITS}"
        )
    return seen - plane.height
