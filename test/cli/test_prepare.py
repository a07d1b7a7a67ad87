"""A prepared folder, on a robot that has nothing else, watched by strace."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image
from skimage import data

from vfss_ros.cli import prepare
from vfss_ros.cli.main import main
from vfss_ros.engines.export import KEYFRAME_ENCODER, exported
from vfss_ros.model_store.cache import find
from vfss_ros.model_store.sources import ModelSource

OPTIONS = ("--profile", "realtime", "--cameras", "2", "--classes", "cat,tartan blanket")
VFSS = ("-m", "vfss_ros.cli.main")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Prepared in one place, moved to another, and made read-only."""
    exported(KEYFRAME_ENCODER)  # In the usual cache, it is converted once and not on every run.
    root = tmp_path_factory.mktemp("prepared")
    command = [sys.executable, *VFSS, "prepare", *OPTIONS, "--to", root / "laptop"]
    subprocess.run(command, check=True)
    moved = (root / "laptop").rename(root / "robot")
    subprocess.run(["chmod", "-R", "a-w", moved], check=True)
    yield moved
    subprocess.run(["chmod", "-R", "u+w", moved], check=True)
    shutil.rmtree(moved)


@pytest.fixture
def port():
    """Of this test's own, and closed. It stands in for the Hub."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@pytest.fixture
def robot(tmp_path, port):
    """Runs Python with an empty home. Returns the process, and every address that it called."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    Image.fromarray(data.chelsea()).save(tmp_path / "cat.png")
    kept = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "ROS_LOCALHOST_ONLY")
    variables = {name: os.environ[name] for name in kept if name in os.environ}
    variables |= {"HOME": tmp_path, "HF_HOME": tmp_path, "HF_ENDPOINT": f"http://127.0.0.1:{port}"}
    trace = shlex.split("strace -fqq --seccomp-bpf -e connect,sendto,sendmsg,sendmmsg -o log")
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(cache, *arguments):
        done = subprocess.run(
            [*trace, *bound_by_modes, sys.executable, *arguments],
            cwd=tmp_path,
            env=variables | {"VFSS_CACHE": cache},
            capture_output=True,
            text=True,
            check=False,
        )
        log = (tmp_path / "log").read_text().splitlines()
        # ROS looks for a tracing daemon, on a socket in the file system.
        return done, [line for line in log if "sa_family=" in line and "lttng" not in line]

    return run


def test_the_folder_has_no_link_and_no_path_of_this_machine(folder):
    assert not [path for path in folder.rglob("*") if path.is_symlink()]
    (receipt,) = folder.glob("networks/*/*.json")
    assert all((folder / file).is_file() for file in json.loads(receipt.read_text())["files"])
    for path in (receipt, *folder.rglob("*.xml"), *folder.rglob("*.sha256")):
        for place in (folder.parent, Path.home() / ".cache", sys.prefix):
            assert str(place) not in path.read_text()
    assert len(list(folder.glob("names/*"))) == 1  # the blanket, which is in no lexicon


@pytest.mark.parametrize(("machine", "int8"), [("x86_64", True), ("aarch64", False)])
def test_each_processor_finds_its_own_encoder_in_the_folder(folder, monkeypatch, machine, int8):
    from vfss_ros.engines.cpu import CpuEngine

    monkeypatch.setenv("VFSS_CACHE", str(folder))
    monkeypatch.setattr("platform.machine", lambda: machine)
    compile_file = Mock(return_value=(Mock(), Mock()))
    monkeypatch.setattr(CpuEngine, "_compile", compile_file)
    monkeypatch.setattr(CpuEngine, "_compile_once", compile_file)
    prepared = set(folder.rglob("model.xml"))
    CpuEngine().load(KEYFRAME_ENCODER, threads=1)
    path = compile_file.call_args.args[0]
    assert path in prepared
    assert ("FakeQuantize" in path.read_text()) == int8


