"""A node in another process, with all that a program can do to it."""

import json
import os
import posixpath
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.node import Node

from vfss_ros.errors import VfssError
from vfss_ros.ros.services.table import SERVICES
from vfss_ros.ros.testing.listener import Listener
from vfss_ros.ros.testing.player import Player
from vfss_ros.ros.testing.process import client_node, node_process, spin_until

START_TIMEOUT = 600  # seconds. A first start converts the models.


class RunningNode:
    """The node in the `namespace`, seen from `client`. `reports` gains each of its diagnostics."""

    def __init__(self, client: Node, process: subprocess.Popen[bytes], namespace: str) -> None:
        self.client, self.process, self._namespace = client, process, namespace
        self.reports: list[dict[str, str]] = []
        client.create_subscription(DiagnosticArray, "/diagnostics", self._keep_report, 10)
        self._services = {
            name: client.create_client(kind, f"{namespace}/vfss/{name}")
            for name, kind in (SERVICES | {"change_state": ChangeState}).items()
        }

    def listen(self, topics: Iterable[str]) -> Listener:
        """Subscribe to some of its outputs."""
        return Listener(self.client, topics, source=f"{self._namespace}/vfss")

    def play(self, frames: list[Any], beside: Mapping[str, Any], rate: float = 30.0) -> Player:
        """Be its camera. The topics `beside` the image are in its namespace, unless absolute."""
        topics = {posixpath.join(self._namespace, name): each for name, each in beside.items()}
        return Player(self.client, f"{self._namespace}/image", frames, beside=topics, rate=rate)

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        """Spin until `condition` holds. It is an error if the node ends first."""
        ended = self.process.poll
        spin_until(self.client, lambda: ended() is not None or condition(), what, START_TIMEOUT)
        if ended() is not None:
            raise VfssError(f"the node stopped with exit code {ended()}, before {what}")

    def call(self, service: str, **fields: Any) -> Any:
        """Return the answer, or raise its message if it is a refusal."""
        client = self._services[service]
        self.wait_for(client.service_is_ready, f"the service {service}")
        answer = client.call_async(client.srv_type.Request(**fields))
        self.wait_for(answer.done, f"an answer from {service}")
        if not answer.result().success:
            raise VfssError(f"{service} failed: {getattr(answer.result(), 'message', fields)}")
        return answer.result()

    def change_state(self, *labels: str) -> None:
        """Take it through lifecycle transitions, such as `deactivate`."""
        for label in labels:
            self.call("change_state", transition=Transition(label=label))

    def _keep_report(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name.startswith(f"{self._namespace[1:]}/vfss:") and status.values:
                self.reports.append({entry.key: entry.value for entry in status.values})


@contextmanager
def start_node(name: str, **parameters: Any) -> Iterator[RunningNode]:
    """Start ROS in this process, and the node in a namespace of its own."""
    arguments = ["-r", "__ns:=" + (namespace := f"/{name}_{os.getpid()}")]
    for key, value in parameters.items():
        arguments += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    with client_node(name) as client, node_process(*arguments) as process:
        yield RunningNode(client, process, namespace)
