"""One node, with the real models, over DDS. Its simulated clock hardly ever ticks."""

import os
import select
import signal
import subprocess
import sys
from copy import deepcopy
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from vfss_ros.srv import Locate

from vfss_ros.decoding import image_to_array, message_to_rgb
from vfss_ros.ros import qos
from vfss_ros.ros.conversions.images import array_to_image, rgb_to_jpeg
from vfss_ros.ros.outputs.camera import TOPICS
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.ros.testing.process import spin_for


@pytest.fixture(scope="module")
def shared_node(remote_node):
    with remote_node("use_sim_time:=true", "tag_rate:=1", "tag_rat:=2") as remote:
        yield remote


def names(listener):
    return {found.id: found.name for found in listener.latest["classes"].classes}


def test_a_silent_topic_is_reported_with_the_topics_that_exist(vfss, frame):
    vfss.play(frame, topic="/elsewhere/image")
    vfss.wait_for_status("Image topics: /elsewhere/image.")
    assert vfss.status.level == DiagnosticStatus.WARN
    assert f"no frames on {vfss.camera}. Its publishers: none" in vfss.log.read_text()


def test_every_output_describes_the_frame(vfss, frame):
    listener = vfss.listen(*TOPICS)
    vfss.play(frame)
    vfss.wait(lambda: len(listener.latest) == len(TOPICS), "every output")
    outputs = dict(listener.latest)

    assert {message.header.frame_id for message in outputs.values()} == {"lens"}
    for topic, encoding in (("mask", "mono16"), ("confidence", "mono8"), ("overlay", "rgb8")):
        image = outputs[topic]
        assert (image.encoding, image.width, image.height) == (encoding, 370, 250)
    assert message_to_rgb(outputs["overlay/compressed"]).shape == (250, 370, 3)
    assert outputs["overlay"].data != frame.data

    used = set(np.unique(image_to_array(outputs["mask"]))) - {0}
    vfss.wait(lambda: used <= names(listener).keys(), "a name for every id")
    assert len(used) > 1
    assert {"motorcycle", "motorbike"} & {names(listener)[each] for each in used}
    labels = {label.class_id: label.class_name for label in outputs["label_info"].class_map}
    assert labels
    vfss.wait(lambda: labels.items() <= names(listener).items(), "the same ids in both lists")


def test_only_a_subscriber_makes_it_read_the_camera(vfss, frame):
    vfss.play(frame)
    vfss.wait_for_status("idle: no subscriber")
    vfss.wait(lambda: not vfss.client.count_subscribers(vfss.camera), "the node to unsubscribe")

    listener = vfss.listen("label_info")
    start = vfss.client.get_clock().now().to_msg().sec
    vfss.wait(lambda: listener.latest, "names")
    vfss.wait(lambda: listener.latest["label_info"].header.stamp.sec > start, "fresh names")
    assert vfss.client.count_subscribers(vfss.camera) == 1


def test_the_manuals_subscriber_prints_the_name_at_the_centre(vfss, frame, tmp_path):
    example = Path(__file__).parents[2] / "examples/print_names.py"
    assert example.read_text() in (example.parents[1] / "docs/tutorial.md").read_text()
    command = [sys.executable, example, "--ros-args", "-r", f"__ns:={vfss.name[:-5]}"]
    with (printed := tmp_path / "printed").open("w") as file:
        subscriber = vfss.cleanups.enter_context(subprocess.Popen(command, stdout=file))
    vfss.cleanups.callback(subscriber.kill)
    vfss.play(frame)
    vfss.wait(lambda: "motorcycle\n" in printed.read_text(), "its name")


def test_it_follows_a_camera_that_restarts_differently(vfss, frame, garage):
    listener = vfss.listen("mask")
    jpeg = rgb_to_jpeg(garage[:200], frame.header, quality=90)
    jpeg.format = ""
    large = array_to_image(cv2.resize(garage, (1920, 1080)), "rgb8", frame.header)
    for message, height, options in (
        (frame, 250, {"profile": qos.BEST_EFFORT}),
        (large, 1080, {"profile": qos.RELIABLE}),
        (jpeg, 200, {"topic": f"{vfss.camera}/compressed"}),
        (jpeg, 200, {"profile": qos.BEST_EFFORT}),
    ):
        player = vfss.play(message, **options)
        assert vfss.next_mask(listener).height == height
        player.close()
        vfss.wait(lambda: not vfss.client.count_subscribers(vfss.camera), "the camera to be missed")


