import numpy as np
import pytest

from vfss_ros.spatial.cost_grid import LETHAL, RESOLUTION, UNSEEN, CostGrid

COSTS = np.array([UNSEEN, 0, 50, *[UNSEEN] * 4], np.int8)


def post(at, height):
    return lambda x, y: height * ((abs(x - at) < 0.15) & (abs(y) < 0.2))


def show(grid, shot, *, depth=True, offset=0.0, **names):
    pose = shot.pose.copy()
    pose[:2, 3] += offset
    grid.update(shot.plan(depth=depth, box=shot.z > 0.01, **names), COSTS, pose, shot.lens)


def lethal(grid):
    return (
        np.argwhere(grid.costs == LETHAL)[:, ::-1] * RESOLUTION + grid.origin[:2] + RESOLUTION / 2
    )


@pytest.mark.parametrize(
    ("at", "camera", "depth"),
    [(3.2, 1.6, True), (3.2, 1.6, False), (1.2, 1.6, True), (3.2, 0.3, True), (2.0, 0.3, False)],
)
def test_a_person_who_leaves_is_gone_at_once(shoot, at, camera, depth):
    grid = CostGrid()
    show(grid, shoot(post(at, 1.7), camera=camera, pitch=12), depth=depth)
    assert len(lethal(grid)) >= 6
    assert np.mean(np.abs(lethal(grid) - (at, 0)).max(1) < 0.3) > 0.8
    show(grid, shoot(post(at, 0), camera=camera, pitch=12), depth=depth)
    assert not len(lethal(grid))


@pytest.mark.parametrize("depth", [True, False])
@pytest.mark.parametrize("offset", [0, -5e6], ids=["odom", "UTM"])
def test_a_low_thing_stays_when_it_passes_below_the_view_and_the_grid_moves(shoot, depth, offset):
    grid, corners = CostGrid(), set()
    for ahead in np.arange(0, 3, 0.25):
        show(grid, shoot(post(3.3, 0.15), pitch=10, ahead=ahead), depth=depth, offset=offset)
        corners.add(tuple(grid.corner))
    assert len(corners) == 2
    assert np.sum(np.abs(lethal(grid) - offset - (3.3, 0)).max(1) < 0.25) >= 6


def test_ground_has_its_groups_cost_until_it_is_forgotten(shoot):
    grid, shot = CostGrid(), shoot(post(3, 0.5))
    show(grid, shot, grass=(shot.y > 0.5) & (shot.z < 0.01))

    def cost(x, y):
        return grid.costs[tuple((np.array([y, x]) / RESOLUTION).astype(int) - grid.corner[::-1])]

    assert [cost(2, -0.5), cost(2, 0.8), cost(2.87, 0), cost(3.6, 0)] == [0, 50, LETHAL, UNSEEN]
    assert grid.forget_ground()
    assert [cost(2, -0.5), cost(2.87, 0)] == [UNSEEN, LETHAL]
    assert shot.in_world(grid.obstacles(shot.pose))[:, 0].min() == pytest.approx(2.85, abs=0.02)
