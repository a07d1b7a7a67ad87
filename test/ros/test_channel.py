"""A channel in this process, where a failure can be injected and the order of messages seen."""

from contextlib import closing

import numpy as np
import pytest
from rclpy.publisher import Publisher

from vfss_ros.pipeline import Pipeline
from vfss_ros.ros.channel import Channel
from vfss_ros.ros.images import image_to_array
from vfss_ros.ros.outputs import Outputs
from vfss_ros.ros.rig import Listener, Player, spin_until
from vfss_ros.ros.settings import NodeSettings


@pytest.fixture
def stream():
    with closing(Pipeline(NodeSettings()).stream(live=True)) as stream:
        yield stream


@pytest.fixture
def listener(client):
    with closing(Listener(client, ["mask"], source="/test")) as listener:
        yield listener


@pytest.fixture
def channel(client, stream, frame):
    with (
        closing(Outputs(client)) as outputs,
        closing(Channel(client, stream, outputs, NodeSettings())) as channel,
        closing(Player(client, "image", [frame], rate=10)),
    ):
        yield channel


@pytest.mark.usefixtures("channel")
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


def test_a_failing_segmenter_is_an_error_and_recovers(client, stream, channel, listener):
    def run_out_of_memory(*_):
        raise MemoryError("the device is full")

    stream.process = run_out_of_memory
    spin_until(client, lambda: any(channel.check().errors), "an error")
    assert channel.check().errors == ("segmentation failed: MemoryError: the device is full",)
    assert not listener.ages

    del stream.process
    spin_until(client, lambda: listener.ages, "a mask")
    assert channel.check().values["bad_frames"] == 0
