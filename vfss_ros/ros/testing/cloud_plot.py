"""A labelled cloud as a picture, for where there is no rviz."""

from collections.abc import Iterable

import cv2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from vfss_ros.spatial.positions import Vector

TURN = cv2.Rodrigues(np.radians([8.0, -14.0, 0.0]))[0]  # to look from above, and from the left
STEP_BACK = 1.3  # times the camera's distance from the middle of the cloud
BACKGROUND = "#303030"


def draw_cloud(
    points: NDArray[np.float32], rgb: NDArray[np.uint8], names: Iterable[tuple[str, Vector]]
) -> Figure:
    """Show (count, 3) `points` of an optical frame from an angle, with `names` at their places."""
    valid = np.isfinite(points).all(axis=1)
    pivot = np.median(points[valid], axis=0)

    def project(places: ArrayLike) -> NDArray[np.float64]:
        x, y, z = (np.subtract(places, pivot) @ TURN.T + STEP_BACK * pivot).T
        return np.array([x / z, -y / z, z])

    x, y, z = project(points[valid])
    far_first = np.argsort(-z)

    figure = Figure(figsize=(9.6, 7.2), dpi=100, facecolor=BACKGROUND)
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal", xmargin=0.02, ymargin=0.02)
    axes.set_axis_off()
    colours = rgb[valid][far_first] / 255
    axes.scatter(x[far_first], y[far_first], s=2, c=colours, marker="s", linewidths=0)
    plate = {"facecolor": "black", "alpha": 0.6, "linewidth": 0}
    for name, place in names:
        across, up, _ = project(place)
        axes.text(across, up, name, color="white", ha="center", bbox=plate, parse_math=False)
    return figure
