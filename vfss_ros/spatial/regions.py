"""A mask as a list of things: where each is in the image and, with depth, in space."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vfss_ros.images.components import Runs, mask_to_runs
from vfss_ros.result import Segmentation
from vfss_ros.spatial.positions import Position, Vector, measure_positions
from vfss_ros.spatial.resample import nearest_index
from vfss_ros.vocabulary.registry import UNLABELLED

SPECK = 0.0005  # of the image; anything smaller is no region
MAX_REGIONS = 64
SAMPLES = 256  # pixels of each region whose depth is looked at

# Even steps through a region's pixels, each shifted so that they cannot fall into one column.
_SHARES = (np.arange(SAMPLES) + np.arange(SAMPLES) * (5**0.5 - 1) / 2 % 1) / SAMPLES


@dataclass(frozen=True)
class Region:
    """Connected pixels of one class.

    Attributes:
        id: as in the mask. Several regions may share it.
        name: of that id.
        box_xywh: left, top, width and height, in pixels.
        area: in pixels.
        confidence: their mean, from 0 to 1.
        centre: of the visible surface, in metres in the optical frame. None without clear depth.
        extent: its size along that frame's axes.
    """

    id: int
    name: str
    box_xywh: tuple[int, int, int, int]
    area: int
    confidence: float
    centre: Vector | None = None
    extent: Vector | None = None


def find_regions(result: Segmentation, points: NDArray[np.float32] | None = None) -> list[Region]:
    """Return the regions of `result`, largest first.

    `points` are (rows, columns, 3) for the same view at any size, and NaN where unknown.
    """
    mask = result.mask
    runs = mask_to_runs(mask)
    ids = mask.ravel()[runs.start]
    areas = np.bincount(runs.root, runs.length).astype(np.intp)
    roots = np.flatnonzero((areas > SPECK * mask.size) & (ids[: len(areas)] != UNLABELLED))
    roots = roots[np.argsort(-areas[roots], kind="stable")[:MAX_REGIONS]]
    if not roots.size:
        return []

    run_sums = np.add.reduceat(result.confidence.ravel(), runs.start, dtype=np.uint32)
    confidences = np.bincount(runs.root, run_sums)[roots] / (255 * areas[roots])
    boxes = _boxes_xywh(runs, mask.shape[1])[roots]
    bodies: list[Position] = [(None, None)] * len(roots)
    if points is not None:
        pixels = np.divmod(_sample(runs, roots, areas), mask.shape[1])
        rows, columns = map(nearest_index, pixels, mask.shape, points.shape)
        bodies = measure_positions(points, rows, columns)

    classes = [result.vocabulary.classes[each - 1] for each in ids[roots].tolist()]
    facts = zip(
        classes, boxes.tolist(), areas[roots].tolist(), confidences.tolist(), bodies, strict=True
    )
    return [
        Region(known.id, known.name, tuple(box), area, confidence, *body)
        for known, box, area, confidence, body in facts
    ]


def _boxes_xywh(runs: Runs, width: int) -> NDArray[np.intp]:
    """Return a box for each run. That of a root holds its whole component."""
    top, left = np.divmod(runs.start, width)
    right, bottom = left + runs.length, top + 1
    np.minimum.at(left, runs.root, left.copy())
    np.maximum.at(right, runs.root, right.copy())
    np.maximum.at(bottom, runs.root, bottom.copy())
    return np.column_stack([left, top, right - left, bottom - top])


def _sample(runs: Runs, roots: NDArray[np.intp], areas: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return (roots, SAMPLES) flat indices of pixels, spread evenly over each component."""
    order = np.argsort(runs.root, kind="stable")
    ends = np.cumsum(runs.length[order])
    ranks = (np.cumsum(areas) - areas)[roots, None] + (areas[roots, None] * _SHARES).astype(np.intp)
    holders = np.searchsorted(ends, ranks, side="right")
    return np.asarray(((runs.start + runs.length)[order] - ends)[holders] + ranks, np.intp)
