"""Photos on disk, as (height, width, 3) RGB arrays."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from pi_heif import register_heif_opener
from PIL import Image, ImageOps, UnidentifiedImageError

from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import check_size
from vfss_ros.images.contrast import Contrast

register_heif_opener()
IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF")
IMAGE_SUFFIXES = {
    suffix for suffix, kind in Image.registered_extensions().items() if kind in IMAGE_FORMATS
}
_FAILURES = (OSError, EOFError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError)


def list_files(folder: Path, suffixes: set[str] | None = None) -> list[Path]:
    """Return the files at any depth in `folder` that are not hidden, or those with `suffixes`."""
    return sorted(
        path
        for path in folder.rglob("*")
        if (suffixes is None or path.suffix.lower() in suffixes)
        and (path.is_file() or not path.exists())  # A broken link is reported, but no pipe read.
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise VfssError(f"{path}: not an image in one of {', '.join(IMAGE_FORMATS)}") from None
    except _FAILURES as error:
        raise VfssError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open an image within the size limit. A failure to decode it is a `VfssError`."""
    with _naming(path), Image.open(path) as image:
        if image.format not in (*IMAGE_FORMATS, "MPO"):
            raise UnidentifiedImageError
        check_size(*image.size)
        yield image


def read_image(path: Path) -> NDArray[np.uint8]:
    """Return a photo as a viewer shows it: upright, in 8-bit RGB, and white where transparent."""
    with open_image(path) as stored:
        # Of 16-bit colour, Pillow keeps only the upper byte.
        is_deep = re.search(r"A;16|RGB;16|'RGB', 65535", str(getattr(stored, "tile", "")))
        image = ImageOps.exif_transpose(stored)
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
        if is_deep and (bgr := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is not None:
            colours = Image.fromarray(Contrast().to_8_bits(bgr[..., ::-1]))
            image = Image.merge(image.mode, colours.split() + image.split()[3:])
        return _to_rgb(image, Contrast())


def count_pages(path: Path) -> int:
    """Return the frames of an animation or a stack. A photo's previews and depth do not count."""
    with open_image(path) as image:
        size, pages = image.size, getattr(image, "n_frames", 1)
        if pages == 1 or image.format in ("MPO", "HEIF"):
            return 1
        image.seek(1)
        return pages if image.size == size else 1


def read_pages(path: Path) -> Iterator[tuple[NDArray[np.uint8], float]]:
    """Yield each frame of an animation or a stack, and the second at which it is shown."""
    contrast, milliseconds = Contrast(), 0
    with open_image(path) as image:
        for page in range(getattr(image, "n_frames", 1)):
            image.seek(page)
            check_size(*image.size)
            yield _to_rgb(ImageOps.exif_transpose(image), contrast), milliseconds / 1000
            milliseconds += image.info.get("duration") or 100


def _to_rgb(image: Image.Image, contrast: Contrast) -> NDArray[np.uint8]:
    if image.mode == "F":
        raise VfssError("floating-point pixels have no fixed white; save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        return contrast.to_8_bits(np.dstack([np.asarray(image)] * 3))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return np.array(image.convert("RGB"))
