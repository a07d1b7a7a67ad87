"""From a segmenter's scores to a mask: onto the image's edges, and up to its size."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.engines.engine import DeviceArray, Graph, Network
from vfss_ros.images.arrays import turned
from vfss_ros.models import Models
from vfss_ros.profiles import GROUND_SIZES
from vfss_ros.result import GroundScores, Segmentation
from vfss_ros.segmentation.prompts import find_prompts
from vfss_ros.segmentation.segmenter import Scores
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Vocabulary


class CoarseMask(NamedTuple):
    """An image's labels on the device, at the networks' size.

    Attributes:
        slots: for each pixel, an index into `ids`.
        novelty: the share of the image that is new.
        scores: what the labeller needs of it at a keyframe.
        unmatched: for each place, the chance that the keyframe did not show it.
    """

    slots: DeviceArray
    confidence: DeviceArray
    ids: NDArray[np.uint16]
    novelty: float
    scores: Any = None
    unmatched: DeviceArray | None = None


def refiner(models: Models, name: str = "StillRefiner", batch: int = 1) -> Network:
    """Load a class of `vfss_ros.networks.refinement`."""
    return models.network(Graph(f"refinement.{name}", models.profile.name, batch), every_frame=True)


def outliner(models: Models) -> Network:
    """Load SAM, for a profile that has `outlined` regions."""
    return models.network(Graph("outlines.Outliner", models.profile.name), every_frame=True)


def refine(
    models: Models, view: View, scores: Scores, least: float, *, outline: bool = False
) -> CoarseMask:
    """Lay `scores` onto the edges of `view`, and leave out what is less confident than `least`.

    With `outline`, the borders between names then move to SAM's, if the profile has that.
    """
    if scores.decode:
        slots, confidence = scores.decode(least)
    else:
        engine, count = models.engine, models.profile.outlined
        image = engine.resize(view.pixels, models.profile.tracker_size)
        threshold = engine.put(np.array([least], np.float32))
        slots, confidence, dots = refiner(models)(image, scores.grid, threshold)
        if outline and count:
            prompts = find_prompts(engine.get(slots)[1::4, 1::4], count)
            if prompts.slots.any():
                inputs = [engine.put(np.asarray(part)) for part in prompts]
                slots, confidence = outliner(models)(image, dots, threshold, *inputs)
    return CoarseMask(slots, confidence, scores.ids, scores.unnamed, scores)


def enlarge(models: Models, view: View, coarse: CoarseMask, vocabulary: Vocabulary) -> Segmentation:
    """Bring `coarse` back from the device, at the size and the way up of the input."""
    upright = models.engine.enlarge(coarse.slots, coarse.confidence, coarse.ids, view.size_wh)
    mask, confidence = (turned(each, -view.turns) for each in upright)
    if view.thumbnail.dead is not None:
        live = cv2.resize(1 - view.thumbnail.dead, mask.shape[::-1])
        mask, confidence = mask * live, confidence * live
    score_ground = partial(_score_ground, models, view.pixels, coarse.unmatched, view.turns)
    return Segmentation(mask, confidence, vocabulary, view.turns, score_ground=score_ground)


def blank_result(view: View, vocabulary: Vocabulary) -> Segmentation:
    """Return the result of a view in which there is nothing to see."""
    blank = Segmentation.blank(view.size_wh[::-1] if view.turns % 2 else view.size_wh, vocabulary)
    return replace(blank, turns=view.turns, trouble=view.thumbnail.blankness)


def _score_ground(
    models: Models, pixels: DeviceArray, unmatched: DeviceArray | None, turns: int
) -> GroundScores:
    engine, (height, width) = models.engine, pixels.shape[:2]
    distortions = {
        name: abs(math.log(width * rows / (height * columns)))
        for name, (columns, rows) in GROUND_SIZES.items()
    }
    shape = min(distortions, key=distortions.__getitem__)
    scorer = models.network(Graph("ground.GroundScorer", shape), every_frame=True)
    maps = [engine.get(each) for each in scorer(engine.resize(pixels, GROUND_SIZES[shape]))]
    if unmatched is not None:
        places = engine.get(unmatched).astype(np.float32).reshape(models.profile.places[::-1])
        maps.append(cv2.convertScaleAbs(cv2.resize(places, maps[0].shape[::-1]), alpha=255))
    return GroundScores(*(turned(each, -turns) for each in maps))
