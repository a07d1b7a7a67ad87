"""The launch file, on the manual's own commands. Stand-ins record what it asks of `launch`."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from vfss_ros.ros.settings import NodeSettings

ROOT = Path(__file__).parents[1]
MANUAL = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
COMMANDS = re.findall(r"ros2 launch vfss_ros segment.launch.py (.*)", MANUAL.replace("\\\n", ""))


@pytest.fixture
def launch(monkeypatch, tmp_path):
    """Returns a function from a command's arguments to what the node is started with."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    stand_in = SimpleNamespace(
        DeclareLaunchArgument=lambda name, default_value, **_: (name, default_value),
        OpaqueFunction=lambda function: function,
        LaunchDescription=list,
        LaunchContext=None,
        IfCondition=str,
        Node=SimpleNamespace,
    )
    for module in ("", ".actions", ".conditions", "_ros", "_ros.actions"):
        monkeypatch.setitem(sys.modules, f"launch{module}", stand_in)
    file = runpy.run_path(ROOT / "launch/segment.launch.py")
    *defaults, start = file["generate_launch_description"]()
    given = dict(defaults)

    def run(arguments):
        typed = dict(word.split(":=") for word in shlex.split(arguments, comments=True))
        assert typed.keys() <= given.keys()
        given.update(typed)
        return start(SimpleNamespace(launch_configurations=given))[0]

    return run


@pytest.mark.parametrize("arguments", sorted(set(COMMANDS)))
def test_a_command_of_the_manual_gives_the_node_valid_parameters(launch, arguments):
    node = launch(arguments)
    assert (ROOT / "scripts" / node.executable).is_file()
    assert Path(node.ros_arguments[1]).is_file()
    (section,) = yaml.safe_load(Path(node.parameters[0]).read_text()).values()
    NodeSettings(**section["ros__parameters"])


@pytest.mark.parametrize("namespace", ["", "/robot/front"])
@pytest.mark.parametrize(("arguments", "frame"), [("", "named"), ("base_frame:=typed", "typed")])
def test_an_argument_wins_over_every_section_of_the_parameter_file(
    launch, tmp_path, namespace, arguments, frame
):
    sections = {"/**": "any", f"{namespace}/vfss": "named"}
    content = {name: {"ros__parameters": {"base_frame": each}} for name, each in sections.items()}
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(content))
    node = launch(f"params_file:={tmp_path}/own.yaml {arguments}")
    code = f"""
import rclpy
rclpy.init()
node = rclpy.create_node("vfss", namespace="{namespace}")
print(node.declare_parameter("base_frame", "").value)
"""
    words = ["--ros-args", *node.ros_arguments, "--params-file", *node.parameters]
    variables = os.environ | {"ROS_DOMAIN_ID": "89"}  # Other tests may be looking for /vfss.
    said = subprocess.check_output([sys.executable, "-c", code, *words], env=variables, text=True)
    assert said == f"{frame}\n"


@pytest.mark.parametrize(
    ("arguments", "remappings"),
    [
        ("", {"camera_info": "camera_info"}),
        ("image_topic:=/c/raw", {"image": "/c/raw", "camera_info": "/c/camera_info"}),
        (
            "image_topic:=/c/raw/compressed depth_topic:=/d",
            {"image": "/c/raw/compressed", "depth": "/d", "camera_info": "/c/camera_info"},
        ),
        (
            "'cameras:=[a, b]' image_topic:=/x/raw camera_info_topic:=,/y/info",
            {"a/image": "/x/raw", "a/camera_info": "/x/camera_info", "b/camera_info": "/y/info"},
        ),
    ],
)
def test_topics_become_remappings_with_the_calibration_beside_the_image(
    launch, arguments, remappings
):
    assert dict(launch(arguments).remappings) == remappings


def test_more_topics_than_cameras_are_refused(launch):
    with pytest.raises(ValueError, match="more topics than the 1 in cameras"):
        launch("image_topic:=/a,/b")


def test_a_tilde_that_the_shell_left_is_the_home_folder(launch):
    assert launch("params_file:=~/vfss.yaml").ros_arguments[1] == str(Path.home() / "vfss.yaml")
