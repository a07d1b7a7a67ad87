"""Failures that go on happening, counted and logged."""

import time
from collections.abc import Callable

from vfss_ros.ros.meters import Meter, Throttle

LOG_RATE = 0.1  # messages a second


class Faults(Meter):
    """Counts one kind of failure, remembers the latest, and logs only now and then."""

    def __init__(self, kind: str, log: Callable[[str], object]) -> None:
        super().__init__()
        self._kind = kind
        self._log = log
        self._throttle = Throttle()
        self._latest = ""

    def report(self, cause: str, count: int = 1) -> None:
        """Note `count` failures, the last of them for `cause`."""
        self._latest = f"{self._kind}: {cause}"
        self.add(count)
        if self._throttle.admits(time.monotonic(), LOG_RATE):
            self._log(self._latest)

    def problem(self) -> str:
        """Return the latest failure if it is recent, or else ""."""
        return self._latest if self.rate else ""
