"""Nav2's two layers, as far as they can refuse or misread us, set up by the shipped files."""

from collections import defaultdict
from contextlib import closing
from functools import partial

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from builtin_interfaces.msg import Time
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image, PointCloud2, PointField
from skimage.data import stereo_motorcycle
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from vfss_ros.result import Segmentation
from vfss_ros.ros.planner import PlannerOutputs
from vfss_ros.ros.rig import camera_frames, depth_frames, info_frames, spin_until
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.spatial.ground import REACH
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.lens import Lens
from vfss_ros.vocabulary.registry import Tag, Vocabulary

SENSOR_DATA = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
NAMES = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LETHAL = 254


def shipped_layer(name):
    file = get_package_share_path("vfss_ros") / "config" / f"nav2_{name}.yaml"
    costmap = yaml.safe_load(file.read_text())["local_costmap"]["local_costmap"]["ros__parameters"]
    layer = costmap[costmap["plugins"][0]]
    return layer, [layer[source] for source in layer["observation_sources"].split()]


_, (SOURCE,) = shipped_layer("semantic")
OBSTACLE_LAYER, (MARKING, CLEARING) = shipped_layer("obstacle")
COSTS = {
    name: SOURCE[kind]["max_cost"]
    for kind in SOURCE["class_types"]
    for name in SOURCE[kind]["classes"]
}


