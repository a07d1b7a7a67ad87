"""One image on its way through the pipeline."""

import copy
from collections.abc import Callable

from vfss_ros.engines.engine import DeviceArray, Engine
from vfss_ros.images.arrays import Image, check_image
from vfss_ros.images.thumbnail import Thumbnail


class View:
    """An image with its features, which the tagger and the segmenter share.

    `pixels` and `size_wh` are after `turns` clockwise quarter turns. `thumbnail` is of the input.
    """

    def __init__(
        self, image: Image, engine: Engine, encode: Callable[[DeviceArray], DeviceArray]
    ) -> None:
        """Copy `image`, so that the caller may reuse its buffer."""
        check_image(image)
        self.size_wh: tuple[int, int] = image.shape[1], image.shape[0]
        self.pixels, self.thumbnail = engine.put(image), Thumbnail(image)
        self._engine, self._encode = engine, encode
        self._cells: DeviceArray | None = None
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
    def cells(self) -> DeviceArray:
        """The encoder's `(cells, DIMENSIONS)`, computed on first use."""
        if self._cells is None:
            self._cells = self._encode(self.pixels)
        return self._cells
