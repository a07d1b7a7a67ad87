"""How messages travel: quality of service, and transports that can carry images."""

import os
from pathlib import Path

from ament_index_python import get_package_share_path
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

RELIABLE = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE)
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
REQUESTS = QoSProfile(depth=400)
"""A service's usual depth of 10 would drop the rest of a burst, unanswered."""

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def large_image_profile() -> Path:
    """Return the Fast DDS profile under which large frames arrive."""
    return get_package_share_path("vfss_ros") / "config" / "fastdds.xml"


def allow_large_images() -> None:
    """Use that profile in this process, unless the user has one. Call it before `rclpy.init`."""
    # On Humble, ROS_LOCALHOST_ONLY would not confine the profile's transports.
    confined = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    if not confined and not os.environ.keys() & {PROFILE_VARIABLE, "FASTDDS_DEFAULT_PROFILES_FILE"}:
        os.environ[PROFILE_VARIABLE] = str(large_image_profile())
        os.environ.setdefault("RMW_FASTRTPS_USE_QOS_FROM_XML", "1")