def test_bad_frames_are_counted_and_the_next_frame_works(vfss, frame):
    listener = vfss.listen("mask")
    short = deepcopy(frame)
    short.data.pop()
    vfss.play(short, frame, short, short, frame)
    values = vfss.wait_for_status("needs 277500 bytes, but has 277499")
    assert vfss.next_mask(listener).width == 370
    assert int(values["bad_frames"]) > 0
    assert "bad frame: a 370x250 rgb8 image" in vfss.log.read_text()
    assert vfss.status.level == DiagnosticStatus.WARN


def test_masks_keep_their_stamps_and_ids_when_a_bag_loops(vfss, frame):
    listener = vfss.listen("mask", "classes")
    camera = vfss.client.create_publisher(Image, vfss.camera, qos.RELIABLE)
    vfss.cleanups.callback(vfss.client.destroy_publisher, camera)
    timer = vfss.client.create_timer(0.1, lambda: camera.publish(frame))
    vfss.cleanups.callback(vfss.client.destroy_timer, timer)

    def is_answered():
        return "mask" in listener.latest and listener.latest["mask"].header == frame.header

    seen = []
    for second in (1000, 10, 0):
        frame.header.stamp = Time(sec=second, nanosec=second)
        vfss.wait(lambda: is_answered() and "classes" in listener.latest, f"second {second}")
        seen.append(names(listener).items())
    assert seen[0] <= seen[1] <= seen[2]


def test_a_threshold_changes_while_it_runs(vfss, frame):
    listener = vfss.listen("mask")
    vfss.play(frame)
    vfss.cleanups.callback(vfss.set, min_confidence=NodeSettings().min_confidence)
    unlabelled = []
    for threshold in (0, 1):
        assert vfss.set(min_confidence=threshold).successful
        unlabelled.append(np.mean(image_to_array(vfss.next_mask(listener)) == 0))
    assert unlabelled[0] < unlabelled[1]


def test_max_rate_holds_masks_back_until_it_is_lifted(vfss, frame):
    listener = vfss.listen("mask")
    vfss.play(frame)
    vfss.next_mask(listener)
    assert vfss.set(max_rate=0.001).successful
    before = len(listener.ages)
    spin_for(vfss.client, 1.5)
    assert len(listener.ages) - before <= 3  # those that were on their way
    assert vfss.set(max_rate=0).successful
    assert vfss.next_mask(listener)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tag_rate", -1.0),
        ("tag_rate", "fast"),
        ("min_confidence", float("nan")),
        ("jpeg_quality", 101),
        ("profile", "best"),
        ("profile", "accurate"),
    ],
)
def test_a_wrong_value_is_refused_by_name(vfss, name, value):
    result = vfss.set(**{name: value})
    assert not result.successful
    assert name in result.reason


def test_parameters_describe_themselves(vfss):
    fields = NodeSettings.schemas()
    answer = vfss.call(DescribeParameters, "describe_parameters", names=list(fields))
    found = {descriptor.name: descriptor for descriptor in answer.descriptors}
    assert all(found[name].description == fields[name]["description"] for name in fields)
    assert found["min_confidence"].floating_point_range[0].to_value == 1.0
    assert found["jpeg_quality"].integer_range[0].to_value == 100
    assert "ignoring unknown parameters: tag_rat\n" in vfss.log.read_text()


def test_deactivating_stops_masks_and_keeps_ids(vfss, frame):
    listener = vfss.listen("mask", "classes")
    vfss.play(frame)
    vfss.next_mask(listener)
    assert vfss.transit("deactivate")
    vfss.wait_for_status("inactive")
    spin_for(vfss.client, 0.5)
    before, masks = names(listener), len(listener.ages)
    spin_for(vfss.client, 0.5)
    assert len(listener.ages) == masks

    assert vfss.transit("activate")
    vfss.next_mask(listener)
    assert before.items() <= names(listener).items()


def test_it_survives_a_request_for_an_invalid_transition(vfss):
    caller = vfss.client.create_client(ChangeState, f"{vfss.name}/change_state")
    vfss.wait(caller.service_is_ready, "the service")
    configure = Transition(id=Transition.TRANSITION_CONFIGURE)
    caller.call_async(ChangeState.Request(transition=configure))
    spin_for(vfss.client, 0.5)
    assert vfss.state() == "active"


