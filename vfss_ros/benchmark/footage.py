"""Frames that move, since a still view lets the tagger rest."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.data import stereo_motorcycle

from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import Image
from vfss_ros.images.thumbnail import Thumbnail
from vfss_ros.recordings.photos import IMAGE_SUFFIXES, list_files, read_image
from vfss_ros.recordings.videos import read_video

LENGTH = 90
_STILL = 8
"""Levels, of 255, by which no part of a repeated or motionless frame differs from the last."""


def read_footage(source: Path | None) -> list[Image]:
    """Return the first moving frames of a video or a folder of photos, or else a pan."""
    if source is None:
        photo = stereo_motorcycle()[0]
        return [photo[10:490, left : left + 640] for left in range(LENGTH)]
    frames = list(islice(_moving(_decode(source)), LENGTH))
    if len(frames) < 2:
        raise VfssError(f"{source}: expected a video or a folder of photos in which things move")
    return frames


def resized(frames: Iterable[Image], size_wh: tuple[int, int]) -> NDArray[np.uint8]:
    """Return `(frames, height, width, 3)`."""
    return np.array([cv2.resize(frame, size_wh) for frame in frames], np.uint8)


def _decode(source: Path) -> Iterator[Image]:
    if source.is_dir():
        yield from map(read_image, list_files(source, IMAGE_SUFFIXES))
    else:
        with read_video(source) as video:
            yield from (frame for frame, _ in video.frames)


def _moving(frames: Iterable[Image]) -> Iterator[Image]:
    last = None
    for frame in frames:
        thumbnail = Thumbnail(frame)
        if last is None or not thumbnail.resembles(last, _STILL):
            last = thumbnail
            yield frame
