"""Counting events and failures, and limiting a rate, on a clock that simulation cannot stop."""

import math
import time
from collections import deque

from rclpy.clock import Clock, ClockType
from rclpy.logging import LoggingSeverity, get_logger
from rclpy.node import Node

WINDOW, LOG_PERIOD = 5, 10  # seconds
STEADY = Clock(clock_type=ClockType.STEADY_TIME)
"""For timers that must go on while simulated time stands still."""


class Meter:
    """Counts events. One thread may add while others read."""

    def __init__(self) -> None:
        self.total = 0
        self._history: deque[tuple[float, int]] = deque(maxlen=1000 * WINDOW)

    def add(self, count: int = 1) -> None:
        """Note that `count` events happened just now."""
        self.total += count
        self._history.append((time.monotonic(), count))

    @property
    def rate(self) -> float:
        """Events a second, over the last `WINDOW`."""
        start = time.monotonic() - WINDOW
        return sum(count for moment, count in self._history.copy() if moment > start) / WINDOW


class Throttle:
    """Thins events out to an average rate, which need not divide theirs."""

    def __init__(self) -> None:
        self._last_turn = -math.inf

    def admits(self, now: float, rate: float) -> bool:
        """Whether the event at `now` seconds may pass. A `rate` of 0 admits all."""
        period = 1 / rate if rate else 0.0
        if now < self._last_turn + period:
            return False
        # Turns keep to a schedule, unless this one is so late that a burst would follow.
        late = now > self._last_turn + 2 * period
        self._last_turn = now if late else self._last_turn + period
        return True


class FailureCounter(Meter):
    """Counts one kind of failure, remembers the latest, and logs only now and then."""

    def __init__(self, kind: str, node: Node, severity: int = LoggingSeverity.ERROR) -> None:
        super().__init__()
        self._kind, self._severity, self._latest = kind, severity, ""
        self._logger = get_logger(node.get_logger().name)  # Each logger throttles on its own.

    def report(self, cause: str, count: int = 1) -> None:
        """Note `count` failures, the last of them for `cause`."""
        self._latest = f"{self._kind}: {cause}"
        self.add(count)
        self._logger.log(self._latest, self._severity, throttle_duration_sec=LOG_PERIOD)

    def problem(self) -> str:
        """Return the latest failure if it is recent, or else ""."""
        return self._latest if self.rate else ""