def test_the_library_calls_no_address(robot, folder):
    code = """
from skimage.data import chelsea
from vfss_ros.pipeline import Pipeline, Settings
pipeline = Pipeline(Settings(profile="realtime", device="cpu"))
frames = dict.fromkeys(["left", "right"], (chelsea(), 0.0))
print(pipeline.stream(cameras=list(frames)).process_batch(frames)["right"].classes[0].name)
print(pipeline.segment(chelsea(), ["rusty hatch", "sleepy tabby"]).classes[0].name)
"""
    done, calls = robot(folder, "-c", code)
    assert (done.stdout, done.stderr, calls) == ("cat\nsleepy tabby\n", "", [])


def test_the_command_line_calls_no_address(robot, folder, tmp_path):
    options = ("--profile", "realtime", "--device", "cpu", "--out", "out")
    done, calls = robot(folder, *VFSS, "segment", "cat.png", *options)
    assert (done.returncode, calls) == (0, [])
    assert json.loads((tmp_path / "out/cat.json").read_text())["classes"][0]["name"] == "cat"


def test_the_node_calls_no_address_but_those_of_dds(robot, folder):
    code = """
import os
os.environ.update(ROS_DOMAIN_ID="88", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
from skimage.data import chelsea
from vfss_ros.ros.testing.player import camera_frames
from vfss_ros.ros.testing.running_node import start_node
with start_node("camera", device="cpu") as node:
    listener = node.listen(["mask"])
    node.play(camera_frames([chelsea()]), {}, rate=5)
    node.wait_for(lambda: listener.ages, "a mask")
    print(node.call("locate", phrase="rusty hatch").message)
"""
    done, calls = robot(folder, "-c", code)
    assert done.stdout == "not in view\n", done.stderr
    ports = {int(port) for port in re.findall(r"port=htons\((\d+)\)", "".join(calls))}
    assert {(port - 7400) // 250 for port in ports} == {88}  # RTPS gives each domain 250 ports.


def test_the_doctor_calls_no_address_and_finds_the_folder_whole(robot, folder):
    done, calls = robot(folder, *VFSS, "doctor", "--only", "device", "models", "ros", "dds")
    assert (done.returncode, calls) == (0, [])
    assert "prepared: profile realtime, tagger lexicon, segmenter dense, cameras 2" in done.stdout


def test_a_call_from_native_code_in_a_child_would_be_seen(robot, port):
    command = ["bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{port}"]
    code = f"import subprocess; subprocess.run({command})"
    assert any(f"htons({port})" in call for call in robot("", "-c", code)[1])


def test_a_missing_model_is_seen_to_be_called_for_and_gives_one_message(robot, port):
    done, calls = robot("empty", *VFSS, "prepare", "--device", "cpu")
    assert any(f"htons({port})" in call for call in calls)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "siglip2-base-patch16-224 is not on disk" in done.stderr
    assert "vfss prepare --to" in done.stderr


def test_a_profile_that_the_folder_lacks_gives_one_message(robot, folder):
    options = ("--profile", "accurate", "--device", "cpu", "--out", "out")
    done, calls = robot(folder, *VFSS, "segment", "cat.png", *options)
    assert (done.returncode, done.stderr.count("\n"), calls) == (1, 1, [])
    assert "accurate-1 is missing and cannot be written" in done.stderr


def test_only_a_new_request_or_a_lost_file_is_run_again(tmp_path, monkeypatch):
    def run_everything(*_):
        runs.append(weights.touch())
        find("", [weights.name], Path)

    runs, weights, names = [], tmp_path / "weights", tmp_path / "names.txt"
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    monkeypatch.setattr(ModelSource, "folder", lambda _: None)
    monkeypatch.setattr(prepare, "_run_everything", run_everything)
    monkeypatch.setattr("vfss_ros.engines.export.exported", Mock())

    def runs_again(*options):
        runs.clear()
        assert main(["prepare", "--extra-names", str(names), *options]) == 0
        return bool(runs)

    names.write_text("gizmo")
    assert [runs_again(), runs_again(), runs_again("--cameras", "3")] == [True, False, True]
    weights.unlink()
    assert [runs_again(), runs_again()] == [True, False]
    os.utime(names, (0, 0))
    assert [runs_again(), runs_again(), runs_again("--to", str(tmp_path))] == [True, False, True]
