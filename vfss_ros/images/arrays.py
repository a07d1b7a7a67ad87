"""Images as NumPy arrays, and the limits on their size."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError

Image = NDArray[np.uint8]
"""`(height, width, 3)` red, green and blue."""
MAX_PIXELS, MAX_SIDE = 80_000_000, 65_500  # A JPEG can be no longer.


def check_image(image: Image) -> None:
    """Refuse what is not an RGB image of a size that we take."""
    if not isinstance(image, np.ndarray):
        raise VfssError(f"expected an RGB image as a NumPy array, got {type(image).__name__}")
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
        raise VfssError(
            f"expected uint8 of shape (height, width, 3), got {image.dtype} of shape {image.shape}"
        )
    check_size(image.shape[1], image.shape[0])


def check_size(width: int, height: int) -> None:
    """Refuse an image that is too large. Decoders ask before they make room for it."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise VfssError(
            f"{width}x{height} is over the limit of {MAX_PIXELS:,} pixels, or {MAX_SIDE:,} a side"
        )


def turned(image: NDArray[Any], turns: int) -> NDArray[Any]:
    """Return `image` after clockwise quarter turns, which may be negative."""
    codes = cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE
    return cv2.rotate(image, codes[turns % 4 - 1]) if turns % 4 else image
