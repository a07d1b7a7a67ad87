"""The loaded networks of one profile, with the tagger and the segmenter built on them."""

import logging
import math
import time
from dataclasses import replace
from functools import cache, cached_property, partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.kit import Kit
from vfss_ros.result import GroundScores, Segmentation
from vfss_ros.runtime.engine import Engine, Graph, Held, Network, available_cores, turned
from vfss_ros.runtime.profiles import GROUND_SIZES, Profile
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query, Scores, Segmenter
from vfss_ros.settings import Settings
from vfss_ros.tagging.tagger import Tagger
from vfss_ros.vocabulary.registry import Vocabulary
from vfss_ros.vocabulary.space import NameSpace

if TYPE_CHECKING:
    from vfss_ros.segmentation.phrases import PhraseFinder
    from vfss_ros.tagging.describer import Describer

# By name, since all but the defaults import torch. Each is built from a `Kit`.
TAGGERS = {
    "lexicon": "vfss_ros.tagging.lexicon:LexiconTagger",
    "ram": "vfss_ros.tagging.ram:RamTagger",
    "cased": "vfss_ros.tagging.cased:CasedTagger",
    "vlm": "vfss_ros.tagging.vlm:VlmTagger",
}
SEGMENTERS = {
    "dense": "vfss_ros.segmentation.dense:DenseSegmenter",
    "catseg": "vfss_ros.segmentation.catseg:CatSegSegmenter",
}


class Picture(NamedTuple):
    """An image's labels at the networks' size, and the share of it that is new."""

    slots: Held
    confidence: Held
    ids: NDArray[np.uint16]
    novelty: float
    scores: Held = None
    unmatched: Held = None


class Parts:
    """What stills and streams are made from. With `overlapping`, keyframes run beside frames."""

    def __init__(
        self,
        settings: Settings,
        profile: Profile,
        engine: Engine,
        space: NameSpace,
        *,
        overlapping: bool,
    ) -> None:
        cores = min(settings.cores or available_cores(), available_cores())
        frame_threads = max(1, cores // 3) if overlapping else cores
        threads = max(1, cores - frame_threads) if overlapping else cores
        self.profile, self.engine = profile, engine
        self.limit_reached = "", -math.inf
        """The last limit that cost a mask some of its names, and when, on the steady clock."""
        self.kit = Kit(settings, profile, engine, space, threads)

        @cache
        def painter(name: str, batch: int = 1) -> Network:
            graph = Graph(f"painters.{name}", profile.name, batch)
            return engine.load(graph, threads=frame_threads)

        self.painter = painter
        """Loads a class of `vfss_ros.networks.painters`, once."""
        self._ground_scorer = cache(
            lambda shape: engine.load(Graph("ground.GroundScorer", shape), threads=frame_threads)
        )

    @cached_property
    def rotation_scorer(self) -> Network:
        """What tells the way up, which a fixed `rotation` never loads."""
        return self.engine.load(Graph("rotation.RotationScorer"), threads=self.kit.threads)

    @cached_property
    def tagger(self) -> Tagger:
        """The chosen tagger, which a fixed list never loads."""
        tagger: Tagger = resolve_name(TAGGERS[self.kit.settings.chosen_tagger])(self.kit)
        return tagger

    @cached_property
    def segmenter(self) -> Segmenter:
        """The chosen segmenter."""
        build = resolve_name(SEGMENTERS[self.kit.settings.chosen_segmenter])
        segmenter: Segmenter = build(self.kit)
        return segmenter

    @cached_property
    def describer(self) -> "Describer | None":
        """What words the names more richly, unless the text is plain."""
        if self.kit.settings.text == "plain":
            return None
        from vfss_ros.tagging.describer import Describer

        return Describer(self.kit.settings, self.engine)

    @cached_property
    def finder(self) -> "PhraseFinder":
        """What answers where a phrase is."""
        from vfss_ros.segmentation.phrases import PhraseFinder

        return PhraseFinder(self.kit)

    def report_limit(self, limit: str) -> None:
        """Note that names were left out of a mask. The log hears of a limit once."""
        text = f"some names are left out, since {limit}"
        if text != self.limit_reached[0]:
            logging.getLogger(__name__).warning(text)
        self.limit_reached = text, time.monotonic()

    def score(self, view: View, query: Query, earlier: Scores | None = None) -> Scores:
        """Run `query`, and report if `view` has more names than a mask can hold."""
        if (scores := query(view, earlier)).overflow:
            self.report_limit(f"a mask of {self.profile.name} holds {self.profile.max_names}")
        return scores

    def label(self, view: View, query: Query, least: float) -> Picture:
        """Score `view` and paint it, leaving out what is less confident than `least`."""
        return self.paint(view, self.score(view, query), least)

    def paint(self, view: View, scores: Scores, least: float) -> Picture:
        """Lay the `scores` of `view` onto its edges, unless their segmenter does that itself."""
        if scores.decode:
            slots, confidence = scores.decode(least)
        else:
            painter = self.painter("StillPainter")
            slots, confidence = painter(self.shrink(view), scores.grid, self.number(least))
        return Picture(slots, confidence, scores.ids, scores.unnamed)

    def finish(self, view: View, picture: Picture, vocabulary: Vocabulary) -> Segmentation:
        """Bring `picture` back from the device, as the input of `view` was."""
        upright = self.engine.enlarge(picture.slots, picture.confidence, picture.ids, view.size_wh)
        mask, confidence = (turned(each, -view.turns) for each in upright)
        if view.glance.dead is not None:
            live = cv2.resize(1 - view.glance.dead, mask.shape[::-1])
            mask, confidence = mask * live, confidence * live
        score_ground = partial(self._score_ground, view.pixels, picture.unmatched, view.turns)
        return Segmentation(mask, confidence, vocabulary, view.turns, score_ground=score_ground)

    def blank(self, view: View, vocabulary: Vocabulary) -> Segmentation:
        """Return the result of a view in which there is nothing to see."""
        blank = Segmentation.blank(
            view.size_wh[::-1] if view.turns % 2 else view.size_wh, vocabulary
        )
        return replace(blank, turns=view.turns, trouble=view.glance.blankness)

    def shrink(self, view: View) -> Held:
        """Return the image that the painters take."""
        return self.engine.resize(view.pixels, self.profile.tracker_size)

    def number(self, value: float) -> Held:
        """Return `value` as a network takes it."""
        return self.engine.put(np.array([value], np.float32))

    def _score_ground(self, pixels: Held, unmatched: Held, turns: int) -> GroundScores:
        height, width = pixels.shape[:2]
        distortions = {
            name: abs(math.log(width * rows / (height * columns)))
            for name, (columns, rows) in GROUND_SIZES.items()
        }
        shape = min(distortions, key=distortions.__getitem__)
        scores = self._ground_scorer(shape)(self.engine.resize(pixels, GROUND_SIZES[shape]))
        maps = [self.engine.get(each) for each in scores]
        if unmatched is not None:
            places = (
                self.engine.get(unmatched).astype(np.float32).reshape(self.profile.places[::-1])
            )
            maps.append(cv2.convertScaleAbs(cv2.resize(places, maps[0].shape[::-1]), alpha=255))
        return GroundScores(*(turned(each, -turns) for each in maps))
