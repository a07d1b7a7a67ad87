"""Print the name at the centre of each mask."""

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from vision_msgs.msg import LabelInfo

from vfss_ros.decoding import image_to_array

names = {0: "nothing"}


def keep_names(info: LabelInfo) -> None:
    """Note what each id means."""
    names.update({label.class_id: label.class_name for label in info.class_map})


def print_centre(mask: Image) -> None:
    """A new id may come a moment before its name."""
    centre = image_to_array(mask)[mask.height // 2, mask.width // 2]
    print(names.get(centre, "a new name"), flush=True)


rclpy.init()
node = rclpy.create_node("print_names")
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(LabelInfo, "vfss/label_info", keep_names, latched)
node.create_subscription(Image, "vfss/mask", print_centre, 1)
rclpy.spin(node)