UNTUNED_CAMERA = """
import sys, numpy, rclpy, std_msgs.msg
from vfss_ros.ros import qos
from vfss_ros.ros.conversions import images
from vfss_ros.ros.testing.player import Player
from vfss_ros.ros.testing.process import spin_for
rclpy.init()
node = rclpy.create_node("untuned")
pixels = numpy.zeros((1080, 1920, 3), numpy.uint8)
frame = images.array_to_image(pixels, "rgb8", std_msgs.msg.Header())
Player(node, sys.argv[1], [frame], rate=10, profile=qos.BEST_EFFORT)
spin_for(node, 100)
"""


def test_large_best_effort_frames_arrive_or_the_fix_is_named(vfss):
    listener = vfss.listen("mask")
    environment = {key: value for key, value in os.environ.items() if key != qos.PROFILE_VARIABLE}
    camera = subprocess.Popen([sys.executable, "-c", UNTUNED_CAMERA, vfss.camera], env=environment)
    vfss.cleanups.callback(camera.wait)
    vfss.cleanups.callback(camera.terminate)
    fix = f"{qos.PROFILE_VARIABLE}={qos.large_image_profile()}"
    vfss.wait(lambda: len(listener.ages) > 100 or fix in vfss.status.message, "masks or the fix")
    assert qos.large_image_profile().is_file()


VIEWER = """
import sys
from vfss_ros.ros.testing.listener import ALL_TOPICS, Listener
from vfss_ros.ros.testing.process import client_node, spin_for, spin_until
with client_node("viewer") as node:
    listener = Listener(node, ALL_TOPICS, source=sys.argv[1])
    spin_until(node, lambda: {"overlay", "planner/mask"} <= listener.latest.keys(), "pictures")
    print(flush=True)
    spin_for(node, 200)
"""


def test_a_viewer_that_stalls_holds_up_no_mask(vfss, frame, garage):
    listener = vfss.listen("mask")
    vfss.play(array_to_image(cv2.resize(garage, (1280, 720)), "rgb8", frame.header))
    viewer = subprocess.Popen([sys.executable, "-c", VIEWER, vfss.name], stdout=subprocess.PIPE)
    vfss.cleanups.enter_context(viewer)
    vfss.cleanups.callback(viewer.kill)
    vfss.wait(lambda: select.select([viewer.stdout], [], [], 0)[0], "the viewer")
    viewer.send_signal(signal.SIGSTOP)
    masks = len(listener.ages)
    vfss.wait(lambda: len(listener.ages) > masks + 40, "more masks than any queue holds")
    assert vfss.wait_for_status("")["failures"] == "0"


def test_services_and_diagnostics_answer_under_a_racing_clock(vfss, frame):
    listener, ticks = vfss.listen("mask"), count(1)
    clock = vfss.client.create_publisher(Clock, "/clock", qos.RELIABLE)
    timer = vfss.client.create_timer(
        0.001, lambda: clock.publish(Clock(clock=Time(sec=next(ticks))))
    )
    vfss.cleanups.callback(vfss.client.destroy_publisher, clock)
    vfss.cleanups.callback(vfss.client.destroy_timer, timer)
    vfss.play(frame)
    vfss.next_mask(listener)
    assert vfss.call(Locate, "locate", phrase="motorcycle").found
    assert vfss.wait_for_status("")["profile"] == "realtime"


@pytest.mark.parametrize(("level", "trouble"), [(0, "black"), (255, "blinded"), (None, "frozen")])
def test_a_camera_in_trouble_shows_in_diagnostics(vfss, frame, garage, level, trouble):
    listener = vfss.listen("mask")
    pixels = garage if level is None else np.full_like(garage, level)
    assert vfss.set(use_sim_time=False).successful
    vfss.cleanups.callback(vfss.set, use_sim_time=True)
    vfss.play(array_to_image(pixels, "rgb8", frame.header))
    vfss.wait_for_status(f"the camera is {trouble}")
    assert vfss.status.level == DiagnosticStatus.WARN
    assert image_to_array(vfss.next_mask(listener)).any() == (trouble == "frozen")
