"""A segmentation as a planner takes it: small, in fixed groups, and placed on the ground."""

from collections.abc import Collection
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.images.arrays import turned
from vfss_ros.result import Segmentation
from vfss_ros.spatial.ground.appearance import Appearance, judge_appearance
from vfss_ros.spatial.ground.floor import FloorTracker
from vfss_ros.spatial.ground.plane import Flags, Floats, GroundPlane
from vfss_ros.spatial.ground.relief import HEADROOM, measure_relief
from vfss_ros.spatial.ground.subsampling import pick_pixels
from vfss_ros.spatial.group_files import TRAVERSABLE, UNKNOWN
from vfss_ros.spatial.groups import HAZARD, OBSTACLE, OVERHEAD, Grouping
from vfss_ros.spatial.lens import Lens

MAX_STEP = 0.05
"""Metres that a robot can drive up or down, unless it says otherwise."""
MARGIN = 3
"""Pixels along the border in which the grid marks nothing, since it could never see it go."""
_BARRIER_WIDTH, _BARRIER_SPACING = 1.4, 0.2  # Metres.
_SPECK = 4  # Pixels. Fewer of them off the ground's level are the noise of depth.
_FURTHEST_PROJECTION = 20.0  # Metres of depth.


class PlannerView(NamedTuple):
    """One frame of at most `thinning.MAX_PIXELS`. All but two fields are None without geometry.

    Attributes:
        groups: (rows, columns) indices into `Grouping.names`.
        confidence: (rows, columns) from 0 to 255, in the pixel's name.
        points: (rows, columns, 3), NaN where the place is not known or a robot passes underneath.
        obstacles: (count, 3), all finite.
        marked: (rows, columns), which of `points` are obstacles.
        clear: (rows, columns), the depth up to which nothing is in the way. NaN if not known.
    """

    groups: NDArray[np.uint8]
    confidence: NDArray[np.uint8]
    points: Floats | None = None
    obstacles: Floats | None = None
    marked: Flags | None = None
    clear: Floats | None = None


def planner_view(
    result: Segmentation,
    points: Floats | None,
    grouping: Grouping,
    *,
    obstacle_groups: Collection[str],
    least_confidence: float,
    plane: GroundPlane | None = None,
    floor: FloorTracker | None = None,
    lens: Lens | None = None,
    max_step: float = MAX_STEP,
) -> PlannerView:
    """Group and shrink `result`, whose pixels lie at the organised `points`, of any size.

    `plane` is the robot's ground by TF, and `floor` follows it in depth from frame to frame.
    Without `points`, the `plane` and a `lens` place the pixels.
    """
    names = grouping.names
    chosen = np.isin(names, list(obstacle_groups))
    urgency = np.where(chosen, 2, np.not_equal(names, TRAVERSABLE)).astype(np.uint8)
    urgency = urgency[grouping.table(result.vocabulary)].take(result.mask)
    pick = pick_pixels(urgency, None if points is None else points[..., 2])
    seen = judge_appearance(result, pick, grouping, least_confidence)
    if result.trouble:  # An empty cloud would say that the way is free.
        return PlannerView(seen.groups, seen.confidence)
    rays = pick(lens.rays((result.mask.shape[1], len(result.mask)))) if lens else None
    if points is not None:
        points, floor = pick(points), floor or FloorTracker()
        if plane:
            plane = floor.correct(points, seen.ground, plane)
        else:
            plane = floor.find(points, seen.ground, result.turns)
        view = _by_depth(seen, points, plane, names, chosen, max_step)
        if plane and rays is not None:
            view = _with_holes(view, seen, plane.meet(rays), result.turns, chosen)
        return view
    if plane and rays is not None:
        return _by_projection(seen, plane.meet(rays), result.turns, chosen)
    return PlannerView(seen.groups, seen.confidence)


