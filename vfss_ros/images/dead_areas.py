"""Parts of an image that hold no picture: black, a decoder's fill, static, a fisheye's surround.

A shadow can be as dark, a sky as even and gravel as grainy. What sets a dead area apart from those
is its shape: a band across the image, a block, or all of the corners.
"""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.images.arrays import Image

Flags = NDArray[np.bool_]
Grey = NDArray[np.uint8]

_DARK, _BLACK, _WHITE = 24, 2, 250
_LEAST_SHARE = 0.01  # Of the image.
_LEAST_GRAIN = 12
"""The standard deviation of static."""
_PATCH, _PATCHES_WH = 10, (32, 24)
_THREE = np.ones((3, 3), np.uint8)


def find_dead_areas(image: Image, samples: Image) -> Grey | None:
    """Return 1 where `image` is dead, at the size of its small `samples`. None if nowhere."""
    grey = np.asarray(cv2.cvtColor(samples, cv2.COLOR_RGB2GRAY), np.uint8)
    if not (areas := [*_uniform(grey), *_static(image, grey)]):
        return None
    return np.asarray(cv2.dilate(np.any(areas, 0).view(np.uint8), _THREE, iterations=2), np.uint8)


def _uniform(grey: Grey) -> Iterator[Flags]:
    smooth = cv2.medianBlur(grey, 3)
    spread = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _THREE)
    dark = (smooth <= _DARK) & (spread <= 8)
    for area in (*_bands(dark), *_surround(dark)):
        if np.ptp(np.percentile(smooth[area], (10, 80))) <= 4:  # A shadow has some shading.
            yield area
    for area in _parts(smooth <= _BLACK):
        outside = (cv2.dilate(area.view(np.uint8), _THREE) > 0) & ~area
        is_cut_out = outside.any() and np.median(grey[outside]) > _DARK  # A shadow fades.
        if _is_block(area) or (is_cut_out and (area[[0, -1]].any() or area[:, [0, -1]].any())):
            yield area
    even = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _THREE) <= 2
    blocks = filter(_is_block, _parts(even & (grey > _DARK) & (grey < _WHITE)))
    for area in (*_bands(even), *_surround(even), *blocks):
        is_rendered = area.all() or even[~area].mean() > 0.5  # A simulator's floor is even too.
        if not is_rendered and np.bincount(grey[area]).max() > 0.9 * area.sum():
            yield area


def _static(image: Image, grey: Grey) -> Iterator[Flags]:
    """Yield where no pixel says anything of the next, and one patch is like another."""
    grain = cv2.resize(
        cv2.absdiff(grey, np.roll(grey, 1, 1)), _PATCHES_WH, interpolation=cv2.INTER_AREA
    )
    if min(image.shape[:2]) < 4 * _PATCH or not _parts(grain > _LEAST_GRAIN / 2, 3 * _LEAST_SHARE):
        return
    rows, columns = (
        (np.linspace(0, side - _PATCH, count).astype(np.intp)[:, None] + np.arange(_PATCH)).ravel()
        for side, count in zip(image.shape, _PATCHES_WH[::-1], strict=False)
    )
    mosaic = (
        cv2.cvtColor(image.take(rows, 0), cv2.COLOR_RGB2GRAY).take(columns, 1).astype(np.float32)
    )

    def mean(values: NDArray[Any]) -> NDArray[Any]:
        return cv2.resize(values, _PATCHES_WH, interpolation=cv2.INTER_AREA)

    levels = mean(mosaic)
    spread = np.sqrt(np.maximum(mean(mosaic * mosaic) - levels**2, 1))
    steps = (mean(cv2.absdiff(mosaic, np.roll(mosaic, 1, axis))) for axis in (0, 1))
    roughness = np.minimum(*steps) / spread  # 1.13 for independent pixels.
    # Static that was enlarged is smoother, but then no texture has its contrast.
    for least_spread, least_roughness, pattern in (_LEAST_GRAIN, 0.95, 0.13), (40, 0.5, 0.2):
        flags = ((spread > least_spread) & (roughness > least_roughness)).view(np.uint8)
        for area in _parts(cv2.medianBlur(flags, 3) > 0, 3 * _LEAST_SHARE):
            usual = np.median(spread[area])
            unlike = (np.median(np.abs(v[area] - np.median(v[area]))) for v in (levels, 2 * spread))
            if max(unlike) < pattern * usual:
                grown = cv2.dilate(area.view(np.uint8), _THREE)
                yield cv2.resize(grown, grey.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0


def _parts(flags: Flags, share: float = _LEAST_SHARE) -> list[Flags]:
    """Return each large connected part."""
    if np.count_nonzero(flags) < share * flags.size:
        return []
    _, parts, stats, _ = cv2.connectedComponentsWithStats(flags.view(np.uint8))
    large = np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= share * flags.size) + 1
    return [parts == part for part in large]


def _is_block(area: Flags) -> bool:
    _, _, width, height = cv2.boundingRect(area.view(np.uint8))
    return bool(np.count_nonzero(area) > 0.96 * width * height)


def _bands(flags: Flags) -> Iterator[Flags]:
    """Yield runs of whole rows or columns that end abruptly."""
    for axis, lines in enumerate((flags, flags.T)):
        shares = np.pad(np.count_nonzero(lines, axis=1) / lines.shape[1], 3)
        if shares.max() > 0.96:
            for start, end in np.flatnonzero(np.diff(shares > 0.96)).reshape(-1, 2) + 1:
                if end - start > 2 and max(shares[start - 3], shares[end + 2]) < 0.7:
                    band = np.zeros_like(lines)
                    band[start - 3 : end - 3] = True
                    yield band.T if axis else band


def _surround(flags: Flags) -> Iterator[Flags]:
    """Yield what lies in all four corners, and not in the middle."""
    corners = np.s_[[0, 0, -1, -1], [0, -1, 0, -1]]
    if flags[corners].all():
        parts = cv2.connectedComponents(flags.view(np.uint8))[1]
        around = np.isin(parts, parts[corners])
        if not around[len(flags) // 2, flags.shape[1] // 2]:
            yield around
