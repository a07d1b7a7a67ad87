"""`~/planner/grid` and `~/planner/remembered`: the ground around the robot."""

import math

import numpy as np
from geometry_msgs.msg import Point, Pose
from nav_msgs.msg import MapMetaData, OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from vfss_ros.ros import qos
from vfss_ros.ros.conversions.clouds import points_to_cloud
from vfss_ros.ros.inputs.frame import JUMP, Frame
from vfss_ros.ros.inputs.transforms import TransformListener
from vfss_ros.ros.outputs.publishers import LazyPublishers
from vfss_ros.ros.settings import NodeSettings
from vfss_ros.spatial.cost_grid import RESOLUTION, SIDE, UNSEEN, CostGrid
from vfss_ros.spatial.group_files import TRAVERSABLE
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.planning import PlannerView

TOPICS = {"grid": (OccupancyGrid, qos.LATCHED), "remembered": (PointCloud2, qos.RELIABLE)}
RATE = 10.0  # updates a second, at most


class GridOutputs(LazyPublishers):
    """Publishes one camera's grid under `~/{prefix}planner`. Call it from one thread."""

    def __init__(self, node: Node, prefix: str, groups: tuple[str, ...]) -> None:
        super().__init__(node, f"{prefix}planner/", TOPICS)
        self._groups, self._grid, self._stamp = groups, CostGrid(), -math.inf

    def reset(self) -> None:
        """Begin an empty grid. Any thread may call this: an update under way keeps the old one."""
        self._grid = CostGrid()

    def publish(
        self,
        frame: Frame,
        view: PlannerView,
        lens: Lens | None,
        tf: TransformListener,
        settings: NodeSettings,
    ) -> None:
        """Take in `view`. If it has no points, the ground is no longer known to be free."""
        if frame.stamp < self._stamp - JUMP:
            self.reset()
        grid, self._stamp = self._grid, frame.stamp
        header = Header(stamp=frame.header.stamp, frame_id=settings.odom_frame)
        if view.points is None or lens is None:
            if grid.forget_ground():
                self.offer("grid", _grid_to_message, grid, header)
            return
        camera = tf.wait_for(settings.odom_frame, frame.header.frame_id, frame.stamp)
        costs = {TRAVERSABLE: 0} | settings.costs_by_group
        table = np.array([costs.get(group, UNSEEN) for group in self._groups], np.int8)
        grid.update(view, table, camera, lens)
        self.offer("grid", _grid_to_message, grid, header)
        self.offer("remembered", points_to_cloud, grid.obstacles(camera), frame.header)


def _grid_to_message(grid: CostGrid, header: Header) -> OccupancyGrid:
    x, y, _ = grid.origin.tolist()
    origin = Pose(position=Point(x=x, y=y))
    info = MapMetaData(resolution=RESOLUTION, width=SIDE, height=SIDE, origin=origin)
    message = OccupancyGrid(header=header, info=info)
    message.data.frombytes(grid.costs.tobytes())
    return message
