"""Start the node on a camera topic, and rviz if asked."""

from ament_index_python import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

CONFIG = get_package_share_path("vfss_ros") / "config"

ARGUMENTS = {
    "image_topic": ("image", "The camera's Image or CompressedImage topic."),
    "namespace": ("", "The node's namespace."),
    "params_file": (str(CONFIG / "vfss.yaml"), "A parameter file."),
    "profile": ("", "auto, realtime or accurate. Empty: as in the parameter file."),
    "device": ("", "auto, cpu or cuda. Empty: as in the parameter file."),
    "use_sim_time": ("", "true to follow /clock. Empty: as in the parameter file."),
    "rviz": ("false", "true to show the overlay in rviz."),
}


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    overrides = {
        name: LaunchConfiguration(name)
        for name in ("profile", "device", "use_sim_time")
        if given[name]
    }
    segmenter = Node(
        package="vfss_ros",
        executable="segment_node",
        namespace=given["namespace"],
        # Among `parameters`, a file that does not exist would be passed over with a warning.
        ros_arguments=["--params-file", given["params_file"]],
        parameters=[overrides],
        remappings=[("image", given["image_topic"])],
        output="screen",
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["--display-config", str(CONFIG / "vfss.rviz")],
        parameters=[overrides],
        condition=IfCondition(given["rviz"]),
    )
    return [segmenter, rviz]


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, then start the nodes that they describe."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])
