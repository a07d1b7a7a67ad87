"""A depth camera over DDS, in this process."""

import re
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import TimeoutError as FutureTimeout
from itertools import count

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, RegionOfInterest
from std_msgs.msg import Header

from vfss_ros.ros import qos
from vfss_ros.ros.conversions.camera_info import info_to_lens, lens_to_info
from vfss_ros.ros.conversions.classes import seconds_to_stamp
from vfss_ros.ros.conversions.images import array_to_image
from vfss_ros.ros.inputs import depth, geometry, images
from vfss_ros.ros.inputs.frame import Frame
from vfss_ros.ros.inputs.transforms import TransformListener
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.ros.testing.process import spin_until
from vfss_ros.spatial.lens import Lens

LENS = Lens((8, 6), (10.0, 11.0), (3.5, 2.5), "plumb_bob", (0.1, 0.0, 0.0, 0.0, 0.0))
OTHER_PROJECTION = np.array([9.0, 0, 4, 0, 0, 8, 3, 0, 0, 0, 1, 0])
NUMBERS = count()


def header(seconds=5.0, frame="lens"):
    return Header(stamp=seconds_to_stamp(seconds), frame_id=frame)


def wall(metres=2.0, *, at=5.0, frame="lens", shape=(6, 8)):
    return array_to_image(np.full(shape, metres, np.float32), "32FC1", header(at, frame))


def info(lens=LENS, *, at=5.0, frame="lens", **fields):
    message = lens_to_info(lens, header(at, frame))
    for name, value in fields.items():
        setattr(message, name, value)
    return message


class Bench:
    """A `CameraGeometry`, and publishers that wait until it has heard them."""

    def __init__(self, node):
        self.node, self.prefix, self.publishers = node, f"camera{next(NUMBERS)}/", {}
        self.settings, self.tf = NodeSettings(), TransformListener(node)
        self.camera = geometry.CameraGeometry(
            node, self.prefix, self.tf, None, lambda: self.settings
        )

    def send(self, topic, *messages, profile=qos.RELIABLE):
        if topic not in self.publishers:
            kind = type(messages[0])
            self.publishers[topic] = self.node.create_publisher(kind, self.prefix + topic, profile)
        publisher = self.publishers[topic]
        is_info = topic == "camera_info"
        kept = self.camera._calibration._infos if is_info else self.camera.depth._depths
        self.follow_until(publisher.get_subscription_count)
        for message in messages:
            publisher.publish(message)
            spin_until(self.node, lambda sent=message: kept and kept[-1] == sent, topic)

    def follow_until(self, condition):
        spin_until(self.node, lambda: self.camera.update(wanted=True) or condition(), "the graph")

    def points(self, at=5.0, shape=(6, 8)):
        frame = Frame(np.zeros((*shape, 3), np.uint8), header(at), at, 0.0)
        return self.camera.place(frame, None, project=False).points

    def distance(self, at=5.0):
        points = self.points(at)
        return None if points is None else points[0, 0, 2]

    def close(self):
        self.camera.close()
        self.tf.close()
        for publisher in self.publishers.values():
            self.node.destroy_publisher(publisher)


@pytest.fixture
def bench(client, monkeypatch):
    monkeypatch.setattr(depth, "WAIT", 0.01)
    monkeypatch.setattr(geometry, "GRACE", -1)
    monkeypatch.setattr(images, "SILENCE", np.inf)
    bench = Bench(client)
    yield bench
    bench.close()


@pytest.mark.parametrize("profile", [qos.RELIABLE, qos.BEST_EFFORT])
@pytest.mark.parametrize("shape", [(6, 8), (3, 4)])
def test_points_have_the_size_of_the_depth(bench, profile, shape):
    bench.send("camera_info", info(), profile=profile)
    bench.send("depth", wall(shape=shape), profile=profile)
    points = bench.points(shape=(12, 16))
    assert np.array_equal(points, LENS.back_project(np.full(shape, 2, np.float32)))
    assert bench.camera.problem() == ""


def test_compressed_depth_and_a_calibration_latched_earlier_are_found(bench):
    latched = bench.node.create_publisher(type(info()), f"{bench.prefix}camera_info", qos.LATCHED)
    bench.publishers["camera_info"] = latched
    latched.publish(info(at=0))
    png = cv2.imencode(".png", np.full((6, 8), 1500, np.uint16))[1].tobytes()
    message = CompressedImage(header=header(), format="16UC1; compressedDepth png")
    message.data.frombytes(bytes(12) + png)
    bench.send("depth/compressedDepth", message)
    bench.follow_until(bench.distance)
    assert bench.distance() == pytest.approx(1.5)


def test_the_nearest_stamp_wins_also_after_a_jump_back(bench):
    bench.send("camera_info", info())
    bench.send("depth", *(wall(n, at=100 + n / 30) for n in (1, 2, 3)), wall(4, at=7))
    assert [bench.distance(at) for at in (100.03, 100.07, 100.14, 7, 100.2)] == [1, 2, 3, 4, None]
    assert "-0.100 s from the image's" in bench.camera.problem()
    bench.send("depth", wall(5, at=7))
    assert bench.distance(7) == 5
    assert bench.camera.problem() == ""


