"""What is ground by the picture alone: its name and its looks must agree."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.result import GroundScores, Segmentation
from vfss_ros.spatial.ground.plane import Flags
from vfss_ros.spatial.group_files import TRAVERSABLE, UNKNOWN
from vfss_ros.spatial.groups import LIVING, ROUGH, Grouping

# Chances from the ground network, of 255. They were chosen on NYUv2, CamVid and KITTI.
_MOST_THING, _MOST_ABOVE_SURROUNDINGS = 80, 19
_SURE_GROUND, _PROBABLE_THING = 210, 100
_SURROUNDINGS = np.ones((9, 9), np.uint8)
_UNSURE_NAME, _SPILL = 150, 4
"""Below this confidence, a thing's name yields to ground for this many pixels around the ground."""
_NEW, _NEW_GAIN = 6, 5
"""A thing counts once more for each `_NEW` in the chance that it is new, up to `_NEW_GAIN`."""


class Appearance(NamedTuple):
    """The planner's pixels before any geometry: `(rows, columns)` each.

    Attributes:
        groups: indices into `Grouping.names`.
        confidence: in the pixel's name, from 0 to 255.
        ground: it is `traversable` or `rough`.
        standing: whatever it shows would rise above the ground, unlike a puddle.
        like_ground: it surely looks like ground, whatever its name.
        like_thing: both its name and its looks say that it is a thing.
        doubted: it has a ground's name and is more likely ground than not, yet it is not sure.
    """

    groups: NDArray[np.uint8]
    confidence: NDArray[np.uint8]
    ground: Flags
    standing: Flags
    like_ground: Flags
    like_thing: Flags
    doubted: Flags


def judge_appearance(
    result: Segmentation,
    pick: Callable[[NDArray[Any]], NDArray[Any]],
    grouping: Grouping,
    least_confidence: float,
) -> Appearance:
    """Judge the pixels that `pick` takes from `result`."""
    unknown, traversable = map(grouping.names.index, (UNKNOWN, TRAVERSABLE))
    ids, confidence = pick(result.mask), pick(result.confidence)
    groups = grouping.table(result.vocabulary).take(ids)
    named_ground = np.isin(grouping.names, (TRAVERSABLE, ROUGH)).take(groups)
    standing = grouping.standing(result.vocabulary).take(ids)
    ground = named_ground & (confidence >= least_confidence * 255)
    like_ground, like_thing = np.zeros_like(ground), standing & (groups != unknown)
    doubted = np.zeros_like(ground)
    if result.trouble:
        ground[:] = False
    elif scores := result.ground_scores:
        is_ground, is_thing, may_be_thing = map(pick, (scores.ground, scores.thing, _doubt(scores)))
        like_ground = (is_ground >= _SURE_GROUND) & (ids > 0) & ~may_be_thing
        like_thing &= (is_thing >= _PROBABLE_THING) & (confidence >= _UNSURE_NAME)
        ground &= ~may_be_thing
        doubted = named_ground & ~ground & (is_thing < _PROBABLE_THING)
    groups[named_ground & ~ground] = unknown
    standing |= named_ground & ~ground
    is_living = np.equal(grouping.names, LIVING).take(groups)
    spilt = like_ground & standing & ~is_living & (confidence < _UNSURE_NAME)
    spilt &= ~named_ground  # `least_confidence` is the user's word.
    free = groups == traversable
    for _ in range(_SPILL):
        free |= spilt & (cv2.dilate(free.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)
    groups[free] = traversable
    ground |= free
    return Appearance(groups, confidence, ground, standing, like_ground, like_thing, doubted)


def _doubt(scores: GroundScores) -> Flags:
    """Return where a thing may be. Less will do if it stands out, or is new since the keyframe."""
    thing = scores.thing.astype(np.float32)
    if scores.new is not None:
        thing *= 1 + np.minimum(scores.new / np.float32(_NEW), _NEW_GAIN)
    peaks = cv2.morphologyEx(thing, cv2.MORPH_TOPHAT, _SURROUNDINGS)
    return np.asarray((thing > _MOST_THING) | (peaks > _MOST_ABOVE_SURROUNDINGS))
