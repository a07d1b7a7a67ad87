from contextlib import closing

import numpy as np
import pytest
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from vfss_ros.result import Segmentation
from vfss_ros.ros.conversions.clouds import cloud_to_array
from vfss_ros.ros.outputs import regions as region_outputs
from vfss_ros.ros.testing.listener import Listener
from vfss_ros.ros.testing.process import spin_until
from vfss_ros.spatial.lens import Lens
from vfss_ros.vocabulary.registry import Tag, Vocabulary

VOCABULARY = Vocabulary().observe(map(Tag, ("tea pot", "wall", "cat")), 0, forget_after=1)
MASK = np.zeros((40, 60), np.uint16)
MASK[10:30, 20:40] = MASK[:4, :4] = 1
MASK[:, 50:] = 2
RESULT = Segmentation(MASK, (100 * MASK).astype(np.uint8), VOCABULARY)
IMAGE = np.full((40, 60, 3), (250, 100, 0), np.uint8)
DEPTH = np.where(MASK == 2, np.nan, 2).astype(np.float32)
LENS = Lens((60, 40), (50, 50), (29.5, 19.5))
HEADER = Header(frame_id="lens")


@pytest.fixture
def publish(client):
    """Publishes a frame with `depth`, and returns what is heard on `topics`."""

    def run(depth, *topics):
        listener = Listener(client, topics, source="~/front")
        with closing(listener), closing(region_outputs.RegionOutputs(client, "front/")) as outputs:
            spin_until(client, lambda: all(map(outputs.wanted, topics)), "the subscribers")
            points = None if depth is None else LENS.back_project(depth)
            outputs.publish(IMAGE, RESULT, points, HEADER)
            spin_until(client, lambda: len(listener.latest) == len(topics), "the outputs")
        assert all(getattr(each, "header", HEADER) == HEADER for each in listener.latest.values())
        return [listener.latest[topic] for topic in topics]

    return run


@pytest.mark.parametrize("step", [1, 2])
def test_the_cloud_has_a_labelled_point_for_each_pixel_of_depth(publish, step):
    depth, mask = DEPTH[::step, ::step], MASK[::step, ::step]
    cloud = cloud_to_array(*publish(depth, "cloud"))
    assert cloud.dtype.names == ("x", "y", "z", "rgb", "label", "confidence")
    np.testing.assert_array_equal(np.dstack([cloud[a] for a in "xyz"]), LENS.back_project(depth))
    assert np.array_equal(cloud["label"], mask)
    assert np.array_equal(cloud["confidence"], 100 * mask)

    packed = cloud["rgb"].view("<u4")
    assert np.all(packed[mask == 0] == 0xFA6400)
    tinted = 0.6 * IMAGE[0, 0] + 0.4 * np.array(VOCABULARY.classes[0].colour)
    np.testing.assert_allclose(packed[0, 0] >> np.array([16, 8, 0]) & 255, tinted, atol=1)


def test_regions_say_whether_they_have_a_position(publish):
    pot, wall, _ = sorted(publish(DEPTH, "regions")[0].regions, key=lambda r: (-r.area, r.id))
    assert (pot.id, pot.name, pot.area, pot.has_position) == (1, "tea pot", 400, True)
    assert (pot.box.x_offset, pot.box.y_offset, pot.box.width, pot.box.height) == (20, 10, 20, 20)
    assert pot.confidence == pytest.approx(100 / 255)
    assert (pot.centre.x, pot.centre.y, pot.centre.z) == pytest.approx((0, 0, 2), abs=0.03)
    assert (pot.extent.x, pot.extent.y, pot.extent.z) == pytest.approx((0.8, 0.8, 0), abs=0.06)
    assert (wall.name, wall.has_position, wall.centre.z) == ("wall", False, 0)


def test_regions_need_no_depth(publish):
    regions = publish(None, "regions")[0].regions
    assert [region.has_position for region in regions] == [False] * 3


def test_names_replace_the_old_ones_and_leave_out_fragments(publish):
    clear, name = publish(DEPTH, "markers")[0].markers
    assert clear.action == Marker.DELETEALL
    assert (clear.ns, clear.id) != (name.ns, name.id)  # rviz reports duplicates as an error.
    assert (name.type, name.text, name.header) == (Marker.TEXT_VIEW_FACING, "tea pot", HEADER)
    assert 1.8 < name.pose.position.z < 2
    assert min(name.scale.x, name.scale.z, name.color.a, name.lifetime.sec) > 0


@pytest.mark.parametrize(
    ("topic", "unneeded"), [("cloud", "find_regions"), ("regions", "points_to_cloud")]
)
def test_nothing_is_made_without_a_subscriber(publish, monkeypatch, topic, unneeded):
    monkeypatch.setattr(
        region_outputs, unneeded, lambda *_, **__: pytest.fail(f"{unneeded} was called")
    )
    assert publish(DEPTH, topic)
