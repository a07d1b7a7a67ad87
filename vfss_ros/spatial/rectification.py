"""Whether an image is raw or rectified. No message says so, but straight edges do."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError
from vfss_ros.images.thumbnail import Thumbnail
from vfss_ros.spatial.lens import Lens

_ALIKE = np.radians(1.5)
"""Lenses that differ by less than this, nearly everywhere, need no decision."""
_WIDTH = 640
_LEAST_EDGE = 50  # Pixels.
_STRAIGHT, _BENT = 0.45, 1.5
"""The pixels by which a straight edge may stray from a line, and a factor for a bent one."""
_DECISIVE = 3
_NEW_VIEW = 60  # Levels by which some part of a view must have changed for it to vote again.


class LensChooser:
    """Chooses between a calibration's two lenses, by the first frames that show the difference."""

    def __init__(self) -> None:
        self._lenses: tuple[Lens, Lens] | None = None
        self._votes = np.zeros(2)
        self._chosen: Lens | None = None
        self._voted: Thumbnail | None = None

    def choose(self, raw: Lens, rectified: Lens, image: NDArray[np.uint8]) -> Lens:
        """Return the lens that took `image`, or refuse while that is not known."""
        if raw == rectified:
            return raw
        if self._lenses != (raw, rectified):
            self._lenses, self._votes, self._voted = (raw, rectified), np.zeros(2), None
            self._chosen = raw if _difference(raw, rectified) < _ALIKE else None
        if not self._chosen:
            thumbnail = Thumbnail(image)
            if not (self._voted and thumbnail.resembles(self._voted, _NEW_VIEW)):
                self._votes += _count_votes((raw, rectified), image)
                self._voted = thumbnail
            if self._votes.max() < _DECISIVE * (self._votes.min() + 1):
                raise VfssError(
                    "camera_info has one lens for the raw image and another for the rectified, and "
                    "no straight edge has shown which this is: set calibration to raw or rectified"
                )
            self._chosen = (raw, rectified)[self._votes.argmax()]
        return self._chosen


def _directions(lens: Lens, size_wh: tuple[int, int]) -> NDArray[np.float32]:
    rays = lens.rays(size_wh)
    return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True))


def _difference(first: Lens, second: Lens) -> float:
    """Return the angle between the two lenses' rays that a twentieth of the image exceeds."""
    angles = np.linalg.norm(_directions(first, (32, 24)) - _directions(second, (32, 24)), axis=-1)
    return float(np.percentile(np.nan_to_num(angles, nan=1.0), 95))


def _count_votes(lenses: tuple[Lens, Lens], image: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Count, for each lens, the edges that are straight through it and bent through the other."""
    size = _WIDTH, max(16, min(_WIDTH * len(image) // image.shape[1], 2 * _WIDTH))
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    rays, votes = [lens.rays(size) for lens in lenses], np.zeros(2)
    for x, y in _long_edges(np.asarray(grey, np.uint8)):
        bends = [_bend(each[y, x, :2]) * np.hypot(x[-1] - x[0], y[-1] - y[0]) for each in rays]
        if np.isfinite(bends).all() and min(bends) < _STRAIGHT and max(bends) > _BENT * min(bends):
            votes[np.argmin(bends)] += 1
    return votes


def _long_edges(grey: NDArray[np.uint8]) -> Iterator[NDArray[np.intp]]:
    """Yield the x and y along each edge, from one corner to the next."""
    edges = cv2.Canny(cv2.GaussianBlur(grey, (0, 0), 1.2), 15, 40, L2gradient=True)
    # The rim of a picture is straight or round whatever the lens.
    rim = np.pad(grey[4:-4, 4:-4] < 4, 4, constant_values=True)
    edges[cv2.dilate(rim.view(np.uint8), np.ones((9, 9), np.uint8)) > 0] = 0
    middles = set()
    for contour in cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) < _LEAST_EDGE:
            continue
        path = contour[:, 0].astype(np.intp)
        chords = np.roll(path, -6, axis=0) - np.roll(path, 6, axis=0)
        headings = np.exp(1j * np.arctan2(chords[:, 1], chords[:, 0]))
        corners = np.abs(np.angle(np.roll(headings, -5) / np.roll(headings, 5))) > 0.3
        for piece in np.split(path, np.flatnonzero(corners)):
            # A contour runs along both sides of an edge.
            if len(piece) >= _LEAST_EDGE and (middle := tuple(piece.mean(0) // 12)) not in middles:
                middles.add(middle)
                yield piece.T


def _bend(points: NDArray[np.float32]) -> float:
    """Return the spread of `(count, 2)` points across their line, as a share of its length."""
    if not np.isfinite(points).all():
        return np.nan
    across = max(np.linalg.eigvalsh(np.cov(points.T))[0], 0) ** 0.5
    return float(across / (np.linalg.norm(points[-1] - points[0]) + 1e-9))
