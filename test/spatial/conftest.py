from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vfss_ros.result import Segmentation
from vfss_ros.spatial.ground.plane import GroundPlane
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.planning import planner_view
from vfss_ros.vocabulary.registry import Tag, Vocabulary

LENS = Lens((160, 120), (125.0, 125.0), (79.5, 59.5))
BLOCKING = ("obstacle", "living", "hazard", "unknown")


class Shot(NamedTuple):
    """A depth image: `points` in the optical frame, and their true `x` ahead, `y` left and `z`."""

    grouping: Grouping
    pose: np.ndarray
    points: np.ndarray
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    lens = LENS

    @property
    def plane(self):
        return GroundPlane.from_pose(self.pose, "optical")

    def plan(self, *, depth=True, scores=None, turns=0, options=None, **names):
        """Plan with each name where its flags are set, and `floor` elsewhere."""
        mask = np.ones(self.x.shape, np.uint16)
        for number, where in enumerate(names.values(), 2):
            mask[where] = number
        vocabulary = Vocabulary().observe(map(Tag, ["floor", *names]), 0.0, forget_after=1.0)
        confidence = np.full(mask.shape, 200, np.uint8)
        result = Segmentation(mask, confidence, vocabulary, turns, "", scores and (lambda: scores))
        return planner_view(
            result,
            self.points if depth else None,
            self.grouping,
            **{
                "obstacle_groups": BLOCKING,
                "least_confidence": 0.3,
                "plane": self.plane,
                "lens": LENS,
            }
            | (options or {}),
        )

    def share(self, view, group, where):
        assert where.sum() > 20
        return np.mean(view.groups[where] == self.grouping.names.index(group))

    def in_world(self, points):
        return points @ self.pose[:3, :3].T + self.pose[:3, 3]


@pytest.fixture(scope="session")
def grouping(pipeline):
    return Grouping(pipeline.space)


@pytest.fixture(scope="session")
def shoot(grouping):
    """Looks at a landscape `height_at(x, y)`. `noise` is that of depth at 1 m."""

    def shoot(height_at, *, camera=1.0, pitch=25, roll=0, noise=0.0, ahead=0.0):
        pose = np.eye(4)
        turn = Rotation.from_euler("zxz", [roll, -90 - pitch, -90], degrees=True)
        pose[:3, :3], pose[:3, 3] = turn.as_matrix(), (ahead, 0, camera)
        rays = LENS.rays(LENS.size_wh)
        x, y, z = np.moveaxis(rays @ pose[:3, :3].T, -1, 0).astype(np.float32)

        def is_inside(depth):
            return camera + depth * z <= height_at(ahead + depth * x, depth * y)

        depth = np.full(x.shape, np.nan, np.float32)
        for reach in np.geomspace(7, 0.2, 180, dtype=np.float32):
            depth[is_inside(reach)] = reach
        for share in 0.01, 0.005, 0.0025:
            depth = np.where(is_inside(depth * (1 - share)), depth * (1 - share), depth)
        world = ahead + x * depth, y * depth, camera + z * depth
        depth = depth + noise * depth**2 * np.random.default_rng(0).standard_normal(
            depth.shape, "f4"
        )
        return Shot(grouping, pose, rays * depth[..., None], *world)

    return shoot
