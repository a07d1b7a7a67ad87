"""When the next keyframe is due."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.runtime.engine import Image
from vfss_ros.settings import Settings

REST = 10.0
"""How many times less often an unchanged view is tagged."""
SHORTEST_GAP = 0.2
"""Seconds after which a change of scene may start another keyframe."""
_THUMBNAIL_WH = (32, 24)
_NOISE = 14
"""Levels, of 255, by which a thumbnail's pixel may differ in an unchanged view."""


class Schedule:
    """Tags at `tag_rate` while the view moves, sooner when much is new, and later when still."""

    def __init__(self) -> None:
        self._started = -np.inf
        self._thumbnail: NDArray[np.uint8] | None = None

    def claim(self, image: Image, novelty: float, settings: Settings, now: float) -> bool:
        """Return whether `image`, of which `novelty` is new, becomes the next keyframe."""
        elapsed, period = abs(now - self._started), 1 / settings.tag_rate
        cut = novelty >= settings.scene_change and elapsed >= SHORTEST_GAP
        if elapsed < period and not cut:
            return False
        thumbnail, before = _shrink(image), self._thumbnail
        if elapsed < REST * period and before is not None and _alike(thumbnail, before):
            return False
        self._started, self._thumbnail = now, thumbnail
        return True

    def wake(self) -> None:
        """Forget the last keyframe's view, so that the schedule does not rest on it."""
        self._thumbnail = None

    @contextmanager
    def waking_on_failure(self) -> Iterator[None]:
        """Have a keyframe that fails tried again."""
        try:
            yield
        except Exception:
            self.wake()
            raise


def is_unchanged(image: Image, before: Image) -> bool:
    """Tell whether two frames differ by no more than noise."""
    return _alike(_shrink(image), _shrink(before))


def _alike(thumbnail: NDArray[np.uint8], before: NDArray[np.uint8]) -> bool:
    return bool(cv2.absdiff(thumbnail, before).max() <= _NOISE)


def _shrink(image: Image) -> NDArray[np.uint8]:
    samples = cv2.resize(image, (4 * _THUMBNAIL_WH[0], 4 * _THUMBNAIL_WH[1]))
    return np.asarray(cv2.resize(samples, _THUMBNAIL_WH, interpolation=cv2.INTER_AREA), np.uint8)
