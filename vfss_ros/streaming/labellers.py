"""The two ways from a keyframe to the masks of later frames.

`label` runs on every frame, with the last `reference` of its camera, at first None. `search`
answers one query. Each of the three may run in a thread of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfss_ros.engines.engine import DeviceArray
from vfss_ros.models import Models
from vfss_ros.profiles import KEY_CHANNELS
from vfss_ros.segmentation.masks import CoarseMask, outliner, refine, refiner
from vfss_ros.segmentation.segmenter import Query, Scores
from vfss_ros.view import View

HYSTERESIS = 2.0
"""By how much more than its own odds a name must lead to take a place from the one before it."""
STALE = 0.2
"""The share of a view that may be new to a keyframe which answers a question about it."""


Masks = list[CoarseMask]


@dataclass
class QueryReference:
    """The names of the last keyframe, and the scores of the last frame."""

    query: Query
    earlier: Scores | None


class DirectLabeller:
    """`accurate`: the whole model runs on every frame, and a keyframe only renews the names."""

    def __init__(self, models: Models, no_names: Query) -> None:
        self._models, self._no_names = models, no_names
        refiner(models)
        outliner(models)

    def label(
        self, views: Sequence[View], references: Sequence[QueryReference | None], least: float
    ) -> Masks:
        """Score each view against the names of its last keyframe."""
        masks = []
        for view, known in zip(views, references, strict=True):
            reference = known or QueryReference(self._no_names, None)
            scores = reference.earlier = reference.query(view, reference.earlier)
            masks.append(refine(self._models, view, scores, least, outline=True))
        return masks

    def reference(self, _view: View, query: Query, coarse: CoarseMask, _before: Any, /) -> Any:
        """Return the names."""
        return QueryReference(query, coarse.scores)

    def search(self, _keyframe: View, view: View, query: Query, least: float, /) -> CoarseMask:
        """Score `view` itself."""
        return refine(self._models, view, query(view), least)


@dataclass(frozen=True)
class TrackerReference:
    """A keyframe as the tracker needs it: its keys, `(1, places, slots)` scores and their ids.

    `source` is what the segmenter made of it, and steadies the next keyframe.
    """

    keys: DeviceArray
    scores: DeviceArray
    ids: NDArray[np.uint16]
    source: Scores | None = None


class TrackingLabeller:
    """`realtime`: only keyframes are scored, and a small network matches each frame to the last."""

    def __init__(self, models: Models, cameras: int) -> None:
        self._engine, self._size = models.engine, models.profile.tracker_size
        self._propagators = {n: refiner(models, "MaskPropagator", n) for n in {1, cameras}}
        self._encoder = refiner(models, "ReferenceEncoder")
        (columns, rows), slots = models.profile.places, models.profile.slots
        self._blank = TrackerReference(
            keys=self._engine.put(np.ones((1, KEY_CHANNELS, rows, columns), np.float32)),
            scores=self._engine.put(np.zeros((1, rows * columns, slots), np.float32)),
            ids=np.zeros(slots, np.uint16),
        )

    def label(
        self, views: Sequence[View], references: Sequence[TrackerReference | None], least: float
    ) -> Masks:
        """Carry each keyframe's scores to its view: in one batch, if all cameras have a frame."""
        if len(views) not in self._propagators:
            pairs = zip(views, references, strict=True)
            return [self.label([view], [reference], least)[0] for view, reference in pairs]
        engine, olds = self._engine, [reference or self._blank for reference in references]
        slots, confidence, novelty, scores = self._propagators[len(views)](
            engine.join([engine.resize(view.pixels, self._size)[None] for view in views]),
            engine.join([old.keys for old in olds]),
            engine.join([old.scores for old in olds]),
            engine.put(np.array([least], np.float32)),
        )
        return [
            CoarseMask(slots[n], confidence[n], old.ids, float(share), scores[n], scores[n, :, 0])
            for n, (old, share) in enumerate(zip(olds, engine.get(novelty), strict=True))
        ]

    def reference(self, view: View, query: Query, coarse: CoarseMask, before: Any) -> Any:
        """Score the keyframe, in favour of what was tracked to it, so that ties do not flicker."""
        fresh = self._encode(view, query(view, before and before.source))
        scores, tracked = self._engine.get(fresh.scores)[0], self._engine.get(coarse.scores)
        steady = favour(scores, fresh.ids, tracked, coarse.ids)
        return replace(fresh, scores=self._engine.put(steady[None]))

    def search(self, keyframe: View, view: View, query: Query, least: float) -> CoarseMask:
        """Score the keyframe, and carry that to `view`, unless much of `view` is new."""
        (coarse,) = self.label([view], [self._encode(keyframe, query(keyframe))], least)
        is_stale = coarse.novelty > STALE and keyframe is not view
        return self.search(view, view, query, least) if is_stale else coarse

    def _encode(self, view: View, scores: Scores) -> TrackerReference:
        keys, smoothed = self._encoder(self._engine.resize(view.pixels, self._size), scores.grid)
        return TrackerReference(keys, smoothed, scores.ids, scores)


Labeller = DirectLabeller | TrackingLabeller


def favour(
    scores: NDArray[Any], ids: NDArray[np.uint16], past: NDArray[Any], past_ids: NDArray[np.uint16]
) -> NDArray[np.float32]:
    """Shift `(places, slots)` scores toward the ids that held each place. Each sum is kept."""
    slots, past_slots = np.nonzero((ids[:, None] == past_ids) & (past_ids > 0))
    favoured = scores.astype(np.float32)
    favoured[:, slots] *= 1 + HYSTERESIS * past[:, past_slots]
    favoured[:, -1] *= 1 + HYSTERESIS * past[:, -1]
    favoured *= scores.sum(1, keepdims=True) / (favoured.sum(1, keepdims=True) + 1e-9)
    return favoured
