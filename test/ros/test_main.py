"""The node's process: how it starts, fails and ends."""

import signal
import sys

import pytest
from diagnostic_msgs.msg import DiagnosticStatus

from vfss_ros.ros.images import array_to_image


@pytest.mark.parametrize(
    ("moment", "number"),
    [("loading", signal.SIGINT), ("idle", signal.SIGTERM), ("busy", signal.SIGINT)],
)
def test_a_signal_ends_it_quietly(remote_node, frame, moment, number):
    with remote_node() as vfss:
        vfss.wait(lambda: "loading" in vfss.log.read_text(), "loading to begin")
        if moment == "idle":
            vfss.wait_for_status("")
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


def test_masks_flow_while_a_language_model_thinks_and_it_does_not_hold_up_the_exit(
    remote_node, frame, garage
):
    mirrored = array_to_image(garage[:, ::-1], "rgb8", frame.header)
    with remote_node("tagger:=vlm") as vfss:
        listener = vfss.listen("mask", "classes")
        vfss.play(*[frame] * 5, *[mirrored] * 5)
        vfss.next_mask(listener)
        assert "motorcycle" in {found.name for found in listener.latest["classes"].classes}
        before = vfss.wait_for_status("")
        masks, after = len(listener.ages), vfss.wait_for_status("")
        assert len(listener.ages) > masks
        assert int(after["keyframe_errors"]) == 0 < float(before["tagger_ms"])
        vfss.process.terminate()
        assert vfss.process.wait(30) == 0
    assert "Traceback" not in vfss.log.read_text()
