"""A thumbnail of an image, which tells whether it has changed and where it is blank."""

from functools import cached_property

import cv2
import numpy as np

from vfss_ros.images.arrays import Image
from vfss_ros.images.dead_areas import find_dead_areas

_THUMBNAIL_WH = (32, 24)
_NOISE = 14
"""Levels, of 255, by which a thumbnail's pixel may differ in an unchanged view."""
_DARK, _BRIGHT, _FLAT = 20, 240, 4
_DIM, _PALE = 64, 224
"""Levels up to which noise alone is black, and from which a view without an edge is glare."""
_STRAY = 4
"""Pixels of a thumbnail, such as a status light's, that do not make a blank image a picture."""
_CAPTION = 0.015
"""The share of a frozen picture that may change, as a clock that is printed on it does."""


class Thumbnail:
    """A coarse sample of an image, which costs the same at any size."""

    def __init__(self, image: Image) -> None:
        size = 4 * _THUMBNAIL_WH[0], 4 * _THUMBNAIL_WH[1]
        self.samples = np.asarray(cv2.resize(image, size), np.uint8)
        self.pixels = cv2.resize(self.samples, _THUMBNAIL_WH, interpolation=cv2.INTER_AREA)
        self.dead = find_dead_areas(image, self.samples)

    @cached_property
    def blankness(self) -> str:
        """`black`, `blinded` or `featureless` if there is nothing to name, or else ""."""
        levels = np.sort(self.pixels.reshape(-1, 3).T, kind="stable")
        low, high = levels[:, _STRAY], levels[:, -1 - _STRAY]
        spread = int((high - low).max())
        if high.max() <= _DARK or (high.max() <= _DIM and self._is_noise(spread)):
            return "black"
        if low.min() >= _BRIGHT or (np.median(levels) >= _PALE and not self._has_edges()):
            return "blinded"
        return (
            "featureless" if spread <= _FLAT or (self.dead is not None and self.dead.all()) else ""
        )

    def resembles(self, other: "Thumbnail", noise: int = _NOISE) -> bool:
        """Tell whether the two differ by no more than `noise` levels anywhere."""
        return bool(cv2.absdiff(self.pixels, other.pixels).max() <= noise)

    def repeats(self, other: "Thumbnail") -> bool:
        """Tell whether not even a sensor's noise sets the two apart."""
        lit = np.count_nonzero((self.samples > 0) & (self.samples < 255))  # Clipping hides noise.
        return bool(np.count_nonzero(self.samples != other.samples) <= _CAPTION * lit)

    def _is_noise(self, spread: int) -> bool:
        """Tell whether the grain of the samples, as at a high gain, explains the thumbnail's."""
        grain = np.diff(self.samples.astype(np.float32), axis=1).std() / 2**0.5
        return bool(spread <= _FLAT + 1.5 * grain)  # Means of 16 spread by about 1.3 grains.

    def _has_edges(self) -> bool:
        detail = cv2.absdiff(self.pixels, cv2.GaussianBlur(self.pixels, (0, 0), 2))
        return bool((detail.max(2) > _NOISE).sum() > _STRAY)
