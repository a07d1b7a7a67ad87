"""A segmentation as a planner takes it: small, in fixed groups, and checked against depth."""

from collections.abc import Collection
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.result import Segmentation
from vfss_ros.spatial.ground import Floats, survey
from vfss_ros.spatial.group_files import TRAVERSABLE, UNKNOWN
from vfss_ros.spatial.groups import OVERHEAD, ROUGH, Grouping
from vfss_ros.spatial.thinning import pick_pixels

CONFIDENCE_NEAR_MOVERS = 0.65
"""What ground needs beside a person, an animal or a vehicle, over whose legs and wheels it runs."""
_MOVERS_REACH = 0.06  # Of the image's width.


class PlannerView(NamedTuple):
    """One frame of at most `thinning.MAX_PIXELS`. The points are None without depth.

    Attributes:
        groups: (rows, columns) indices into `Grouping.names`.
        confidence: (rows, columns) from 0 to 255, in the pixel's name.
        points: (rows, columns, 3), NaN where there is no depth or a robot passes underneath.
        obstacles: (count, 3), all finite.
    """

    groups: NDArray[np.uint8]
    confidence: NDArray[np.uint8]
    points: Floats | None
    obstacles: Floats | None


def planner_view(
    result: Segmentation,
    points: Floats | None,
    grouping: Grouping,
    *,
    obstacle_groups: Collection[str],
    least_confidence: float,
) -> PlannerView:
    """Group and shrink `result`, whose pixels lie at the organised `points`, of any size."""
    names = np.array(grouping.names)
    unknown, traversable = map(grouping.names.index, (UNKNOWN, TRAVERSABLE))
    chosen = np.isin(names, list(obstacle_groups))
    table = grouping.table(result.vocabulary)
    urgency = np.where(chosen, 2, names != TRAVERSABLE).astype(np.uint8)
    pick = pick_pixels(urgency[table].take(result.mask), None if points is None else points[..., 2])

    ids, confidence = pick(result.mask), pick(result.confidence)
    groups = table[ids]
    side = 2 * round(_MOVERS_REACH * ids.shape[1]) + 1
    movers = grouping.moving(result.vocabulary)[ids].view(np.uint8)
    beside = cv2.dilate(movers, np.ones((side, side), np.uint8))
    needed = np.maximum(least_confidence, beside * CONFIDENCE_NEAR_MOVERS)
    groups[np.isin(names, (TRAVERSABLE, ROUGH))[groups] & (confidence < needed * 255)] = unknown
    if points is None:
        return PlannerView(groups, confidence, None, None)

    points = pick(points)
    verdict = survey(points, groups == traversable)
    groups[verdict.raised] = unknown
    marked = chosen[groups] & np.isfinite(points[..., 2])
    obstacles = points.reshape(-1, 3).compress(marked.ravel(), axis=0)
    # The semantic layer knows no height. It would mark the floor below, or at no cost clear it.
    points[verdict.aloft | (names == OVERHEAD)[groups]] = np.nan
    return PlannerView(groups, confidence, points, obstacles)
