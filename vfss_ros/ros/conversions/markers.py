"""Regions as markers: names that float in rviz."""

from collections.abc import Iterable

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from vfss_ros.spatial.regions import Region

FRAGMENT = 0.2  # of the largest region of its name: a smaller one gets no marker
NEARER = 0.95  # Text at the centre itself would be half buried in the cloud.
TEXT_HEIGHT = 0.035  # of its distance, so that all names look alike from the camera
LIFETIME = 3  # seconds for which names outlast the camera


def regions_to_markers(regions: Iterable[Region], header: Header) -> MarkerArray:
    """Return names for `regions`, which come largest first, in place of all earlier markers."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    largest: dict[int, int] = {}
    for region in regions:
        if region.centre and region.area >= FRAGMENT * largest.setdefault(region.id, region.area):
            x, y, z = (NEARER * value for value in region.centre)
            marker = Marker(
                header=header,
                ns="names",
                id=len(markers),
                type=Marker.TEXT_VIEW_FACING,
                text=region.name,
                pose=Pose(position=Point(x=x, y=y, z=z)),
                scale=Vector3(x=TEXT_HEIGHT * z / 2, z=TEXT_HEIGHT * z),  # x is a space's width.
                color=ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0),
                lifetime=Duration(sec=LIFETIME),
            )
            markers.append(marker)
    return MarkerArray(markers=markers)
