"""One image on its way through the pipeline."""

import copy
from collections.abc import Callable

import numpy as np

from vfss_ros.errors import VfssError
from vfss_ros.runtime.engine import Engine, Held, Image
from vfss_ros.runtime.glance import Glance

MAX_PIXELS, MAX_SIDE = 80_000_000, 65_500  # A JPEG can be no longer.


class View:
    """An image with its features, which the tagger and the segmenter share.

    `pixels` and `size_wh` are after `turns` clockwise quarter turns. `glance` is of the input.
    """

    def __init__(self, image: Image, engine: Engine, encode: Callable[[Held], Held]) -> None:
        """Copy `image`, so that the caller may reuse its buffer."""
        check_image(image)
        self.size_wh: tuple[int, int] = image.shape[1], image.shape[0]
        self.pixels, self.glance = engine.put(image), Glance(image)
        self._engine, self._encode = engine, encode
        self._cells: Held = None
        self.turns = 0

    def turned(self, turns: int) -> "View":
        """Return the input after `turns` clockwise quarter turns."""
        if not (further := (turns - self.turns) % 4):
            return self
        view = copy.copy(self)
        view.pixels, view.turns = self._engine.turn(self.pixels, further), turns % 4
        view.size_wh = view.pixels.shape[1], view.pixels.shape[0]
        view._cells = None  # noqa: SLF001 (it is one of this class)
        return view

    @property
    def image(self) -> Image:
        """The pixels, as a NumPy array."""
        return self._engine.get(self.pixels)

    @property
    def cells(self) -> Held:
        """The encoder's `(cells, DIMENSIONS)`, computed on first use."""
        if self._cells is None:
            self._cells = self._encode(self.pixels)
        return self._cells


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
