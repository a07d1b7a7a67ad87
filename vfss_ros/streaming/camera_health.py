"""Whether a camera still sees, and whether its labels keep up."""

from collections import deque

from vfss_ros.images.thumbnail import Thumbnail

FROZEN = 1.5
"""Seconds without a new picture, after which a camera counts as frozen."""
_BUFFERS = 4  # A driver that hangs may go round and round its buffers.


class CameraHealth:
    """`trouble` is `black`, `blinded`, `featureless`, `frozen`, `outdated`, or "" for none."""

    def __init__(self) -> None:
        self.trouble = ""
        self._recent: deque[Thumbnail] = deque(maxlen=_BUFFERS)
        self._changed = 0.0

    def update(
        self, thumbnail: Thumbnail, now: float, *, may_repeat: bool = False, outdated: bool = False
    ) -> None:
        """Take note of the next frame. One that `may_repeat` is new even if it looks old."""
        if is_new := not any(map(thumbnail.repeats, self._recent)):
            self._recent.append(thumbnail)
        if is_new or may_repeat or now < self._changed:
            self._changed = now
        frozen = now - self._changed > FROZEN
        self.trouble = thumbnail.blankness or (
            "frozen" if frozen else "outdated" if outdated else ""
        )
