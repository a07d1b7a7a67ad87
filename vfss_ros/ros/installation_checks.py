"""What `vfss doctor` finds out about ROS and DDS, without starting either.

ROS may be missing or broken, so it is imported by the check that needs it.
"""

import importlib.util
import os
import shutil
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path

from vfss_ros.installation_checks import Finding

FRAME_BYTES = 1920 * 1080 * 3
BUFFER_BYTES = 2**24
SHARED_BYTES = 2**27
"""Room for the node's segment and a camera's, of 32 MB each, and for other processes'."""
SHARED_MEMORY, KERNEL = Path("/dev/shm"), Path("/proc/sys/net/core")


def check_ros() -> Iterator[Finding]:
    """Import the node, with every message and service that it uses."""
    if not importlib.util.find_spec("rclpy"):
        fix = "for the node, source your ROS and your workspace, or use scripts/run"
        yield Finding("advice", "there is no ROS here; the library and `vfss` need none", fix)
        return
    try:
        importlib.import_module("rclpy.node")
    except ImportError as error:
        fix = "source ROS, and make the virtual environment from the Python that it was built for"
        yield Finding("fault", f"rclpy does not load: {error}", fix)
        return
    try:
        importlib.import_module("vfss_ros.ros.segment_node")
    except ImportError as error:
        package = str(error.name).partition(".")[0]
        if package == "vfss_ros":
            fix = "run `colcon build`, and source install/setup.bash"
        elif package.endswith(("_msgs", "_srvs", "_interfaces")):
            fix = "run `rosdep install --from-paths src --ignore-src` in the workspace"
        else:
            raise
        yield Finding("fault", f"the node does not load: {error}", fix)
    else:
        yield Finding("ok", f"the node loads, on {os.environ.get('ROS_DISTRO', 'ROS 2')}")


def check_dds() -> Iterator[Finding]:
    """FrameFeatures for the settings under which large frames are lost."""
    if not importlib.util.find_spec("rclpy"):
        return
    from rclpy.utilities import get_rmw_implementation_identifier

    middleware = get_rmw_implementation_identifier()
    yield Finding("ok", middleware)
    if "fastrtps" in middleware:
        yield from _check_profile()
        yield from _check_shared_memory()
        yield from _check_buffer("rmem_default", "frames from another machine")
    elif "cyclonedds" in middleware:
        also = ', and set <SocketReceiveBufferSize min="10MB"/> in $CYCLONEDDS_URI'
        yield from _check_buffer("rmem_max", "frames", also)


def _check_profile() -> Iterator[Finding]:
    from vfss_ros.ros.qos import PROFILE_VARIABLE, allow_large_images, large_image_profile

    try:
        fix = f"export {PROFILE_VARIABLE}={large_image_profile()}"
    except (KeyError, OSError):
        return  # The workspace is not sourced, which `check_ros` says.
    # Kilted still reads the old name, but Humble and Jazzy do not know the new one.
    variables = (PROFILE_VARIABLE, "FASTRTPS_DEFAULT_PROFILES_FILE")
    if not (file := next(filter(None, map(os.environ.get, variables)), None)):
        allow_large_images()
        who = "a best-effort camera" if PROFILE_VARIABLE in os.environ else "the node or a camera"
        yield Finding("advice", f"{who} started from this shell would lose large frames", fix)
        return
    try:
        profile = ET.parse(file)
        sizes = [int(size.text or 0) for size in profile.iterfind(".//{*}segment_size")]
    except (OSError, ET.ParseError, ValueError) as error:
        yield Finding("fault", f"the profile {file} cannot be read: {error}", f"mend it, or {fix}")
        return
    if max(sizes, default=0) < FRAME_BYTES:
        text = f"the profile {file} has no segment_size that holds a 1920x1080 frame"
        yield Finding("advice", text, f"copy the transports from {large_image_profile()}")
    else:
        yield Finding("ok", f"the profile {file} has room for large frames")


def _check_shared_memory() -> Iterator[Finding]:
    free = shutil.disk_usage(SHARED_MEMORY).free if SHARED_MEMORY.is_dir() else 0
    if free < SHARED_BYTES:
        fix = "run `fastdds shm clean`; give a container --ipc=host or --shm-size=1g"
        yield Finding("advice", f"{SHARED_MEMORY} has only {free >> 20} MB free", fix)


def _check_buffer(setting: str, what: str, also: str = "") -> Iterator[Finding]:
    path = KERNEL / setting  # Older kernels hide it from a container.
    if path.exists() and (size := int(path.read_text())) < FRAME_BYTES:
        text = f"net.core.{setting} is {size >> 10} kB, so large {what} may be lost"
        yield Finding("advice", text, f"sudo sysctl net.core.{setting}={BUFFER_BYTES}{also}")
