import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from vfss_ros.spatial.ground import survey


def look(height_at, *, camera=1.3, pitch=25, roll=0, noise=0.0):
    """See a landscape `height_at(right, ahead)`: points in the optical frame, and in the world."""
    down, right = np.mgrid[-60:60, -80:80] / 125
    rays = np.stack([right, down, np.ones_like(down)], -1).astype(np.float32)
    turn = Rotation.from_euler("zx", [roll, -90 - pitch], degrees=True).as_matrix()
    x, y, z = np.moveaxis(rays @ turn.T, -1, 0).astype(np.float32)
    depth = np.full(x.shape, np.nan, np.float32)
    for reach in np.geomspace(6, 0.3, 300, dtype=np.float32):
        depth[camera + reach * z <= height_at(reach * x, reach * y)] = reach
    world = np.stack([x * depth, y * depth, camera + z * depth])
    depth += noise * depth**2 * np.random.default_rng(0).standard_normal(depth.shape, np.float32)
    return rays * depth[..., None], world


def table(top, half_width=0.5, near=1.2, far=2.0):
    return lambda x, y: top * ((abs(x) < half_width) & (y > near) & (y < far))


def share(flags, where):
    assert where.sum() > 100
    return flags[where].mean()


@settings(max_examples=12)
@given(st.floats(0.4, 0.9), st.floats(15, 40), st.integers(-180, 180), st.sampled_from([0, 0.004]))
def test_a_table_is_refused_and_the_floor_is_not_however_the_camera_is_held(
    top, pitch, roll, noise
):
    points, (_, _, height) = look(table(top), pitch=pitch, roll=roll, noise=noise)
    floor, table_top = height < 0.02, height > top - 0.02
    raised = survey(points, floor | table_top).raised
    assert share(raised, table_top) > 0.99
    assert share(raised, floor) < 0.01


@pytest.mark.parametrize("floor_is_named", [True, False])
def test_a_table_that_fills_most_of_the_view_is_refused(floor_is_named):
    points, (_, _, height) = look(table(0.75, 0.7, near=0, far=1.6))
    floor, table_top = height < 0.02, height > 0.7
    assert table_top.sum() > floor.sum()
    raised = survey(points, table_top | (floor & floor_is_named)).raised
    assert share(raised, table_top) == 1
    assert share(raised, floor) == 0


def test_a_cloth_down_to_the_floor_is_no_way_up():
    points, (_, _, height) = look(table(0.75))
    assert share(survey(points, np.isfinite(height)).raised, height > 0.3) == 1


@pytest.mark.parametrize("noise", [0, 0.004])
@pytest.mark.parametrize(
    "landscape",
    [
        pytest.param(lambda x, _: 0 * x, id="flat"),
        pytest.param(lambda _, y: 0.2 * np.maximum(y - 1.5, 0), id="uphill"),
        pytest.param(lambda _, y: -0.2 * np.maximum(y - 2, 0), id="downhill"),
        pytest.param(lambda _, y: 0.2 * np.clip(y - 1.5, 0, 2), id="ramp to a landing"),
        pytest.param(lambda x, _: -0.15 * (x > 0.5), id="curb"),
    ],
)
def test_slopes_and_noise_leave_the_ground_alone(landscape, noise):
    points, (_, ahead, _) = look(landscape, noise=noise)
    assert share(survey(points, np.isfinite(ahead)).raised, ahead < 4) < 0.01


def test_a_road_beside_a_ditch_is_no_table():
    points, (right, _, _) = look(lambda x, _: -0.6 * np.clip(x - 0.8, 0, 1))
    assert not survey(points, right < 0.8).raised.any()


def test_a_lamps_reflection_is_no_lower_floor():
    points, _ = look(table(0))
    points[80:110, 60:100] *= 3
    assert not survey(points, np.isfinite(points[..., 2])).raised.any()


def test_the_top_of_a_wall_is_aloft_only_if_the_plane_can_be_trusted():
    points, (_, _, height) = look(lambda _, y: 9.0 * (y > 3.5), pitch=5)
    aloft = survey(points, height < 0.02).aloft
    assert share(aloft, height > 1.9) == 1
    assert share(aloft, height < 1.7) == 0
    points, (_, _, height) = look(lambda x, _: 9.0 * (x > 0.5), pitch=5)
    assert not survey(points, height > 0.1).aloft.any()


@pytest.mark.parametrize("value", [np.nan, 0.0, 1.0])
@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (30, 40)])
def test_depth_without_a_shape_refuses_nothing(value, shape):
    verdict = survey(np.full((*shape, 3), value, np.float32), np.ones(shape, bool))
    assert not np.any(verdict)
