"""The node's process: how it starts, fails and ends."""

import os
import signal
import sys

import pytest
from bond.msg import Status
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from vfss_ros.srv import Locate

from vfss_ros.decoding import image_to_array
from vfss_ros.ros.conversions.images import array_to_image


@pytest.mark.parametrize(
    ("moment", "number"),
    [("loading", signal.SIGINT), ("idle", signal.SIGTERM), ("busy", signal.SIGINT)],
)
def test_a_signal_ends_it_quietly(remote_node, frame, moment, number):
    with remote_node() as vfss:
        vfss.wait(lambda: "loading" in vfss.log.read_text(), "loading to begin")
        if moment == "idle":
            vfss.wait_for_status("idle")
        if moment == "busy":
            vfss.play(frame)
            vfss.next_mask(vfss.listen("mask", "overlay"))
        vfss.process.send_signal(number)
        vfss.process.send_signal(number)  # as under `ros2 launch`
        assert vfss.process.wait(30) == 0
        assert "Traceback" not in vfss.log.read_text()


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("tag_rate:=100", "tag_rate"),
        ("lexicon:=/no/such.csv", "/no/such.csv"),
        ("obstacle_groups:=[walls]", "'walls' is none of unknown, traversable"),
        ("device:=cuda", "device is cuda, but"),
    ],
)
def test_a_wrong_parameter_stops_it_with_the_cause(remote_node, parameter, cause, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with remote_node(parameter) as vfss:
        assert vfss.process.wait(60) == 1
        assert cause in vfss.log.read_text()
        assert "Traceback" not in vfss.log.read_text()


def test_a_python_without_the_libraries_is_named(remote_node, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pydantic'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with remote_node() as vfss:
        assert vfss.process.wait(60) == 1
        message = vfss.log.read_text().splitlines()[-1]
    assert message.startswith(f"vfss: {sys.prefix}")
    assert "no module 'pydantic'" in message
    assert "pip install" in message


def test_a_manager_can_correct_it_and_load_it_again(remote_node, frame):
    with remote_node("autostart:=false", "lexicon:=/no/such.csv") as vfss:
        vfss.wait_for_status("unconfigured")
        assert not vfss.transit("configure")
        vfss.wait_for_status("/no/such.csv")
        assert vfss.status.level == DiagnosticStatus.ERROR

        vfss.play(frame)
        for classes in (["motorcycle", "floor"], ["wall", "motorcycle"]):
            assert vfss.set(lexicon="", classes=classes).successful
            assert vfss.transit("configure")
            assert vfss.transit("activate")
            listener = vfss.listen("mask", "label_info")
            vfss.wait(lambda heard=listener.latest: len(heard) == 2, "a mask and its names")
            labels = listener.latest["label_info"].class_map
            assert [label.class_name for label in labels] == classes
            assert vfss.transit("deactivate")
            assert vfss.transit("cleanup")
        assert vfss.transit("shutdown")
        assert vfss.state() == "finalized"


STUCK_TAGGER = """
import itertools, threading
from vfss_ros.vocabulary.registry import Tag

class Tagger:
    slow = True

    def __init__(self, models):
        self.calls = itertools.count()

    def tag(self, view):
        if next(self.calls):
            print("the tagger is stuck", flush=True)
            threading.Event().wait()
        return [Tag("motorcycle")]
"""


def test_masks_flow_while_a_slow_tagger_runs_and_it_does_not_hold_up_the_exit(
    remote_node, install_plugin, frame, garage
):
    install_plugin("tagger", "stuck", STUCK_TAGGER)
    mirrored = array_to_image(garage[:, ::-1], "rgb8", frame.header)
    with remote_node("tagger:=stuck") as vfss:
        listener = vfss.listen("mask", "classes")
        vfss.play(*[frame] * 5, *[mirrored] * 5)
        vfss.wait(lambda: "the tagger is stuck" in vfss.log.read_text(), "its second call")
        for _ in range(3):
            assert image_to_array(vfss.next_mask(listener)).any()
        assert [found.name for found in listener.latest["classes"].classes] == ["motorcycle"]
        vfss.process.terminate()
        assert vfss.process.wait(30) == 0
    assert "Traceback" not in vfss.log.read_text()


def test_it_answers_while_it_loads_and_holds_a_bond_while_it_is_active(
    remote_node, client, tmp_path
):
    os.mkfifo(names := tmp_path / "names.txt")  # Loading waits until this is written.
    with remote_node("autostart:=false", f"extra_names:={names}") as vfss:
        beats, bond = [], vfss.name.replace("vfss", "bond")
        subscription = client.create_subscription(Status, bond, beats.append, 100)
        vfss.cleanups.callback(client.destroy_subscription, subscription)
        manager = client.create_client(ChangeState, f"{vfss.name}/change_state")
        vfss.wait(manager.service_is_ready, "the lifecycle")
        request = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_CONFIGURE))
        configured = manager.call_async(request)
        vfss.wait_for_status("loading the models")
        assert vfss.state() == "configuring"
        assert "loading" in vfss.call(Locate, "locate", phrase="cat").message
        assert not vfss.set(profile="accurate").successful
        names.write_text("gizmo\n")
        vfss.wait(configured.done, "the models")
        assert configured.result().success
        assert not beats

        assert vfss.transit("activate")
        vfss.wait(lambda: len(beats) > 1, "heartbeats")
        assert {(beat.id, beat.active) for beat in beats} == {("vfss", True)}
        assert vfss.transit("deactivate")
        vfss.wait(lambda: not beats[-1].active, "the end of the bond")
