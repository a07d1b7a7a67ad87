"""When the next keyframe is due."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from vfss_ros.images.thumbnail import Thumbnail
from vfss_ros.settings import Settings

STILL_FACTOR = 10.0
"""How many times less often an unchanged view is tagged."""
SHORTEST_GAP = 0.2
"""Seconds after which a change of scene may start another keyframe."""


class KeyframeSchedule:
    """Tags at `tag_rate` while the view moves, sooner when much is new, and later when still."""

    def __init__(self) -> None:
        self._started = -math.inf
        self._known: Thumbnail | None = None

    def claim(self, thumbnail: Thumbnail, novelty: float, settings: Settings, now: float) -> bool:
        """Return whether a frame, of which `novelty` is new, becomes the next keyframe."""
        elapsed, period, known = abs(now - self._started), 1 / settings.tag_rate, self._known
        cut = novelty >= settings.scene_change and elapsed >= SHORTEST_GAP
        is_still = (
            elapsed < STILL_FACTOR * period and known is not None and thumbnail.resembles(known)
        )
        if is_still or (elapsed < period and not cut):
            return False
        self._started, self._known = now, thumbnail
        return True

    def forget_view(self) -> None:
        """Forget the last keyframe's view, so that the next comes at the full rate."""
        self._known = None

    @contextmanager
    def retrying_on_failure(self) -> Iterator[None]:
        """Have a keyframe that fails tried again."""
        try:
            yield
        except Exception:
            self.forget_view()
            raise
