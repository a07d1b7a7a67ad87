"""Failures, put into words. This imports no third-party module, so it can explain a missing one."""

import sys
import time
from collections.abc import Callable

from vfss_ros.errors import VfssError
from vfss_ros.ros.meters import Meter, Throttle

LOG_RATE = 0.1  # messages a second


def explain(error: Exception) -> str:
    """Return one message that names the cause of `error`."""
    if isinstance(error, ModuleNotFoundError):
        return (
            f"{sys.executable} has no module {error.name!r}. Activate the environment that "
            f"vfss_ros is installed in, or run: {sys.executable} -m pip install PATH/TO/vfss_ros"
        )
    return str(error) if isinstance(error, VfssError) else f"{type(error).__name__}: {error}"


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