def read_points(cloud):
    """Step through the bytes as PointCloud2ConstIterator<float> does."""
    fields = {field.name: field for field in cloud.fields}
    assert {fields[axis].datatype for axis in "xyz"} == {PointField.FLOAT32}
    assert len(cloud.data) == cloud.width * cloud.height * cloud.point_step
    floats = np.frombuffer(cloud.data, "<f4").reshape(-1, cloud.point_step // 4)
    return floats[:, [fields[axis].offset // 4 for axis in "xyz"]]


class Layers:
    def __init__(self, node, source):
        self.node, self.frames, self.names = node, defaultdict(dict), None
        topics = {
            "mask": (Image, SOURCE["segmentation_topic"]),
            "confidence": (Image, SOURCE["confidence_topic"]),
            "cloud": (PointCloud2, SOURCE["pointcloud_topic"]),
            "obstacles": (PointCloud2, MARKING["topic"]),
        }

        def subscribe(kind, topic, callback, profile):
            return node.create_subscription(kind, topic.replace("/vfss", source), callback, profile)

        self.subscriptions = [
            subscribe(LabelInfo, SOURCE["labels_topic"], self.keep_names, NAMES),
            *(subscribe(*topics[name], partial(self.keep, name), SENSOR_DATA) for name in topics),
        ]

    def keep_names(self, message):
        self.names = {known.class_id: known.class_name for known in message.class_map}

    def keep(self, name, message):
        self.frames[message.header.stamp.sec, message.header.stamp.nanosec][name] = message

    def whole_frame(self):
        """Humble's layer pairs only equal stamps."""
        return next((frame for frame in self.frames.values() if len(frame) == 4), None)

    def read(self):
        """Hold a frame to the rules. Return each pixel's cost and point, and the obstacles."""
        frame = self.whole_frame()
        mask, confidence, cloud = frame["mask"], frame["confidence"], frame["cloud"]
        assert sorted(self.names.values()) == sorted(COSTS)
        assert max(self.names) < 256
        for image in mask, confidence:
            assert (image.encoding, image.step) == ("mono8", image.width)
            assert (image.height, image.width) == (cloud.height, cloud.width)
            assert len(image.data) == image.width * image.height
        assert {message.header.frame_id for message in frame.values()} == {"camera"}
        assert sum(len(message.data) for message in frame.values()) < 2**19
        obstacles = read_points(frame["obstacles"])
        assert np.isfinite(obstacles).all()
        return np.array([COSTS[self.names[i]] for i in mask.data]), read_points(cloud), obstacles

    def close(self):
        for subscription in self.subscriptions:
            self.node.destroy_subscription(subscription)


@pytest.fixture
def outputs(client, pipeline):
    with closing(PlannerOutputs(client, "front/", Grouping(pipeline.space))) as outputs:
        yield outputs


@pytest.fixture
def layers(client, outputs):
    assert not outputs.wanted()
    with closing(Layers(client, "/test/front")) as layers:
        spin_until(client, lambda: layers.names, "the names, with no frame yet")
        spin_until(client, outputs.wanted, "a subscriber")
        yield layers


def floor_from_above(height, width, **columns):
    """A floor at 2 m, with each name in a column of pixels. A point's x is its pixel's column."""
    mask = np.ones((height, width), np.uint16)
    mask[:, list(columns.values())] = 2 + np.arange(len(columns))
    vocabulary = Vocabulary().observe(map(Tag, ["floor", *columns]), 0.0, forget_after=1.0)
    down, right = np.mgrid[:height, :width].astype(np.float32)
    points = np.stack([right, down, np.full_like(down, 2)], -1)
    return Segmentation(mask, np.full(mask.shape, 200, np.uint8), vocabulary), points


def publish(outputs, result, points, until, client):
    def arrived():
        header = Header(stamp=Time(sec=7, nanosec=1), frame_id="camera")
        outputs.publish(result, points, header, NodeSettings())
        return until()

    spin_until(client, arrived, "a frame")


@pytest.mark.parametrize("size", [(480, 640), (1080, 1920), (7, 333)])
def test_each_cost_lands_on_its_own_point(client, outputs, layers, size):
    result, points = floor_from_above(*size, puddle=101, grass=203, ceiling=305)
    publish(outputs, result, points, layers.whole_frame, client)
    costs, points, obstacles = layers.read()
    assert set(points[costs == LETHAL, 0]) == set(obstacles[:, 0]) == {101}
    assert set(points[costs == COSTS["rough"], 0]) == {203}
    assert 305 not in points[:, 0]


def test_a_clear_floor_gives_an_empty_cloud(client, outputs, layers):
    publish(outputs, *floor_from_above(48, 64), layers.whole_frame, client)
    costs, _, obstacles = layers.read()
    assert (costs.max(), len(obstacles)) == (0, 0)


def test_without_depth_there_are_masks_and_no_cloud_that_says_all_clear(client, outputs, layers):
    result, _ = floor_from_above(48, 64)
    publish(outputs, result, None, lambda: len(layers.frames[7, 1]) > 1, client)
    assert set(layers.frames[7, 1]) == {"mask", "confidence"}


def test_frames_wait_for_the_names_to_arrive_but_only_once_in_vain(outputs, monkeypatch):
    waits, answers = [], iter([False, False, True, True])

    def wait(patience):
        waits.append(patience.nanoseconds > 0)
        return next(answers)

    monkeypatch.setattr(outputs._labels, "wait_for_all_acked", wait)
    for _ in range(4):
        outputs.publish(*floor_from_above(4, 4), Header(), NodeSettings())
    assert waits == [True, False, False, True]


def test_both_files_bar_the_same_groups_where_depth_has_checked_them():
    lethal = {name for name, cost in COSTS.items() if cost == LETHAL}
    assert lethal == set(NodeSettings().obstacle_groups)
    assert COSTS["traversable"] == 0
    assert max(SOURCE["max_obstacle_distance"], MARKING["obstacle_max_range"]) <= REACH


def test_the_obstacle_layer_marks_what_lies_flat_and_clears_it_again():
    for heights in OBSTACLE_LAYER, MARKING, CLEARING:
        assert heights["min_obstacle_height"] < 0 < heights["max_obstacle_height"]
    assert MARKING["data_type"] == CLEARING["data_type"] == "PointCloud2"
    assert (CLEARING["topic"], CLEARING["marking"]) == (SOURCE["pointcloud_topic"], False)
    assert CLEARING["raytrace_max_range"] > MARKING["obstacle_max_range"]


def test_the_node_frees_a_garages_floor_and_bars_its_motorcycle(client, remote_node):
    image, _, disparity = stereo_motorcycle()
    lens = Lens((741, 500), (994.978, 994.978), (311.193, 254.877))
    depth = (0.193001 * 994.978 / (disparity + 31.086)).astype(np.float32)
    with remote_node() as vfss, closing(Layers(client, vfss.name)) as layers:
        space = vfss.name.removesuffix("vfss")
        beside = {"depth": depth_frames([depth]), "camera_info": info_frames([lens])}
        vfss.play(*camera_frames([image]), beside={space + k: v for k, v in beside.items()})
        vfss.wait(layers.whole_frame, "a frame for the planner")
        costs, points, obstacles = layers.read()
    seen = np.isfinite(points[:, 2])
    u, v = (points[seen, :2] / points[seen, 2:] * lens.focal_xy + lens.centre_xy).T
    assert np.mean(costs[seen][(u < 60) & (v > 340)] == 0) > 0.9
    assert np.mean(costs[seen][(abs(u - 380) < 80) & (abs(v - 250) < 60)] == LETHAL) > 0.98
    assert len(obstacles) >= np.sum(costs[seen] == LETHAL) > 0
