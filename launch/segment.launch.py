"""Start the node on one camera or on several, and rviz if asked."""

import posixpath
from itertools import zip_longest
from tempfile import NamedTemporaryFile

import yaml
from ament_index_python import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

CONFIG = get_package_share_path("vfss_ros") / "config"

OVERRIDES = {
    "profile": "auto, realtime, accurate or paper.",
    "device": "auto, cpu or cuda.",
    "tagger": "auto, lexicon, ram, cased or vlm.",
    "segmenter": "auto, dense or catseg.",
    "classes": "A fixed list of names, as a,b.",
    "remote_tagger": "true to take names from a tagger_node.",
    "vocabulary_file": "A file that keeps the ids across restarts.",
    "groups_file": "A YAML file that changes the planner's groups.",
    "rotation": "auto, or the degrees clockwise that set the image upright.",
    "base_frame": "A frame of the robot that lies on the ground.",
    "calibration": "auto, raw or rectified.",
    "autostart": "false to wait for a lifecycle manager.",
    "use_sim_time": "true to follow /clock.",
}
ARGUMENTS = {
    "image_topic": ("", "The camera's Image or CompressedImage topic. Empty: image."),
    "depth_topic": ("", "Depth that is registered to that image. Empty: depth."),
    "camera_info_topic": ("", "The image's CameraInfo. Empty: camera_info, beside the image."),
    "cameras": ("", "Names for several cameras, as a,b. The topics are then lists too."),
    "namespace": ("", "The node's namespace."),
    "params_file": (str(CONFIG / "vfss.yaml"), "A parameter file."),
    "rviz": ("false", "true to show the overlay, the cloud and the names in rviz."),
    "fixed_frame": ("camera_link", "The frame in which rviz shows them."),
    **{
        name: ("", f"{about} Empty: as in the parameter file.") for name, about in OVERRIDES.items()
    },
}


def _words(text: str) -> list[str]:
    """Read `a,b` or `[a, b]`."""
    return [word.strip(" '\"") for word in text.strip("[] ").split(",")] if text else []


def _remappings(given: dict[str, str]) -> list[tuple[str, str]]:
    prefixes = [f"{camera}/" for camera in _words(given["cameras"])] or [""]
    topics = [_words(given[f"{name}_topic"]) for name in ("image", "depth", "camera_info")]
    remappings = {}
    for prefix, image, depth, info in zip_longest(prefixes, *topics):
        if prefix is None:
            raise ValueError(f"there are more topics than the {len(prefixes)} in cameras:=")
        folder = posixpath.dirname((image or f"{prefix}image").removesuffix("/compressed"))
        beside = posixpath.join(folder, "camera_info")
        chosen = {"image": image, "depth": depth, "camera_info": info or beside}
        remappings |= {prefix + name: topic for name, topic in chosen.items() if topic}
    return list(remappings.items())


def _write_overrides(given: dict[str, str]) -> str:
    """Return a parameter file with the arguments that were given."""
    overrides = {name: yaml.safe_load(given[name]) for name in OVERRIDES if given[name]}
    if given["cameras"]:
        overrides["cameras"] = _words(given["cameras"])
    # ROS applies sections in the order in which their names first appear. Under launch's `/**`,
    # these would lose to a `vfss` section that follows a `/**` section in params_file.
    with NamedTemporaryFile("w", prefix="launch_params_", delete=False) as file:
        yaml.safe_dump({"/**/**": {"ros__parameters": overrides}}, file)
    return file.name


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    overrides = _write_overrides(given)
    segmenter = Node(
        package="vfss_ros",
        executable="segment_node",
        namespace=given["namespace"],
        # Among `parameters`, a file that does not exist would be passed over with a warning.
        ros_arguments=["--params-file", posixpath.expanduser(given["params_file"])],
        parameters=[overrides],
        remappings=_remappings(given),
        output="screen",
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["--display-config", str(CONFIG / "vfss.rviz"), "-f", given["fixed_frame"]],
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
