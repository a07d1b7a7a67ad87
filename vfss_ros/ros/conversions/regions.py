"""Regions as messages."""

from collections.abc import Iterable

from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header

from vfss_ros import msg
from vfss_ros.spatial.regions import Region


def regions_to_message(regions: Iterable[Region], header: Header) -> msg.Regions:
    """Return all that is known about each of `regions`."""
    return msg.Regions(header=header, regions=[_to_message(region) for region in regions])


def _to_message(region: Region) -> msg.Region:
    left, top, width, height = region.box_xywh
    x, y, z = region.centre or (0.0, 0.0, 0.0)
    across, down, deep = region.extent or (0.0, 0.0, 0.0)
    return msg.Region(
        id=region.id,
        name=region.name,
        box=RegionOfInterest(x_offset=left, y_offset=top, width=width, height=height),
        area=region.area,
        confidence=region.confidence,
        has_position=region.centre is not None,
        centre=Point(x=x, y=y, z=z),
        extent=Vector3(x=across, y=down, z=deep),
    )
