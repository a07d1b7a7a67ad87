"""Photos and videos on disk, as (height, width, 3) RGB arrays."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from vfss_ros.errors import VfssError
from vfss_ros.runtime.view import check_size

IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
# HEIC cannot be decoded. It is listed so that it is reported, not passed over in silence.
IMAGE_SUFFIXES = {".heic", ".heif"} | {
    suffix for suffix, kind in Image.registered_extensions().items() if kind in IMAGE_FORMATS
}
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"}


def list_files(folder: Path, suffixes: set[str]) -> list[Path]:
    """Return the files at any depth in `folder` that have one of `suffixes` and are not hidden."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and (path.is_file() or not path.exists())  # A broken link is reported, but no pipe read.
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open an image within the size limit. A failure to decode it is a `VfssError`."""
    try:
        with Image.open(path) as image:
            if image.format not in (*IMAGE_FORMATS, "MPO"):
                raise UnidentifiedImageError
            check_size(*image.size)
            yield image
    except UnidentifiedImageError:
        raise VfssError(f"{path}: not an image in one of {', '.join(IMAGE_FORMATS)}") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise VfssError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_image(path: Path) -> NDArray[np.uint8]:
    """Return a photo as a viewer shows it: upright, in 8-bit RGB, and white where transparent."""
    with open_image(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode == "F":
            raise VfssError("floating-point pixels have no fixed white; save it with 8 or 16 bits")
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to 255, not scale it.
            image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        return np.array(image.convert("RGB"))


class Video:
    """An open video, whose `frames` come upright. `length` is their number by the header."""

    def __init__(self, capture: cv2.VideoCapture) -> None:
        """Take a `capture` that has grabbed its first frame."""
        self.fps = capture.get(cv2.CAP_PROP_FPS)
        self.length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        self.frames = self._decode(capture)
        self._reached = 0.0

    @property
    def broke_off(self) -> bool:
        """Whether the frames, once all are read, fell well short of the header's promise."""
        return self._reached < 0.9 * self.length

    def _decode(self, capture: cv2.VideoCapture) -> Iterator[NDArray[np.uint8]]:
        decoded, frame = capture.retrieve()
        while decoded:
            # At a varying rate, some formats promise a number of frames and others a duration.
            by_time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 * self.fps
            self._reached = max(self._reached, by_time) + 1
            yield np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8)
            decoded, frame = capture.read()


@contextmanager
def read_video(path: Path) -> Iterator[Video]:
    """Open a video that has a frame, of a size within the limit."""
    if not os.access(path, os.R_OK):
        raise VfssError(f"{path}: No such file, or no permission to read it")
    capture = cv2.VideoCapture(_for_opencv(path), cv2.CAP_FFMPEG)
    try:
        if not capture.grab():
            raise VfssError(f"{path}: not a video, or no frame of it can be decoded")
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        check_size(*(int(capture.get(side)) for side in sides))
        yield Video(capture)
    finally:
        capture.release()


@contextmanager
def write_video(
    path: Path, fps: float, size_wh: tuple[int, int]
) -> Iterator[Callable[[NDArray[np.uint8]], object]]:
    """Yield a function that appends a frame of any size to an MPEG-4 video."""
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    writer = cv2.VideoWriter(_for_opencv(path), cv2.CAP_FFMPEG, codec, fps, size_wh)
    try:
        if not writer.isOpened():
            raise VfssError(f"MPEG-4 cannot hold {size_wh[0]}x{size_wh[1]} at {fps:g} Hz")
        yield lambda frame: writer.write(
            cv2.cvtColor(cv2.resize(frame, size_wh), cv2.COLOR_RGB2BGR)
        )
    finally:
        writer.release()


def _for_opencv(path: Path) -> str:
    """OpenCV crashes on a `str` that is not UTF-8, and takes a relative `a:b.mp4` for a URL."""
    return cast("str", bytes(path.absolute()))
