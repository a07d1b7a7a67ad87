import runpy
from pathlib import Path

import pytest
from rclpy.node import Node

from vfss_ros.errors import VfssError
from vfss_ros.ros.parameters import declare_settings
from vfss_ros.ros.settings import NodeSettings

ROOT = Path(__file__).parents[2]


def test_the_table_and_the_file_are_current():
    render = runpy.run_path(ROOT / "scripts" / "render_parameters.py")["render"]
    for path, text in render().items():
        assert path.read_text() == text, "run `make docs`"


@pytest.mark.usefixtures("client")
def test_ros_reads_the_file_as_the_defaults():
    arguments = ["--ros-args", "--params-file", str(ROOT / "config" / "vfss.yaml")]
    node = Node("vfss", namespace="/any/depth", cli_args=arguments)
    assert node._parameter_overrides.keys() == NodeSettings.model_fields.keys()
    assert declare_settings(node) == NodeSettings()
    node.destroy_node()


@pytest.mark.usefixtures("client")
def test_an_empty_list_and_a_whole_number_mean_what_they_say():
    node = Node("vfss", cli_args=["--ros-args", "-p", "classes:=[]", "-p", "tag_rate:=2"])
    assert declare_settings(node) == NodeSettings(tag_rate=2.0)
    assert node.get_parameter("tag_rate").get_parameter_value().double_value == 2.0
    node.destroy_node()


def test_group_costs_are_taken_as_people_type_them():
    typed = NodeSettings(group_costs="Rough = 20, wet floor=99,")
    assert typed.costs_by_group == {"rough": 20, "wet floor": 99}
    for wrong in "rough", "rough=100", "rough=-1", "=5":
        with pytest.raises(VfssError, match="a cost of 0 to 99"):
            NodeSettings(group_costs=[wrong])
