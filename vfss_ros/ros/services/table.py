"""Every service of the node. `ServiceHandlers` has a method of the same name for each."""

from typing import Any

from std_srvs.srv import Trigger

from vfss_ros.srv import EditNames, Locate, Segment, VocabularyFile

SERVICES: dict[str, Any] = {
    "locate": Locate,
    "segment": Segment,
    "pin": EditNames,
    "block": EditNames,
    "reset": Trigger,
    "save_vocabulary": VocabularyFile,
    "load_vocabulary": VocabularyFile,
}
MAX_WAITING = {"locate": 256, "segment": 16}
"""The requests that may wait for a slow service. The others answer on the node's thread."""
