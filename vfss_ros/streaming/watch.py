"""Whether a camera still sees."""

from vfss_ros.runtime.glance import Glance

FROZEN = 5.0
"""Seconds of identical frames, after which a camera counts as frozen."""


class Watch:
    """`trouble` is `black`, `blinded`, `featureless`, `frozen`, or "" while all is well."""

    def __init__(self) -> None:
        self.trouble = ""
        self._last: Glance | None = None
        self._changed = 0.0

    def see(self, glance: Glance, now: float) -> None:
        """Take note of the next frame."""
        if self._last is None or not glance.repeats(self._last) or now < self._changed:
            self._last, self._changed = glance, now
        self.trouble = glance.blankness or ("frozen" if now - self._changed > FROZEN else "")
