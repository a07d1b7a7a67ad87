from types import SimpleNamespace as Fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from vfss_ros.errors import VfssError
from vfss_ros.spatial.ground.plane import GroundPlane
from vfss_ros.spatial.transforms import LateTransformError, TransformTree, transform_points

OPTICAL = Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])


def link(parent, child, at=0, place=(0, 0, 0), turn=(0, 0, 0, 1)):
    return Fields(
        header=Fields(frame_id=parent, stamp=Fields(sec=at, nanosec=0)),
        child_frame_id=child,
        transform=Fields(
            translation=Fields(**dict(zip("xyz", place, strict=True))),
            rotation=Fields(**dict(zip("xyzw", turn, strict=True))),
        ),
    )


def yaw(degrees):
    return Rotation.from_euler("z", degrees, degrees=True).as_quat()


@pytest.fixture
def tree():
    tree = TransformTree()
    tree.add([link("base", "/camera", place=(1, 0, 0.5))], static=True)
    # Out of order, and across the half turn, where the quaternion changes its sign.
    tree.add([link("odom", "base", 12, (4, 0, 0), yaw(-170))], static=False)
    tree.add([link("odom", "base", 10, (0, 0, 0), yaw(170))], static=False)
    return tree


def test_a_pose_is_interpolated_along_a_line_and_the_shorter_turn(tree):
    pose = tree.look_up("odom", "camera", 11)
    np.testing.assert_allclose(transform_points(pose, np.zeros(3)), (1, 0, 0.5), atol=1e-6)
    np.testing.assert_allclose(
        tree.look_up("odom", "base", 10.5)[:2, 0], [-0.9961947, 0.0871557], 1e-6
    )
    np.testing.assert_array_equal(tree.look_up("/odom", "base"), tree.look_up("odom", "base", 12))


def test_a_time_outside_the_history_is_refused_unless_the_links_between_are_static(tree):
    with pytest.raises(LateTransformError, match=r"'base' from 10\.000 to 12\.000"):
        tree.look_up("odom", "camera", 12.1)
    with pytest.raises(VfssError, match=r"not at 9\.000"):
        tree.look_up("odom", "camera", 9)
    assert tree.look_up("base", "camera", 99)[2, 3] == 0.5


def test_the_history_is_bounded_and_begins_again_when_time_jumps_back(tree):
    tree.add([link("odom", "base", at, (at, 0, 0)) for at in range(13, 100)], static=False)
    with pytest.raises(VfssError, match=r"from 89\.000"):
        tree.look_up("odom", "base", 50)
    tree.add([link("odom", "base", 1, (7, 0, 0))], static=False)
    assert tree.look_up("odom", "base")[0, 3] == 7
    tree.forget_motion()
    assert (tree.connects("base", "camera"), tree.connects("odom", "base")) == (True, False)


def test_unsound_transforms_and_loops_connect_nothing(tree):
    unsound = {"place": (np.nan, 0, 0)}, {"turn": (0, 0, 0, 0)}
    tree.add([*(link("base", "lidar", **each) for each in unsound), link("a", "a")], static=True)
    tree.add([link("b", "c"), link("c", "b")], static=True)
    for frame in "lidar", "a", "b":
        with pytest.raises(VfssError, match=f"does not connect '{frame}' to 'base'"):
            tree.look_up("base", frame)


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_any_way_through_a_tree_gives_the_same_pose(seed):
    rng, tree = np.random.default_rng(seed), TransformTree()
    for child in range(1, 7):
        parent, static = str(rng.integers(child)), rng.random() < 0.5
        for at in 0, 2:
            turn = Rotation.from_rotvec(rng.normal(size=3)).as_quat()
            tree.add([link(parent, str(child), at, rng.normal(size=3), turn)], static=static)
    (a, b, c), at = map(str, rng.integers(7, size=3)), 2 * rng.random()
    through_b = tree.look_up(a, b, at) @ tree.look_up(b, c, at)
    np.testing.assert_allclose(through_b, tree.look_up(a, c, at), atol=1e-9)


def mount(pitch, roll, axes=OPTICAL):
    pose = np.eye(4)
    pose[:3, :3] = (Rotation.from_euler("xy", [roll, pitch], degrees=True) * axes).as_matrix()
    return pose


@pytest.mark.parametrize("pitch", [-10, 0, 60])
@pytest.mark.parametrize(("roll", "turns"), [(0, 0), (30, 0), (90, 1), (180, 2), (-100, 3)])
def test_the_way_up_follows_from_the_mount(pitch, roll, turns):
    assert GroundPlane.from_pose(mount(pitch, roll), "camera").turns() == turns


def test_the_way_up_holds_near_a_tie_and_when_looking_straight_down():
    assert [GroundPlane.from_pose(mount(0, 46), "camera").turns(n) for n in (0, 1)] == [0, 1]
    assert GroundPlane.from_pose(mount(90, 0), "camera").turns() == 0


@pytest.mark.parametrize("pitch", [-20, 0, 45])
def test_a_frame_that_is_not_optical_is_refused_by_name(pitch):
    with pytest.raises(VfssError, match="'camera_link' is not optical"):
        GroundPlane.from_pose(mount(pitch, 0, Rotation.identity()), "camera_link")
