"""Everything is called `floor` here, unless a test says otherwise: heights alone must decide."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vfss_ros.spatial.ground.floor import FloorTracker

MOUNTS = [
    pytest.param({"camera": 1.0, "pitch": 25}, id="tall"),
    pytest.param({"camera": 1.3, "pitch": 20, "noise": 0.003}, id="noisy"),
    pytest.param({"camera": 0.5, "pitch": 8, "noise": 0.002}, id="low"),
]
WITH_AND_WITHOUT_TF = [pytest.param({}, id="tf"), pytest.param({"plane": None}, id="no tf")]


def box(top, half_width=0.5, near=1.6, far=2.4):
    return lambda x, y: top * ((abs(y) < half_width) & (x > near) & (x < far))


def flat(x, _):
    return 0 * x


@settings(max_examples=10)
@given(st.floats(0.08, 0.8), st.floats(20, 40), st.integers(-180, 180), st.booleans())
def test_a_top_is_an_obstacle_and_the_floor_is_not_however_the_camera_is_held(
    shoot, top, pitch, roll, tf
):
    shot = shoot(box(top), camera=1.3, pitch=pitch, roll=roll, noise=0.002)
    view = shot.plan(turns=shot.plane.turns(), options={} if tf else {"plane": None})
    assert shot.share(view, "obstacle", shot.z > top - 0.005) > 0.95
    assert shot.share(view, "traversable", (shot.z < 0.01) & (shot.x < 4)) > 0.97


@pytest.mark.parametrize("options", WITH_AND_WITHOUT_TF)
@pytest.mark.parametrize("mount", MOUNTS)
@pytest.mark.parametrize(
    "landscape",
    [
        pytest.param(flat, id="flat"),
        pytest.param(lambda x, _: 0.2 * np.maximum(x - 2, 0), id="uphill"),
        pytest.param(lambda x, _: -0.12 * np.maximum(x - 2, 0), id="downhill"),
        pytest.param(lambda x, _: 0.15 * np.clip(x - 1.8, 0, 1.5), id="ramp to a landing"),
        pytest.param(lambda x, y: 0.08 * np.sin(x) ** 2 + 0.05 * y, id="rolling and askew"),
        pytest.param(lambda x, _: 0.025 * (x > 2), id="threshold"),
    ],
)
def test_slopes_and_noise_leave_the_ground_open(shoot, landscape, mount, options):
    shot = shoot(landscape, **mount)
    view = shot.plan(options=options)
    assert shot.share(view, "traversable", shot.x < 4) > 0.98
    assert view.marked[shot.x < 4].mean() < 0.01


def test_a_ramp_that_begins_below_the_view_is_open_and_so_is_the_slope_behind_a_post(shoot):
    shot = shoot(lambda x, y: 0.15 * np.maximum(x - 0.5, 0) + box(0.3, 0.2, 2, 2.2)(x, y), pitch=5)
    slope = np.abs(shot.z - 0.15 * (shot.x - 0.5)) < 0.01
    assert shot.share(shot.plan(), "traversable", slope & (shot.x < 5)) > 0.97


@pytest.mark.parametrize("options", WITH_AND_WITHOUT_TF)
@pytest.mark.parametrize("mount", MOUNTS)
@pytest.mark.parametrize("name", ["floor", "grass"])
@pytest.mark.parametrize(
    "landscape",
    [
        pytest.param(lambda x, _: 0.1 * (x > 2.2), id="kerb ahead"),
        pytest.param(lambda _, y: 0.1 * (y > 0.7), id="kerb alongside"),
        pytest.param(lambda x, _: 0.17 * np.ceil((x - 2.2) / 0.28).clip(0, 9), id="stairs up"),
    ],
)
def test_what_is_a_step_up_is_an_obstacle(shoot, landscape, name, mount, options):
    shot = shoot(landscape, **mount)
    up = (shot.z > 0.09) & (shot.x < 4)
    view = shot.plan(options=options, **({} if name == "floor" else {name: up}))
    assert shot.share(view, "obstacle", up) > 0.97
    assert shot.share(view, "traversable", (shot.z < 0.01) & (shot.x < 4)) > 0.97


@pytest.mark.parametrize("options", WITH_AND_WITHOUT_TF)
@pytest.mark.parametrize(
    "below",
    [
        pytest.param(lambda x: -0.12 + 0 * x, id="kerb"),
        pytest.param(lambda x: -0.17 * np.ceil((x - 1.5) / 0.28), id="stairs"),
        pytest.param(lambda x: -1.3 + 0 * x, id="loading dock"),
    ],
)
def test_a_drop_is_a_hazard_from_its_edge(shoot, below, options):
    shot = shoot(lambda x, _: np.where(x > 1.5, below(x), 0), camera=1.3, pitch=30, noise=0.002)
    view = shot.plan(options=options)
    assert shot.share(view, "hazard", (shot.z < -0.1) & (shot.x < 5)) > 0.98
    assert shot.share(view, "traversable", shot.x < 1.45) > 0.99
    x, _, z = shot.in_world(view.obstacles).T
    assert x.min() == pytest.approx(1.5, abs=0.06)
    assert np.abs(z).max() < 0.06


def test_a_robot_that_can_climb_a_kerb_may(shoot):
    shot = shoot(lambda x, _: 0.1 * (x > 2.2))
    assert shot.share(shot.plan(options={"max_step": 0.15}), "traversable", shot.x < 4) > 0.99


@pytest.mark.parametrize("height", [-0.15, -0.6, 0.15, 0.7])
@pytest.mark.parametrize("tf", [True, False])
def test_a_view_of_nothing_but_another_level_is_never_free(shoot, height, tf):
    options = {"floor": FloorTracker()} | ({} if tf else {"plane": None})
    own, other = shoot(flat), shoot(lambda x, _: height + 0 * x)
    for _ in range(31):
        own.plan(options=options)
    for _ in range(40):
        view = other.plan(options=options)
    assert other.share(view, "hazard" if height < 0 else "obstacle", other.x < 4) == 1
    assert own.share(own.plan(options=options), "traversable", own.x < 4) == 1


def test_without_tf_a_table_that_fills_the_first_view_is_not_taken_for_the_floor(shoot):
    for half_width, floor_is_free in (0.25, True), (9, False):
        shot = shoot(box(0.75, half_width, near=0, far=1.3), camera=1.4, pitch=30)
        view = shot.plan(options={"plane": None})
        assert shot.share(view, "traversable", shot.z > 0.7) == 0
        assert (shot.share(view, "traversable", shot.z < 0.01) > 0.95) == floor_is_free


def test_small_errors_of_the_mount_are_corrected(shoot):
    shot, believed = shoot(flat, camera=1.5), shoot(flat, camera=1.58, pitch=27.5)
    assert shot.share(shot.plan(options={"plane": believed.plane}), "traversable", shot.x < 5) == 1


def test_what_is_above_the_robot_has_no_points_and_a_low_ceiling_is_an_obstacle(shoot):
    shot = shoot(lambda x, _: 9.0 * (x > 3.5), pitch=5)
    view = shot.plan(ceiling=shot.z > 1)
    assert np.isnan(view.points[shot.z > 1.9]).all()
    assert view.marked[(shot.z > 0.1) & (shot.z < 1.7)].all()


@pytest.mark.parametrize("options", WITH_AND_WITHOUT_TF)
@pytest.mark.parametrize("value", [np.nan, 0.0])
@pytest.mark.parametrize("part", [np.s_[:1, :1], np.s_[:2], np.s_[:]])
def test_depth_without_a_shape_frees_nothing(shoot, value, part, options):
    shot = shoot(flat)
    shot = shot._replace(points=np.full_like(shot.points[part], value), x=shot.x[part])
    assert not (shot.plan(options=options).groups == 1).any()
