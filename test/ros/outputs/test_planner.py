"""The planner's topics, read as Nav2's layers read them, and the real node on a robot."""

from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2, PointField
from skimage.data import stereo_motorcycle
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from vfss_ros.decoding import stamp_to_seconds
from vfss_ros.result import Segmentation
from vfss_ros.ros.outputs.planner import TOPICS, PlannerOutputs
from vfss_ros.ros.testing.listener import Listener
from vfss_ros.ros.testing.player import camera_frames, depth_frames, info_frames, transform_frames
from vfss_ros.ros.testing.process import spin_until
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.planning import PlannerView, planner_view
from vfss_ros.spatial.transforms import transform_points
from vfss_ros.vocabulary.registry import Tag, Vocabulary

SENSOR_DATA = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
NAMES = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HEIGHT, PITCH = 1.05, 14.2
FLOOR_XY, WHEEL_XY = (2.3, 0.62), (2.25, -0.7)


def shipped_sources(name):
    file = get_package_share_path("vfss_ros") / "config" / f"nav2_{name}.yaml"
    costmap = yaml.safe_load(file.read_text())["local_costmap"]["local_costmap"]["ros__parameters"]
    for layer in map(costmap.get, costmap["plugins"]):
        if "map_topic" in layer:
            yield OccupancyGrid, layer["map_topic"], NAMES
        for source in layer.get("observation_sources", "").split():
            yield PointCloud2, layer[source]["topic"], SENSOR_DATA


