"""Starting the node as a process, and waiting for it from a node in this one."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import rclpy
from ament_index_python import get_package_prefix
from rclpy.node import Node

from vfss_ros.errors import VfssError
from vfss_ros.ros import qos


@contextmanager
def node_process(*ros_args: str, log: IO[Any] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Run the installed node for the length of the block, apart from the user's ids and pins."""
    executable = f"{get_package_prefix('vfss_ros')}/lib/vfss_ros/segment_node"
    command = [executable, "--ros-args", *ros_args]
    with TemporaryDirectory() as home:
        variables = os.environ | {"ROS_HOME": home}
        process = subprocess.Popen(command, stdout=log, stderr=log, env=variables)
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(timeout=30)
            finally:
                process.kill()


@contextmanager
def client_node(name: str) -> Iterator[Node]:
    """Start ROS in this process, with a node for players and listeners to live on."""
    qos.allow_large_images()
    rclpy.init()
    try:
        yield Node(name)
    finally:
        rclpy.try_shutdown()


def spin_until(node: Node, condition: Callable[[], object], what: str, timeout: float = 60) -> None:
    """Run `node` until `condition` holds. `what` names it in the error, if it never does."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise VfssError(f"waited {timeout:g} s in vain for {what}")
        rclpy.spin_once(node, timeout_sec=0.1)


def spin_for(node: Node, seconds: float) -> None:
    """Run `node` for a while."""
    end = time.monotonic() + seconds
    spin_until(node, lambda: time.monotonic() > end, "time to pass", timeout=np.inf)
