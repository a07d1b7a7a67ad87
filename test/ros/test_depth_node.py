"""The real node, with a depth camera."""

import numpy as np
import pytest

from vfss_ros.decoding import image_to_array
from vfss_ros.ros.conversions.clouds import cloud_to_array
from vfss_ros.ros.testing.player import camera_frames, depth_frames, info_frames
from vfss_ros.spatial.lens import Lens

MILLIMETRES = np.tile(np.arange(2000, 2370, dtype=np.uint16), (250, 1))
MILLIMETRES[:10] = 0
LENS = Lens((370, 250), (300, 310), (180, 120))


@pytest.fixture(scope="module")
def shared_node(remote_node):
    with remote_node() as remote:
        yield remote


def play(vfss, garage, depth):
    space = vfss.name.removesuffix("vfss")
    beside = {f"{space}depth": [depth], f"{space}camera_info": info_frames([LENS])}
    vfss.play(*camera_frames([garage]), beside=beside)


def test_the_cloud_is_the_mask_on_a_pinhole_back_projection(vfss, garage):
    listener = vfss.listen("mask", "cloud", "regions", "markers")
    play(vfss, garage, *depth_frames([MILLIMETRES]))
    heard = listener.latest

    def is_one_frame():
        return len(heard) == 4 and heard["mask"].header == heard["cloud"].header

    vfss.wait(is_one_frame, "every output of one frame")
    cloud = cloud_to_array(heard["cloud"])
    z = np.where(MILLIMETRES, MILLIMETRES / 1000, np.nan)
    rows, columns = np.indices(z.shape)
    for axis, expected in {
        "x": (columns - 180) * z / 300,
        "y": (rows - 120) * z / 310,
        "z": z,
    }.items():
        np.testing.assert_allclose(cloud[axis], expected, atol=1e-5)
    assert np.array_equal(cloud["label"], image_to_array(heard["mask"]))

    largest = heard["regions"].regions[0]
    assert largest.has_position
    assert 2 < largest.centre.z < 2.37
    assert {"motorcycle", "motorbike"} & {marker.text for marker in heard["markers"].markers}


def test_unregistered_depth_is_reported_while_masks_and_regions_go_on(vfss, garage):
    listener = vfss.listen("mask", "cloud", "regions")
    (depth,) = depth_frames([MILLIMETRES])
    depth.header.frame_id = "infrared"
    play(vfss, garage, depth)
    vfss.wait_for_status("depth is not registered to the image")
    listener.latest.clear()
    vfss.wait(lambda: {"mask", "regions"} <= listener.latest.keys(), "a mask and regions")
    assert "cloud" not in listener.latest
    assert {region.has_position for region in listener.latest["regions"].regions} == {False}
