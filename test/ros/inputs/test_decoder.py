"""Video from a camera, over DDS."""

import sys
from contextlib import closing
from types import SimpleNamespace

import av
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from vfss_ros.ros.inputs.decoder import BackgroundDecoder, header_of
from vfss_ros.ros.inputs.images import ImageSubscription
from vfss_ros.ros.testing.process import spin_until


def packets(encoder):
    """Thirty frames, as bright as they are late, with a key frame every ten."""
    codec = av.CodecContext.create(encoder, "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = 64, 48, "yuv420p", 1
    codec.options = {"tune": "zerolatency", "g": "10", "x265-params": "log-level=none"}
    for index in range(30):
        frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 8 * index, np.uint8))
        frame.pts = index
        yield Time(sec=index), bytes(*codec.encode(frame))


def stamps_and_brightness(pictures):
    return [(header_of(p.message).stamp.sec, round(p.to_rgb().mean() / 8)) for p in pictures]


@pytest.mark.parametrize(("encoder", "label"), [("libx264", "h264"), ("libx265", "h265")])
def test_a_burst_of_packets_is_decoded_from_its_first_key_frame(client, encoder, label):
    seen, faults = [], []
    publisher = client.create_publisher(CompressedImage, f"{label}/compressed", 50)
    with (
        closing(BackgroundDecoder(seen.append, faults.append)) as pictures,
        closing(ImageSubscription(client, label, pictures.add)) as camera,
    ):
        spin_until(client, lambda: camera.update(wanted=True), "the camera")
        spin_until(client, publisher.get_subscription_count, "the subscription")
        for stamp, data in [*packets(encoder)][4:]:
            publisher.publish(CompressedImage(header=Header(stamp=stamp), format=label, data=data))
        spin_until(client, lambda: len(seen) == 20, "every frame")
    client.destroy_publisher(publisher)
    assert (stamps_and_brightness(seen), faults) == ([(n, n) for n in range(10, 30)], [])


def test_foxgloves_video_gets_a_header(client):
    seen = []
    with closing(BackgroundDecoder(seen.append, pytest.fail)) as pictures:
        for stamp, data in packets("libx264"):
            pictures.add(SimpleNamespace(timestamp=stamp, frame_id="a", data=data, format="h264"))
        spin_until(client, lambda: len(seen) == 30, "every frame")
    assert header_of(seen[-1].message) == Header(stamp=Time(sec=29), frame_id="a")


def test_a_video_type_is_followed_once_it_is_installed(client, monkeypatch):
    module = SimpleNamespace(FFMPEGPacket=object)
    monkeypatch.setitem(sys.modules, "ffmpeg_image_transport_msgs.msg", module)
    camera = ImageSubscription(client, "image", print)
    assert camera._types["ffmpeg_image_transport_msgs/msg/FFMPEGPacket"] is object
    assert camera._topics == ["/image", "/image/compressed", "/image/ffmpeg", "/image/foxglove"]
