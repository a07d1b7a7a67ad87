"""How well a mask follows the true borders, and how many small things it finds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.evaluation.datasets import IGNORE
from vfss_ros.images.components import mask_to_runs

TOLERANCE = 0.004  # of the image's diagonal
SMALL = 0.0005, 0.01  # of the image's area


class OutlineCounts(NamedTuple):
    """Of one image: predicted and true border pixels and small regions, and how many are right."""

    predicted: int
    predicted_right: int
    true: int
    true_found: int
    small: int
    small_found: int


def count_outlines(classes: NDArray[np.int32], labels: NDArray[np.int32]) -> OutlineCounts:
    """Compare each pixel's predicted class, or -1 for none, with `labels`."""
    scored, reach = labels != IGNORE, TOLERANCE * math.hypot(*labels.shape)
    predicted, true = _borders(classes, scored), _borders(labels, scored)
    near_true, near_predicted = (
        cv2.distanceTransform((~each).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= reach
        for each in (true, predicted)
    )
    runs = mask_to_runs((labels + 1).astype(np.uint16))
    areas = np.bincount(runs.root, runs.length)
    right = np.bincount(
        runs.root, np.add.reduceat((classes == labels).ravel(), runs.start, dtype=np.intp)
    )
    small = (areas >= SMALL[0] * labels.size) & (areas <= SMALL[1] * labels.size)
    small &= scored.ravel()[runs.start[: len(areas)]]
    flags = predicted, predicted & near_true, true, true & near_predicted
    found = small & (2 * right > areas)
    return OutlineCounts(*(int(each.sum()) for each in (*flags, small, found)))


def edge_score(counts: Sequence[OutlineCounts]) -> float | None:
    """Return the F-score of the border pixels of all images, in percent."""
    total = OutlineCounts(*np.sum(counts, axis=0).tolist())
    if not total.true:
        return None
    precision, recall = (
        total.predicted_right / max(total.predicted, 1),
        total.true_found / total.true,
    )
    return 200 * precision * recall / ((precision + recall) or 1)


def small_score(counts: Sequence[OutlineCounts]) -> float | None:
    """Return the share of small true regions that are mostly named right, in percent."""
    total = OutlineCounts(*np.sum(counts, axis=0).tolist())
    return 100 * total.small_found / total.small if total.small else None


def _borders(classes: NDArray[np.int32], scored: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark each pixel that differs from the one to its right or below, where both are scored."""
    borders = np.zeros_like(scored)
    for first, second in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        borders[first] |= (classes[first] != classes[second]) & scored[first] & scored[second]
    return borders
