"""Image messages, live or from a bag, as arrays."""

from vfss_ros.decoding.messages import (
    ALIASES,
    LAYOUTS,
    image_to_array,
    message_to_depth,
    message_to_rgb,
    split_seconds,
    stamp_to_seconds,
)

__all__ = [
    "ALIASES",
    "LAYOUTS",
    "image_to_array",
    "message_to_depth",
    "message_to_rgb",
    "split_seconds",
    "stamp_to_seconds",
]
