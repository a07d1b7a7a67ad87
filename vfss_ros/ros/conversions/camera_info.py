"""Calibrations as messages, and back."""

import numpy as np
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.plausibility import check_lens


def info_to_lens(info: CameraInfo, *, rectified: bool = False) -> Lens:
    """Return the lens of the raw or the `rectified` image, cut to the region of interest.

    Binning needs no care, since a lens serves any size of its view.
    """
    rectified = rectified and bool(info.k[0] and info.p[0])
    matrix = np.reshape(info.p if rectified else info.k, (3, -1))
    (fx, _, cx, *_), (_, fy, cy, *_), _ = matrix.tolist()
    check_lens(Lens((info.width, info.height), (fx, fy), (cx, cy)))
    roi = info.roi
    size_wh = roi.width or info.width, roi.height or info.height
    pinhole = size_wh, (fx, fy), (cx - roi.x_offset, cy - roi.y_offset)
    return Lens(*pinhole) if rectified else Lens(*pinhole, info.distortion_model, tuple(info.d))


def lens_to_info(lens: Lens, header: Header) -> CameraInfo:
    """Return what the driver of a single camera with `lens` publishes."""
    (fx, fy), (cx, cy) = lens.focal_xy, lens.centre_xy
    projection = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 1, 0]], float)
    return CameraInfo(
        header=header,
        width=lens.size_wh[0],
        height=lens.size_wh[1],
        distortion_model=lens.model,
        d=[float(coefficient) for coefficient in lens.distortion],
        k=projection[:, :3].ravel(),
        r=np.eye(3).ravel(),
        p=projection.ravel(),
    )