def test_a_zooming_camera_gets_the_calibration_of_its_frame(bench):
    zoomed = Lens((8, 6), (20.0, 20.0), (3.5, 2.5))
    bench.send("camera_info", info(zoomed, at=5), info(at=6))
    bench.send("depth", wall())
    assert bench.points()[0, 0].tolist() == pytest.approx([-0.35, -0.25, 2])


@pytest.mark.parametrize("ending", ["arrives", "closes"])
def test_late_depth_is_waited_for(bench, monkeypatch, ending):
    monkeypatch.setattr(depth, "WAIT", 100)
    bench.send("camera_info", info())
    bench.send("depth", wall(1, at=4.97))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(bench.distance)
        with pytest.raises(FutureTimeout):
            answer.result(0.05)
        bench.send("depth", wall(2)) if ending == "arrives" else bench.camera.close()
        assert answer.result(50) == (2 if ending == "arrives" else None)


def test_depth_that_is_absent_or_silent_is_not_waited_for(bench, monkeypatch):
    monkeypatch.setattr(bench.camera.depth._arrived, "wait", lambda *_: pytest.fail("it waited"))
    bench.camera.update(wanted=True)
    assert bench.distance() is None
    bench.send("depth", wall(at=1))
    monkeypatch.setattr(images, "SILENCE", 0)
    assert bench.distance() is None


def test_silence_is_a_problem_only_once_there_has_been_depth(bench, monkeypatch):
    monkeypatch.setattr(images, "SILENCE", 0)
    bench.camera.update(wanted=True)
    assert bench.camera.problem() == ""
    bench.send("depth", wall())
    assert f"no frames on /{bench.prefix}depth" in bench.camera.problem()
    bench.camera.update(wanted=False)
    assert bench.camera.problem() == ""


def test_the_history_is_bounded_in_bytes(bench, monkeypatch):
    monkeypatch.setattr(depth, "HISTORY_BYTES", 2 * len(wall().data))
    bench.send("camera_info", info())
    bench.send("depth", *(wall(n, at=n) for n in range(1, 7)))
    assert [bench.distance(at) for at in (3, 6)] == [None, 6]


@pytest.mark.parametrize(
    ("image", "calibration", "cause"),
    [
        (wall(), None, "nothing has come on .*camera_info"),
        (wall(), info(k=np.zeros(9)), "not calibrated"),
        (wall(), info(distortion_model="omni"), "'omni'"),
        (wall(frame="infrared"), info(), "depth is not registered.*'infrared'.*'lens'"),
        (wall(shape=(4, 8)), info(), "depth is not registered.*8x4.*8x6"),
        (wall(), info(frame="infrared"), "camera_info is not registered"),
        (wall(), info(width=12), "camera_info is not registered.*12x6"),
        (array_to_image(np.ones((6, 8), "u1"), "mono8", header()), info(), "but is 'mono8'"),
        (wall(2000), info(), "2000 m away.*32FC1 in metres"),
        (wall(200), info(), "200 m away"),
        (array_to_image(np.full((6, 8), 3, "u2"), "16UC1", header()), info(), "0.003 m away"),
        (wall(np.nan), info(), "no readings"),
        (wall(-2), info(), "no readings"),
        (wall(), info(Lens((8, 6), (0.7, 0.9), (0.5, 0.5))), "cannot be in pixels"),
        (wall(), info(Lens((8, 6), (-10, 10), (3.5, 2.5))), "cannot be in pixels"),
        (wall(), info(Lens((8, 6), (20, 20), (7.9, 5.9))), "at another size"),
        (wall(), info(Lens((8, 6), (5, 5), (2, 1.5))), "at another size"),
        (wall(), info(p=OTHER_PROJECTION), "set calibration to raw or rectified"),
    ],
)
def test_unusable_depth_gives_no_points_and_the_reason(bench, image, calibration, cause):
    if calibration:
        bench.send("camera_info", calibration)
    bench.send("depth", image)
    assert bench.distance() is None
    assert re.search(cause, bench.camera.problem())


def test_a_binned_window_sees_what_the_sensor_sees_there():
    window = RegionOfInterest(x_offset=4, y_offset=2, width=4, height=2)
    lens = info_to_lens(info(roi=window, binning_x=2, binning_y=2))
    whole = LENS.back_project(np.ones((3, 4), np.float32))
    np.testing.assert_allclose(lens.back_project(np.ones((1, 2), np.float32)), whole[1:2, 2:])


@pytest.mark.parametrize(
    ("kind", "lens"), [("raw", LENS), ("rectified", Lens((8, 6), (9, 8), (4, 3)))]
)
def test_the_setting_says_which_of_two_lenses_applies(bench, kind, lens):
    bench.settings = NodeSettings(calibration=kind)
    bench.send("camera_info", info(p=OTHER_PROJECTION))
    bench.send("depth", wall())
    assert np.array_equal(bench.points(), lens.back_project(np.full((6, 8), 2, np.float32)))
