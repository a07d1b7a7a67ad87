"""A dispatcher in this process, where a failure can be injected and the order of messages seen."""

from contextlib import closing
from threading import Event

import numpy as np
import pytest
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image
from skimage.data import chelsea

from vfss_ros.decoding import image_to_array
from vfss_ros.ros import qos
from vfss_ros.ros.dispatcher import Dispatcher
from vfss_ros.ros.resources import NodeResources
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.ros.testing.listener import Listener
from vfss_ros.ros.testing.player import Player, camera_frames
from vfss_ros.ros.testing.process import spin_for, spin_until
from vfss_ros.tagging.lexicon import LexiconTagger


@pytest.fixture
def resources(client, _shared_engine):
    with closing(NodeResources(client, NodeSettings())) as resources:
        yield resources


@pytest.fixture
def listener(client):
    with closing(Listener(client, ["mask"], source="/test")) as listener:
        yield listener


@pytest.fixture
def dispatcher(client, resources, frame):
    with (
        closing(Dispatcher(client, resources)) as dispatcher,
        closing(Player(client, "image", [frame], rate=10)),
    ):
        yield dispatcher


@pytest.mark.usefixtures("dispatcher")
def test_an_id_is_named_before_a_mask_uses_it(client, listener, monkeypatch):
    sent, publish = [], Publisher.publish

    def record(publisher, message):
        sent.append((publisher.topic_name, message))
        publish(publisher, message)

    monkeypatch.setattr(Publisher, "publish", record)
    spin_until(client, lambda: len(listener.ages) > 5, "masks")

    classes = labels = 0
    for topic, message in sent.copy():
        if topic == "/test/classes":
            classes = len(message.classes)
        elif topic == "/test/label_info":
            labels = len(message.class_map)
        elif topic == "/test/mask":
            assert 0 < np.max(image_to_array(message)) <= min(classes, labels)


def test_a_failing_segmenter_is_an_error_and_recovers(client, resources, dispatcher, listener):
    def run_out_of_memory(*_):
        raise MemoryError("the device is full")

    resources.stream.submit = run_out_of_memory
    spin_until(client, lambda: any(dispatcher.check().errors), "an error")
    assert "segmentation failed: MemoryError: the device is full" in dispatcher.check().errors
    assert not listener.ages

    del resources.stream.submit
    spin_until(client, lambda: listener.ages, "a mask")
    assert dispatcher.check().values["bad_frames"] == 0


def test_a_failing_tagger_is_a_warning_and_masks_keep_the_old_names(
    client, resources, dispatcher, listener, monkeypatch
):
    def run_out_of_memory(*_):
        raise MemoryError("the device is full")

    spin_until(client, lambda: listener.ages, "a mask")
    monkeypatch.setattr(LexiconTagger, "tag", run_out_of_memory)
    resources.apply(resources.settings)  # It ends the tagger's rest.
    warning = "tagging failed, so the old names stay: MemoryError: the device is full"
    spin_until(client, lambda: warning in dispatcher.check().warnings, "a warning")
    listener.latest.clear()
    spin_until(client, lambda: listener.latest, "another mask")
    assert image_to_array(listener.latest["mask"]).any()


def test_a_model_that_is_slower_than_the_camera_skips_to_the_newest_frame(
    client, resources, dispatcher, listener
):
    stamps, release = [], Event()

    def stall(frames, _):
        stamps.extend(stamp for _, stamp in frames.values())
        release.wait(60)

    resources.stream.submit = stall
    spin_until(client, lambda: stamps, "the model to stall")
    before = dispatcher.check().values["frames"]
    spin_until(client, lambda: dispatcher.check().values["frames"] > before + 10, "ten more frames")
    release.set()
    spin_until(client, lambda: len(stamps) > 1, "the next frame")
    assert stamps[1] - stamps[0] > 0.9
    assert not listener.ages


def test_each_frame_of_a_slow_camera_gets_one_mask_with_its_own_names(
    client, resources, listener, garage
):
    camera = client.create_publisher(Image, "image", qos.RELIABLE)
    with closing(Dispatcher(client, resources)):
        spin_until(client, camera.get_subscription_count, "the camera to be read")
        spin_for(client, 0.5)
        scenes = {"cat": chelsea(), "motorcycle": garage}
        for count, (name, image) in enumerate(scenes.items(), 1):
            camera.publish(*camera_frames([image]))
            spin_until(client, lambda count=count: len(listener.ages) == count, "its mask")
            mask = image_to_array(listener.latest["mask"])
            ids = [known.id for known in resources.stream.vocabulary.classes if known.name == name]
            assert np.isin(mask, ids).mean() > 0.2
            spin_for(client, 0.5 + 2 * resources.stream.status.stage_seconds["keyframe"])
            assert len(listener.ages) == count
    client.destroy_publisher(camera)
