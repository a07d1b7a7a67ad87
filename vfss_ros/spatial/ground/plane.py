"""The plane that the robot stands on, as its camera sees it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError
from vfss_ros.spatial.transforms import Pose

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

UP_IN_IMAGE = np.array([[0, -1, 0], [-1, 0, 0], [0, 1, 0], [1, 0, 0]], np.float32)
"""Which way is up, for an image that needs 0, 1, 2 or 3 clockwise quarter turns."""


class GroundPlane(NamedTuple):
    """The unit vector `up` in the optical frame, and the camera's `height` in metres."""

    up: Floats
    height: float

    @classmethod
    def from_pose(cls, pose: Pose, frame: str) -> "GroundPlane":
        """Take the `pose` of an image's `frame` in a base frame that lies on the ground."""
        up = pose[2, :3].astype(np.float32)
        # A robot's link has z up and y level. An optical frame like that would look at the sky.
        if "optical" not in frame.lower() and up[2] > 0.2 and abs(up[1]) < 0.25:
            raise VfssError(
                f"the image's frame {frame!r} is not optical: its z points up, not ahead. Give the "
                "images an optical frame (in Gazebo, the sensor's optical_frame_id or frame_name)"
            )
        return cls(up, float(pose[2, 3]))

    def turns(self, before: int | None = None) -> int:
        """Return the quarter turns that set the image upright. Near a tie, `before` holds."""
        agreement = UP_IN_IMAGE @ self.up
        agreement[before or 0] += 0.05 if before is None else 0.15
        return int(agreement.argmax())

    def level(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the range, the bearing in radians and the height of `(..., 3)` points."""
        looks_down = abs(self.up[2]) > 0.95
        ahead = np.array([0, -1, 0] if looks_down else [0, 0, 1], np.float32)
        left = np.cross(self.up, ahead)
        left /= math.hypot(*left)
        axes = np.stack([np.cross(left, self.up), left, self.up])
        x, y, z = (axes @ points.reshape(-1, 3).T).reshape(3, *points.shape[:-1])
        return np.sqrt(x * x + y * y), np.arctan2(y, x), z + np.float32(self.height)

    def meet(self, rays: Floats, rise: Floats | float = 0.0) -> Floats:
        """Return where `(..., 3)` rays meet the plane, lifted by `rise`. NaN if they never do."""
        with np.errstate(all="ignore"):
            scale = (rise - np.float32(self.height)) / (rays @ self.up)
        scale[~(np.isfinite(scale) & (scale > 0))] = np.nan
        return np.asarray(rays * scale[..., None], np.float32)
