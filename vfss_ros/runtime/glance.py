"""What can be told of an image without a network: whether it changed, and whether it is blank."""

from functools import cached_property

import cv2
import numpy as np

from vfss_ros.runtime.engine import Image

_THUMBNAIL_WH = (32, 24)
_NOISE = 14
"""Levels, of 255, by which a thumbnail's pixel may differ in an unchanged view."""
_DARK, _BRIGHT, _FLAT = 20, 240, 4
_DIM, _PALE = 64, 224
"""Levels up to which noise alone is black, and from which a view without an edge is glare."""
_STRAY = 4
"""Pixels of a thumbnail, such as a status light's, that do not make a blank image a picture."""


class Glance:
    """A coarse sample of an image, which costs the same at any size."""

    def __init__(self, image: Image) -> None:
        self.samples = cv2.resize(image, (4 * _THUMBNAIL_WH[0], 4 * _THUMBNAIL_WH[1]))
        self.thumbnail = cv2.resize(self.samples, _THUMBNAIL_WH, interpolation=cv2.INTER_AREA)

    @cached_property
    def blankness(self) -> str:
        """`black`, `blinded` or `featureless` if there is nothing to name, or else ""."""
        levels = np.sort(self.thumbnail.reshape(-1, 3).T, kind="stable")
        low, high = levels[:, _STRAY], levels[:, -1 - _STRAY]
        spread = int((high - low).max())
        if high.max() <= _DARK or (high.max() <= _DIM and self._is_noise(spread)):
            return "black"
        if low.min() >= _BRIGHT or (np.median(levels) >= _PALE and not self._has_edges()):
            return "blinded"
        return "featureless" if spread <= _FLAT else ""

    def resembles(self, other: "Glance", noise: int = _NOISE) -> bool:
        """Tell whether the two differ by no more than `noise` levels anywhere."""
        return bool(cv2.absdiff(self.thumbnail, other.thumbnail).max() <= noise)

    def repeats(self, other: "Glance") -> bool:
        """Tell whether not even a sensor's noise sets the two apart."""
        return np.array_equal(self.samples, other.samples)

    def _is_noise(self, spread: int) -> bool:
        """Tell whether the grain of the samples, as at a high gain, explains the thumbnail's."""
        grain = np.diff(self.samples.astype(np.float32), axis=1).std() / 2**0.5
        return bool(spread <= _FLAT + 1.5 * grain)  # Means of 16 spread by about 1.3 grains.

    def _has_edges(self) -> bool:
        detail = cv2.absdiff(self.thumbnail, cv2.GaussianBlur(self.thumbnail, (0, 0), 2))
        return bool((detail.max(2) > _NOISE).sum() > _STRAY)