def _by_depth(
    seen: Appearance,
    points: Floats,
    plane: GroundPlane | None,
    names: tuple[str, ...],
    chosen: Flags,
    max_step: float,
) -> PlannerView:
    """Let measured heights overrule the names. With no `plane`, nothing is known to be level."""
    unknown, traversable, obstacle, hazard = (
        names.index(name if name in names else UNKNOWN)
        for name in (UNKNOWN, TRAVERSABLE, OBSTACLE, HAZARD)
    )
    groups, overhead = seen.groups.copy(), np.equal(names, OVERHEAD)[seen.groups]
    groups[seen.ground] = unknown
    level = harmless = np.zeros_like(overhead)
    depth = points[..., 2].copy()
    if plane:
        height, ground, step = measure_relief(
            points, seen.ground | seen.like_ground, plane, max_step
        )
        level, raised, dropped = np.abs(height) <= step, height > step, height < -step
        noise = _specks(raised | dropped) & (seen.ground | dropped)
        raised, dropped = raised & ~noise, dropped & ~noise
        # What is level, and joins something that is not, is the rim of that thing's mask.
        lying = _apart_from(level & seen.standing & seen.like_thing, raised)
        spilt = level & seen.standing & ~lying
        groups[spilt] = np.where(seen.like_ground[spilt], traversable, unknown)
        groups[level & seen.ground] = seen.groups[level & seen.ground]
        aloft = height > HEADROOM
        groups[raised & ~aloft & (overhead | (groups == unknown))] = obstacle
        groups[dropped] = hazard
        points[dropped] = plane.meet(points[dropped], ground[dropped])  # From its edge outward.
        points[noise] = np.nan
        depth[dropped] = 0
        overhead, harmless = aloft | (overhead & np.isnan(height)), spilt
    marked = chosen[groups] & ~harmless & np.isfinite(points[..., 2])
    obstacles = points[marked]
    points[overhead] = np.nan
    clear = np.where(level & ~marked, _beyond(depth), 0.95 * depth - 0.1)
    return PlannerView(groups, seen.confidence, points, obstacles, marked & ~overhead, clear)


def _with_holes(
    view: PlannerView, seen: Appearance, on_plane: Floats, turns: int, chosen: Flags
) -> PlannerView:
    """Mark the foot of what gives no depth and is no ground, such as glass or a black cat."""
    assert view.points is not None
    assert view.marked is not None
    assert view.clear is not None
    holes = np.isnan(view.clear) & chosen[seen.groups] & ~seen.like_ground & (seen.confidence > 0)
    holes = cv2.morphologyEx(holes.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0
    is_free = np.equal(view.groups, seen.groups) & seen.ground
    is_above_free = np.roll(turned(is_free.view(np.uint8), turns), -1, axis=0)
    is_above_free[-1] = 0
    feet = holes & (turned(is_above_free, -turns) > 0) & (on_plane[..., 2] < _FURTHEST_PROJECTION)
    view.points[feet], view.clear[holes] = on_plane[feet], 0
    obstacles = np.concatenate([view.obstacles, on_plane[feet]])
    return view._replace(obstacles=obstacles, marked=view.marked | feet)


def _by_projection(seen: Appearance, points: Floats, turns: int, chosen: Flags) -> PlannerView:
    """Lay the ground out on its plane. Of a thing that stands, only its foot has a place."""
    points[points[..., 2] > _FURTHEST_PROJECTION] = np.nan
    blocked = np.where(seen.standing, ~(seen.like_ground | seen.doubted), chosen[seen.groups])
    stands = turned((blocked & seen.standing).view(np.uint8), turns)
    foot, last = np.zeros_like(stands), max(len(stands) - MARGIN - 1, 0)
    foot[:last] = stands[:last] & (1 - stands[1 : last + 1])
    foot[last] = _barrier(stands[last], turned(points, turns)[last])
    hidden = turned(stands & (1 - foot), -turns).view(np.bool_)
    points[hidden] = np.nan
    marked = blocked & chosen[seen.groups] & np.isfinite(points[..., 2])
    clear = np.where(blocked, 0, _beyond(points[..., 2]))
    return PlannerView(seen.groups, seen.confidence, points, points[marked], marked, clear)


def _barrier(stands: NDArray[np.uint8], points: Floats) -> Flags:
    """Choose points of the lowest row, to stop a robot before what has its foot below the view.

    Such a thing is nearer than these points, so further to the side they would only mislead.
    """
    across = np.pad(np.nan_to_num(np.linalg.norm(np.diff(points, axis=0), axis=1)), (1, 0)).cumsum()
    is_ahead = np.abs(across - across[len(across) // 2]) < _BARRIER_WIDTH / 2
    is_due = (np.diff(across // _BARRIER_SPACING, prepend=-1) > 0) | (
        np.diff(stands, prepend=1) != 0
    )
    return np.asarray((stands > 0) & is_ahead & is_due)


def _beyond(depth: Floats) -> Floats:
    """Return a depth past free ground, since a pixel of it covers a long stretch."""
    return np.asarray(1.25 * depth + 0.1, np.float32)


def _specks(flags: Flags) -> Flags:
    _, parts, stats, _ = cv2.connectedComponentsWithStats(flags.view(np.uint8))
    return flags & (stats[:, cv2.CC_STAT_AREA] < _SPECK).take(np.asarray(parts, np.intp))


def _apart_from(flags: Flags, others: Flags) -> Flags:
    """Return the connected parts of `flags` that are not near any of `others`."""
    count, labels = cv2.connectedComponents(flags.view(np.uint8))
    parts, touched = np.asarray(labels, np.intp), np.zeros(count, bool)
    touched[parts[cv2.dilate(others.view(np.uint8), np.ones((5, 5), np.uint8)) > 0]] = True
    return flags & ~touched.take(parts)
