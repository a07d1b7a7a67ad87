"""Several cameras in one real node."""

from copy import deepcopy

import numpy as np
import pytest
from sensor_msgs.msg import Image
from skimage.data import chelsea
from std_msgs.msg import Header
from vfss_ros.srv import Locate

from vfss_ros.decoding import image_to_array
from vfss_ros.errors import VfssError
from vfss_ros.ros import qos
from vfss_ros.ros.conversions.images import array_to_image
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.ros.testing.player import Player


def test_cameras_share_their_names_and_none_holds_up_another(remote_node, frame):
    cat, broken = array_to_image(chelsea(), "rgb8", Header(frame_id="tail")), deepcopy(frame)
    broken.data.pop()
    with remote_node("cameras:=[front, rear]") as vfss:
        robot = vfss.name.removesuffix("/vfss")
        front, rear = (vfss.listen("mask", camera=name) for name in ("front", "rear"))
        names = vfss.listen("classes")
        flood = Player(vfss.client, f"{robot}/front/image", [frame, broken], rate=200)
        vfss.cleanups.callback(flood.close)
        slow = vfss.play(cat, topic=f"{robot}/rear/image")

        def largest(listener):
            if len(listener.ages) < 5 or not names.latest:
                return None
            ids = (
                np.bincount(image_to_array(listener.latest["mask"]).ravel())[1:].argsort()[-2:] + 1
            )
            return {found.name for found in names.latest["classes"].classes if found.id in ids}

        vfss.wait(lambda: "cat" in (largest(rear) or ()), "the cat behind")
        vfss.wait(lambda: "motorcycle" in (largest(front) or ()), "the motorcycle ahead")
        assert [each.latest["mask"].header.frame_id for each in (front, rear)] == ["lens", "tail"]
        values = vfss.wait_for_status("bad frame from front")
        assert values["rear/bad_frames"] == "0"

        slow.close()
        camera = vfss.client.create_publisher(Image, f"{robot}/rear/image", qos.RELIABLE)
        vfss.cleanups.callback(vfss.client.destroy_publisher, camera)
        vfss.wait(camera.get_subscription_count, "the rear camera to be read")
        vfss.wait_for_status("")  # The node has seen that it is the same kind of camera.
        before = len(front.ages)
        for cat.header.stamp.sec in range(1, 21):  # Each is sent once, and none may be left out.
            camera.publish(cat)
            vfss.wait(lambda: rear.latest["mask"].header == cat.header, "a mask for this frame")
        assert len(front.ages) - before >= 3  # Half of its frames are broken.

        assert vfss.call(Locate, "locate", phrase="cat", camera="rear").found
        assert not vfss.call(Locate, "locate", phrase="cat", camera="front").found
        assert "['front', 'rear']" in vfss.call(Locate, "locate", phrase="cat").message


@pytest.mark.parametrize("cameras", [["a", "a"], ["/camera/image"], ["1st"], ["a__b"]])
def test_a_camera_s_name_must_fit_in_a_topic(cameras):
    with pytest.raises(VfssError, match=r"^cameras: .*a word such as"):
        NodeSettings(cameras=cameras)
