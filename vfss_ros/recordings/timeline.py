"""Times that only go forward."""

import math


class Timeline:
    """Keeps the gaps between frames' own times. Where there is none, a gap is one `period`."""

    def __init__(self, period: float, longest_gap: float = math.inf) -> None:
        self._period, self._longest_gap = period, longest_gap
        self._own: float | None = None
        self._now: float | None = None

    def advance(self, own: float | None) -> float:
        """Return the seconds from the first frame to the next, whose time is `own`."""
        gap = 0.0 if own is None or self._own is None else min(own - self._own, self._longest_gap)
        self._now = 0.0 if self._now is None else self._now + (gap if gap > 0 else self._period)
        self._own = self._own + self._period if own is None and self._own is not None else own
        return self._now
