"""What is ground by the picture alone: its name and its looks must agree."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.result import GroundScores, Segmentation
from vfss_ros.spatial.group_files import TRAVERSABLE, UNKNOWN
from vfss_ros.spatial.groups import ROUGH, Grouping
from vfss_ros.spatial.plane import Flags

# Chances from the ground network, of 255. They were chosen on the tuning halves.
_MOST_THING, _MOST_ABOVE_SURROUNDINGS = 150, 45
_SURE_GROUND, _SURE_THING = 215, 230
_SURROUNDINGS = np.ones((9, 9), np.uint8)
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
        like_thing: it surely is something, by its looks, or by its looks and its name.
    """

    groups: NDArray[np.uint8]
    confidence: NDArray[np.uint8]
    ground: Flags
    standing: Flags
    like_ground: Flags
    like_thing: Flags


def judge_appearance(
    result: Segmentation,
    pick: Callable[[NDArray[Any]], NDArray[Any]],
    grouping: Grouping,
    least_confidence: float,
) -> Appearance:
    """Judge the pixels that `pick` takes from `result`."""
    unknown = grouping.names.index(UNKNOWN)
    ids, confidence = pick(result.mask), pick(result.confidence)
    groups = grouping.table(result.vocabulary).take(ids)
    named_ground = np.isin(grouping.names, (TRAVERSABLE, ROUGH)).take(groups)
    standing = grouping.standing(result.vocabulary).take(ids)
    ground = named_ground & (confidence >= least_confidence * 255)
    like_ground, like_thing = np.zeros_like(ground), standing & (groups != unknown)
    if result.trouble:
        ground[:] = False
    elif scores := result.ground_scores:
        is_ground, is_thing, may_be_thing = map(pick, (scores.ground, scores.thing, _doubt(scores)))
        like_ground = (is_ground >= _SURE_GROUND) & (ids > 0) & ~may_be_thing
        like_thing = (like_thing & (is_ground < 128)) | (is_thing >= _SURE_THING)
        ground &= ~may_be_thing
    groups[named_ground & ~ground] = unknown
    standing |= named_ground & ~ground
    return Appearance(groups, confidence, ground, standing, like_ground, like_thing)


def _doubt(scores: GroundScores) -> Flags:
    """Return where a thing may be. Less will do if it stands out, or is new since the keyframe."""
    thing = scores.thing.astype(np.float32)
    if scores.new is not None:
        thing *= 1 + np.minimum(scores.new / np.float32(_NEW), _NEW_GAIN)
    peaks = cv2.morphologyEx(thing, cv2.MORPH_TOPHAT, _SURROUNDINGS)
    return np.asarray((thing > _MOST_THING) | (peaks > _MOST_ABOVE_SURROUNDINGS))
