"""A node's services and lifecycle, as another program uses them."""

from typing import Any

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.node import Node
from std_srvs.srv import Trigger

from vfss_ros.errors import VfssError
from vfss_ros.ros.rig import spin_until
from vfss_ros.srv import EditNames, Locate, Segment, VocabularyFile

SERVICES = {
    "locate": Locate,
    "segment": Segment,
    "pin": EditNames,
    "block": EditNames,
    "reset": Trigger,
    "save_vocabulary": VocabularyFile,
    "load_vocabulary": VocabularyFile,
    "change_state": ChangeState,
}


class Console:
    """Calls the node `target` from `node`, which it spins until the answer is in."""

    def __init__(self, node: Node, target: str) -> None:
        self._node = node
        self._clients = {
            name: node.create_client(kind, f"{target}/{name}") for name, kind in SERVICES.items()
        }

    def ask(self, service: str, **fields: Any) -> Any:
        """Return the answer, or raise its message if it is a refusal."""
        client = self._clients[service]
        spin_until(self._node, client.service_is_ready, f"the service {service}", timeout=600)
        answer = client.call_async(SERVICES[service].Request(**fields))
        spin_until(self._node, answer.done, f"an answer from {service}", timeout=600)
        if not answer.result().success:
            raise VfssError(f"{service} failed: {getattr(answer.result(), 'message', fields)}")
        return answer.result()

    def transit(self, *labels: str) -> None:
        """Take the node through lifecycle transitions, such as `deactivate`."""
        for label in labels:
            self.ask("change_state", transition=Transition(label=label))
