"""A segmentation drawn on its image: tinted regions with outlines, and a label on each."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import matplotlib as mpl
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from vfss_ros.palette import choose_colours
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.colours import Colour

FONT = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
TINT = 0.4
STAY = 0.7  # A label stays put while it covers this share of what its best place would.

Cell = tuple[int, int]


def draw_overlay(image: NDArray[np.uint8], segmentation: Segmentation) -> NDArray[np.uint8]:
    """Return a copy of the (height, width, 3) RGB `image` with `segmentation` drawn in."""
    return OverlayPainter().draw(image, segmentation)


class OverlayPainter:
    """Draws the frames of a stream. Labels keep their places, and names their colours."""

    def __init__(self) -> None:
        self._places: dict[str, Cell] = {}
        self._colours: dict[str, Colour] = {}

    def draw(self, image: NDArray[np.uint8], segmentation: Segmentation) -> NDArray[np.uint8]:
        """Return the next frame's overlay. Where labels do not all fit, large regions win."""
        mask, classes = segmentation.mask, segmentation.classes
        colours = self._colours = choose_colours(segmentation, self._colours)
        font_size = max(9, round(math.sqrt(mask.size) / 38))
        by_id = {known.id: colours[known.name] for known in classes}
        canvas = _paint_regions(image, mask, by_id, outline=max(1, font_size // 14))

        step = font_size // 3
        grid = np.ascontiguousarray(mask[step // 2 :: step, step // 2 :: step])
        grid = grid[: mask.shape[0] // step, : mask.shape[1] // step]
        taken = np.zeros(grid.shape, np.uint8)
        before, self._places = self._places, {}
        for known in classes:
            label = _render_label(known.name, known.fine_name, by_id[known.id], font_size)
            if label.shape[1] > grid.shape[1] * step:
                label = _render_short_label(
                    known.name, by_id[known.id], font_size, grid.shape[1] * step
                )
            height, width = label.shape[:2]
            rows, columns = math.ceil(height / step), math.ceil(width / step)
            place = _find_place(grid == known.id, taken, (rows, columns), before.get(known.name))
            if place is not None:
                row, column = self._places[known.name] = place
                taken[row : row + rows, column : column + columns] = 1
                canvas[row * step :, column * step :][:height, :width] = label
        return canvas


def _paint_regions(
    image: NDArray[np.uint8],
    mask: NDArray[np.uint16],
    by_id: dict[int, Colour],
    outline: int,
) -> NDArray[np.uint8]:
    """Tint each region, and line the inside of its border. Unlabelled pixels stay as they are."""
    palette = np.zeros((int(mask.max()) + 1, 3), np.uint8)
    for index, colour in by_id.items():
        palette[index] = colour
    colours = palette.take(mask, axis=0)
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * outline + 1, 2 * outline + 1))
    border = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, pen) > 0
    canvas = cv2.addWeighted(image, 1 - TINT, colours, TINT, 0)
    cv2.copyTo(colours, border.view(np.uint8), canvas)
    cv2.copyTo(image, (mask == 0).view(np.uint8), canvas)
    return np.asarray(canvas, np.uint8)


def _find_place(
    region: NDArray[np.bool_], taken: NDArray[np.uint8], shape: Cell, before: Cell | None
) -> Cell | None:
    """Return the top left cell for a label of `shape` that is on `region` and off `taken`."""
    rows, columns = shape
    if rows > region.shape[0] or columns > region.shape[1] or not region.any():
        return None
    corners = np.s_[: region.shape[0] - rows + 1, : region.shape[1] - columns + 1]

    def mean_under_label(cells: cv2.typing.MatLike) -> NDArray[np.float32]:
        means = cv2.boxFilter(cells, cv2.CV_32F, (columns, rows), anchor=(0, 0))
        return np.asarray(means[corners], np.float32)

    inside = region.view(np.uint8)
    cover = mean_under_label(inside) * (mean_under_label(taken) == 0)
    if not cover.any():
        return None
    if before and np.less(before, cover.shape).all() and cover[before] >= STAY * cover.max():
        return before

    # Room around the label and nearness to the centroid break ties. Both are averages, so a
    # ragged edge or a speck barely moves the best place.
    room = cv2.boxFilter(inside, cv2.CV_32F, (6 * rows, 6 * rows), borderType=cv2.BORDER_CONSTANT)
    moments = cv2.moments(inside)
    y = np.arange(cover.shape[0])[:, None] + (rows - 1) / 2 - moments["m01"] / moments["m00"]
    x = np.arange(cover.shape[1]) + (columns - 1) / 2 - moments["m10"] / moments["m00"]
    merit = cover + 0.3 * (mean_under_label(room) - np.sqrt((x**2 + y**2) / region.size))
    row, column = divmod(int(np.where(cover > 0, merit, -np.inf).argmax()), cover.shape[1])
    return row, column


def _render_short_label(name: str, colour: Colour, font_size: int, width: int) -> NDArray[np.uint8]:
    """Drop the finer name, then the end of the name, until the label is `width` pixels at most."""
    text, font = name, _font(font_size)
    while len(text) > 2 and font.getlength(text) + font_size // 2 > width:
        text = text[:-2] + "…"
    return _render_label(text, "", colour, font_size)


@lru_cache(maxsize=256)
def _render_label(name: str, fine_name: str, colour: Colour, font_size: int) -> NDArray[np.uint8]:
    """Return white text on a dark shade of `colour`, which is legible on any image."""
    text, font = f"{name} ({fine_name})" if fine_name else name, _font(font_size)
    width, height = math.ceil(font.getlength(text)) + font_size // 2, round(1.35 * font_size)
    label = Image.new("RGB", (width, height), tuple(round(0.4 * value) for value in colour))
    ImageDraw.Draw(label).text((width / 2, height / 2), text, "white", font, anchor="mm")
    return np.asarray(label)


@lru_cache(maxsize=8)
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT, size)
