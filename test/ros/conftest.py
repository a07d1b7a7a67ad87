"""These tests talk DDS. Run them with `make test`, which keeps that off the network."""

from contextlib import ExitStack, closing, contextmanager

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from skimage.data import stereo_motorcycle
from std_msgs.msg import Header

from vfss_ros.ros.conversions.images import array_to_image
from vfss_ros.ros.testing.listener import Listener
from vfss_ros.ros.testing.player import Player
from vfss_ros.ros.testing.process import client_node, node_process, spin_until


class Remote:
    """A node in another process, and what a user can do to it."""

    def __init__(self, client, process, namespace, log):
        self.client, self.process, self.log = client, process, log
        self.name, self.camera = f"/{namespace}/vfss", f"/{namespace}/camera/image_raw"
        self.cleanups = ExitStack()
        self.status = None
        client.create_subscription(DiagnosticArray, "/diagnostics", self._keep_status, 10)

    def _keep_status(self, message):
        if message.status[0].name == f"{self.name[1:]}: segmentation":
            self.status = message.status[0]

    def wait(self, condition, what):
        spin_until(self.client, lambda: condition() or self.process.poll() is not None, what, 90)
        assert condition(), self.log.read_text()

    def wait_for_status(self, text):
        self.status = None
        self.wait(lambda: self.status and text in self.status.message, f"a status with {text!r}")
        return {entry.key: entry.value for entry in self.status.values}

    def listen(self, *topics, camera=""):
        listener = Listener(self.client, topics, source=f"{self.name}/{camera}".rstrip("/"))
        return self.cleanups.enter_context(closing(listener))

    def play(self, *frames, topic=None, **options):
        player = Player(self.client, topic or self.camera, list(frames), rate=10, **options)
        return self.cleanups.enter_context(closing(player))

    def loaded(self):
        self.wait(lambda: self.status and "loading" not in self.status.message, "the models")
        return self

    def next_mask(self, listener):
        """The mask of a frame that is sent from now on. DDS may deliver the names after it."""
        start = self.client.get_clock().now().seconds_nanoseconds()

        def is_fresh():
            mask = listener.latest.get("mask")
            return mask and (mask.header.stamp.sec, mask.header.stamp.nanosec) > start

        self.wait(is_fresh, "a mask")
        if any(each.topic_name.endswith("/classes") for each in listener._subscriptions):
            self.wait(lambda: "classes" in listener.latest, "its names")
        return listener.latest["mask"]

    def call(self, kind, service, **fields):
        caller = self.client.create_client(kind, f"{self.name}/{service}")
        self.wait(caller.service_is_ready, service)
        answer = caller.call_async(kind.Request(**fields))
        self.wait(answer.done, f"an answer from {service}")
        self.client.destroy_client(caller)
        return answer.result()

    def set(self, **values):
        changes = [Parameter(name, value=values[name]).to_parameter_msg() for name in values]
        service = "set_parameters_atomically"
        return self.call(SetParametersAtomically, service, parameters=changes).result

    def transit(self, label):
        return self.call(ChangeState, "change_state", transition=Transition(label=label)).success

    def state(self):
        return self.call(GetState, "get_state").current_state.label


@pytest.fixture(scope="session")
def client():
    with client_node("test") as node:
        yield node


@pytest.fixture(scope="session")
def remote_node(client, tmp_path_factory):
    """Starts a node in a namespace of its own, with `name:=value` parameters."""

    @contextmanager
    def start(*parameters):
        folder = tmp_path_factory.mktemp("robot")
        arguments = ["-r", f"__ns:=/{folder.name}", "-r", "image:=camera/image_raw"]
        arguments += [word for parameter in parameters for word in ("-p", parameter)]
        log = folder / "log"
        with log.open("w") as file, node_process(*arguments, log=file) as process:
            remote = Remote(client, process, folder.name, log)
            with remote.cleanups:
                yield remote

    return start


@pytest.fixture
def vfss(shared_node):
    """The module's `shared_node`, rid afterwards of the cameras and listeners of one test."""
    with shared_node.cleanups:
        yield shared_node.loaded()


@pytest.fixture(scope="session")
def garage():
    return cv2.resize(stereo_motorcycle()[0], (370, 250), interpolation=cv2.INTER_AREA)


@pytest.fixture
def frame(garage):
    return array_to_image(garage, "rgb8", Header(frame_id="lens"))
