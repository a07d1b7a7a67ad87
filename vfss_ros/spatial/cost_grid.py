"""Costs on the ground around the robot, kept until the camera sees that they no longer hold."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.spatial.ground.plane import Floats
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.planning import MARGIN, PlannerView
from vfss_ros.spatial.transforms import Pose, transform_points

RESOLUTION, SIDE = 0.05, 280
REACH = 5.5
"""Metres from the camera, along the ground, within which cells change."""
UNSEEN, LETHAL = -1, 100
_NO_HEIGHT = -1e9
_THREE = np.ones((3, 3), np.uint8)
_SLACK = 30  # Cells that the robot may leave the middle by. Nav2 logs every move of a grid.


class CostGrid:
    """A square that follows the robot, in a fixed frame such as `odom`.

    A lethal cell keeps a point in the middle of what was seen in it. It is freed only when the
    camera looks through that point. So a low thing stays when it passes below the view, and a
    person who walks away does not.

    Attributes:
        costs: `(SIDE, SIDE)` by y and x, from `UNSEEN` to `LETHAL`.
        corner: the x and y of the first cell, in cells.
    """

    def __init__(self) -> None:
        self.costs = np.full((SIDE, SIDE), UNSEEN, np.int8)
        self.corner = np.zeros(2, np.intp)
        self._points = np.zeros((SIDE, SIDE, 3), np.float32)  # From `corner`.

    @property
    def origin(self) -> NDArray[np.float64]:
        """`corner` in metres, with a z of 0."""
        return np.append(self.corner * RESOLUTION, 0.0)

    def obstacles(self, camera: Pose) -> Floats:
        """Return a point in each lethal cell, in the frame of the camera at the pose `camera`."""
        return transform_points(
            np.linalg.inv(self._local(camera)), self._points[self.costs == LETHAL]
        )

    def forget_ground(self) -> bool:
        """Keep only what is lethal, and return whether there was anything else."""
        ground = (self.costs != LETHAL) & (self.costs != UNSEEN)
        self.costs[ground] = UNSEEN
        return bool(ground.any())

    def update(
        self, view: PlannerView, group_costs: NDArray[np.int8], camera: Pose, lens: Lens
    ) -> None:
        """Take in a `view` that has points. `group_costs` are for what is not `marked`."""
        assert view.points is not None
        assert view.marked is not None
        assert view.clear is not None
        self._follow(camera[:2, 3])
        camera = self._local(camera)
        points = transform_points(camera, view.points.reshape(-1, 3))
        x, y = points[:, 0], points[:, 1]
        near = np.flatnonzero(
            (x - camera[0, 3]) ** 2 + (y - camera[1, 3]) ** 2 < (REACH - 0.1) ** 2
        )
        cells = (y[near] / RESOLUTION).astype(np.intp) * SIDE + (x[near] / RESOLUTION).astype(
            np.intp
        )
        marked = view.marked.take(near)
        self._clear(view.clear, points[near[~marked], 2], np.linalg.inv(camera), lens)
        inside = np.zeros_like(view.marked)
        inside[MARGIN:-MARGIN, MARGIN:-MARGIN] = True

        ground = np.zeros((SIDE, SIDE), np.uint8)  # One more than the cost, for OpenCV.
        seen_costs = group_costs.take(view.groups.take(near[~marked]))
        np.maximum.at(ground.reshape(-1), cells[~marked], (seen_costs + 1).view(np.uint8))
        between = cv2.morphologyEx(ground, cv2.MORPH_CLOSE, _THREE)
        ground = np.where(ground, ground, between).view(np.int8)
        np.copyto(self.costs, ground - 1, where=(ground > 0) & (self.costs != LETHAL))

        marked &= inside.take(near)
        self._mark(cells[marked], points[near[marked]])

    def _clear(self, clear: Floats, ground_heights: Floats, to_camera: Pose, lens: Lens) -> None:
        lethal = np.flatnonzero(self.costs == LETHAL)
        points = self._points.reshape(-1, 3)[lethal]
        seen, certain = transform_points(to_camera, points), np.nan_to_num(clear)
        gone = _seen_through(seen, certain, lens)
        if len(ground_heights) and np.isnan(clear).any():
            # What is behind may be out of the sensor's reach. Then the ground below must show.
            points[:, 2] = np.median(ground_heights)
            is_bare = _seen_through(transform_points(to_camera, points), certain, lens)
            gone |= is_bare & _seen_through(seen, np.nan_to_num(clear, nan=1e6), lens)
        self.costs.put(lethal[gone], UNSEEN)

    def _mark(self, cells: NDArray[np.intp], points: Floats) -> None:
        middles = np.bincount(cells, points[:, 2]).take(cells) / np.bincount(cells).take(cells)
        offsets = np.abs(points[:, 2] - middles)
        least = np.full(self.costs.size, np.inf)
        np.minimum.at(least, cells, offsets)
        kept = offsets == least[cells]
        self.costs.put(cells, LETHAL)
        self._points.reshape(-1, 3)[cells[kept]] = points[kept]
        # Far points lie more than a cell apart, and no robot fits through the gaps.
        heights = np.full((SIDE, SIDE), _NO_HEIGHT, np.float32)
        heights.put(cells[kept], points[kept, 2])
        heights = np.asarray(cv2.morphologyEx(heights, cv2.MORPH_CLOSE, _THREE), np.float32)
        y, x = gaps = np.nonzero((heights > _NO_HEIGHT) & (self.costs != LETHAL))
        self.costs[gaps] = LETHAL
        self._points[gaps] = np.stack(
            [(x + 0.5) * RESOLUTION, (y + 0.5) * RESOLUTION, heights[gaps]], -1
        )

    def _local(self, pose: Pose) -> Pose:
        """Count from `corner`, since single precision would not do for a frame such as UTM."""
        local = pose.copy()
        local[:3, 3] -= self.origin
        return local

    def _follow(self, place_xy: NDArray[np.floating[Any]]) -> None:
        shift = np.floor(place_xy / RESOLUTION).astype(np.intp) - SIDE // 2 - self.corner
        if np.abs(shift).max() < _SLACK:
            return
        self.corner += shift
        rows, columns = np.nonzero(self.costs != UNSEEN)
        new_rows, new_columns = rows - shift[1], columns - shift[0]
        kept = (np.minimum(new_rows, new_columns) >= 0) & (np.maximum(new_rows, new_columns) < SIDE)
        old, new = (rows[kept], columns[kept]), (new_rows[kept], new_columns[kept])
        costs, points = self.costs[old], self._points[old] - np.append(shift * RESOLUTION, 0)
        self.costs[:] = UNSEEN
        self.costs[new], self._points[new] = costs, points


def _seen_through(points: Floats, clear: Floats, lens: Lens) -> NDArray[np.bool_]:
    """Return which `points` lie where the view, and that of the pixels around, is `clear`."""
    surely = cv2.erode(clear, _THREE)
    surely[[0, -1]] = surely[:, [0, -1]] = 0
    size = np.array(clear.shape[::-1])
    pixels = np.nan_to_num(lens.project(points) * size).clip(0, size - 1).astype(np.intp)
    return np.asarray((points[:, 2] > 0) & (points[:, 2] < surely[pixels[:, 1], pixels[:, 0]]))