def read_points(cloud):
    """Step through the bytes as PointCloud2ConstIterator<float> does."""
    fields = {field.name: field for field in cloud.fields}
    assert {fields[axis].datatype for axis in "xyz"} == {PointField.FLOAT32}
    assert len(cloud.data) == cloud.width * cloud.height * cloud.point_step
    floats = np.frombuffer(cloud.data, "<f4").reshape(-1, cloud.point_step // 4)
    return floats[:, [fields[axis].offset // 4 for axis in "xyz"]]


@pytest.fixture
def outputs(client, pipeline):
    with closing(PlannerOutputs(client, "front/", Grouping(pipeline.space))) as outputs:
        yield outputs


@pytest.mark.parametrize("size", [(480, 640), (1080, 1920), (7, 333)])
def test_a_frame_is_small_and_has_a_point_for_each_pixel(client, pipeline, outputs, size):
    mask, grouping = np.ones(size, np.uint16), Grouping(pipeline.space)
    mask[:, 101] = 2
    vocabulary = Vocabulary().observe(map(Tag, ["floor", "puddle"]), 0.0, forget_after=1.0)
    down, right = np.mgrid[: size[0], : size[1]].astype(np.float32) / 1000
    view = planner_view(
        Segmentation(mask, np.full(size, 200, np.uint8), vocabulary),
        np.stack([right, down, np.ones_like(down)], -1),
        grouping,
        obstacle_groups=["hazard"],
        least_confidence=0.3,
    )
    topics = [f"planner/{name}" for name in ("label_info", *TOPICS)]
    with closing(Listener(client, topics, source="/test/front")) as listener:
        heard = listener.latest
        spin_until(client, lambda: heard, "the names, with no frame yet")
        spin_until(client, lambda: outputs.publish(view, Header()) or len(heard) == 5, "a frame")
    names, mask, confidence, cloud, obstacles = map(heard.get, topics)
    for image in mask, confidence:
        assert (image.encoding, image.step) == ("mono8", image.width)
        assert (image.height, image.width) == (cloud.height, cloud.width)
    assert sum(len(each.data) for each in (mask, confidence, cloud, obstacles)) < 2**19
    is_hazard = [names.class_map[group].class_name == "hazard" for group in mask.data]
    np.testing.assert_array_equal(read_points(cloud)[is_hazard], read_points(obstacles))
    assert set(read_points(obstacles)[:, 0]) == {np.float32(0.101)}


def test_frames_wait_for_the_names_to_arrive_but_only_once_in_vain(outputs, monkeypatch):
    waits, answers = [], iter([False, False, True, True])

    def wait(timeout):
        waits.append(timeout.nanoseconds > 0)
        return next(answers)

    monkeypatch.setattr(outputs._labels, "wait_for_all_acked", wait)
    for _ in range(4):
        outputs.publish(PlannerView(*np.zeros((2, 4, 4), np.uint8)), Header())
    assert waits == [True, False, False, True]


class Robot:
    """The garage's camera on a robot, at the height and pitch of the floor in its depth image."""

    def __init__(self, vfss, *, depth=True, frames=9, turns=0, optical=True):
        image, _, disparity = stereo_motorcycle()
        metres = (0.193001 * 994.978 / (disparity + 31.086)).astype(np.float32)
        lens = Lens((741, 500), (994.978, 994.978), (311.193, 254.877))
        self.pose = np.eye(4)
        turn = Rotation.from_euler("zxz", [180 * turns // 2, -90 - PITCH, -90], degrees=True)
        self.pose[:3, :3], self.pose[2, 3] = turn.as_matrix() if optical else np.eye(3), HEIGHT
        if turns:
            image, metres = image[::-1, ::-1], metres[::-1, ::-1]
            lens = replace(lens, centre_xy=(740 - 311.193, 499 - 254.877))
        space = vfss.name.removesuffix("vfss")
        beside = {"/tf": transform_frames(self.pose), f"{space}camera_info": info_frames([lens])}
        beside |= {f"{space}depth": depth_frames([metres])} if depth else {}
        noise = np.random.default_rng(0).integers(2, size=(frames, *image.shape), dtype=np.uint8)
        self.player = vfss.play(*camera_frames(image ^ each for each in noise), beside=beside)

    def on_ground(self, cloud):
        return transform_points(self.pose, read_points(cloud))


def cost_at(grid, x, y):
    corner, resolution = grid.info.origin.position, grid.info.resolution
    row, column = int((y - corner.y) / resolution), int((x - corner.x) / resolution)
    return grid.data[row * grid.info.width + column]


@pytest.fixture(scope="module")
def shared_node(remote_node):
    with remote_node() as remote:
        yield remote


@pytest.mark.parametrize(("depth", "turns"), [(False, 2), (False, 0), (True, 0)])
def test_the_shipped_layers_get_a_free_floor_and_a_lethal_motorcycle(vfss, client, depth, turns):
    heard, sources = {}, [*shipped_sources("semantic"), *shipped_sources("obstacle")]
    for kind, topic, profile in sources:
        keep = partial(heard.__setitem__, topic.rpartition("/")[2])
        own = topic.replace("/vfss", vfss.name)
        subscription = client.create_subscription(kind, own, lambda m, keep=keep: keep(m), profile)
        vfss.cleanups.callback(client.destroy_subscription, subscription)
    robot, listener = Robot(vfss, depth=depth, turns=turns), vfss.listen("planner/obstacles")

    def is_settled():
        # The last frame of the test before, whose camera is mounted otherwise, may come late.
        messages = *heard.values(), *listener.latest.values()
        fresh = [each for each in messages if stamp_to_seconds(each.header.stamp) > start]
        return len(fresh) == 4 and cost_at(heard["grid"], *FLOOR_XY) == 0

    assert vfss.call(Trigger, "reset").success
    start = stamp_to_seconds(client.get_clock().now().to_msg())
    vfss.wait(is_settled, "a free floor")
    assert heard["grid"].header.frame_id == "odom"
    for cloud in heard["remembered"], listener.latest["planner/obstacles"]:
        x, y, _ = robot.on_ground(cloud).T
        assert np.hypot(x - WHEEL_XY[0], y - WHEEL_XY[1]).min() < 0.25
        assert np.hypot(x - FLOOR_XY[0], y - FLOOR_XY[1]).min() > 0.1


def free_share(listener):
    mask = listener.latest.get("planner/mask")
    return np.mean(np.equal(mask.data, 1)) if mask else np.nan


def test_a_frozen_camera_frees_nothing_and_its_clouds_stop(vfss):
    listener = vfss.listen("planner/mask", "planner/obstacles", "planner/grid")
    camera = Robot(vfss).player
    vfss.wait(lambda: 0 in getattr(listener.latest.get("planner/grid"), "data", ()), "a grid")
    camera.pause()
    Robot(vfss, frames=1)
    vfss.wait_for_status("the camera is frozen")
    vfss.wait(lambda: free_share(listener) == 0, "no free ground")
    vfss.wait_for_status("the camera is frozen")
    assert 0 not in listener.latest["planner/grid"].data
    listener.latest.clear()
    vfss.wait_for_status("the camera is frozen")
    assert "planner/obstacles" not in listener.latest


def test_a_simulator_at_rest_is_not_frozen(vfss):
    assert vfss.set(use_sim_time=True).successful
    vfss.cleanups.callback(vfss.set, use_sim_time=False)
    listener = vfss.listen("planner/mask")
    Robot(vfss, frames=1)
    vfss.wait(lambda: free_share(listener) > 0.05, "free ground")
    for _ in range(3):
        vfss.wait_for_status("")
        assert "frozen" not in vfss.status.message
    assert free_share(listener) > 0.05


def test_a_frame_that_is_not_optical_is_named_and_nothing_is_free(vfss):
    listener = vfss.listen("planner/mask", "planner/cloud")
    Robot(vfss, optical=False)
    vfss.wait_for_status("frame 'camera' is not optical")
    listener.latest.clear()
    vfss.wait(lambda: listener.latest, "a mask")
    assert (free_share(listener), list(listener.latest)) == (0, ["planner/mask"])
