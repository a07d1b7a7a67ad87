"""Regions as messages: a list for programs, and names that float in rviz."""

from collections.abc import Iterable

from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from vfss_ros import msg
from vfss_ros.spatial.regions import Region


def regions_to_message(regions: Iterable[Region], header: Header) -> msg.Regions:
    """Return all that is known about each of `regions`."""
    return msg.Regions(header=header, regions=[_to_message(region) for region in regions])


def regions_to_markers(regions: Iterable[Region], header: Header) -> MarkerArray:
    """Return a name at each region that has a position, in place of all earlier markers."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for region in regions:
        if region.centre:
            marker = Marker(header=header, ns="names", id=len(markers), text=region.name)
            marker.type = Marker.TEXT_VIEW_FACING
            marker.pose.position = Point(**dict(zip("xyz", region.centre, strict=True)))
            marker.scale = Vector3(x=0.03, z=0.1)
            marker.color.r = marker.color.g = marker.color.b = marker.color.a = 1.0
            markers.append(marker)
    return MarkerArray(markers=markers)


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
