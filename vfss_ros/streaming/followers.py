"""The two ways from a keyframe to the masks of later frames."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vfss_ros.parts import Parts
from vfss_ros.runtime.engine import Held
from vfss_ros.runtime.profiles import KEY_CHANNELS
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query, Scores

LOYALTY = 2.0
"""By how much more than its own odds a name must lead to take a place from the one before it."""


@dataclass(frozen=True)
class Memory:
    """A frame as the tracker remembers it: its keys, `(1, places, slots)` scores and their ids."""

    keys: Held
    scores: Held
    ids: NDArray[np.uint16]


@dataclass(frozen=True)
class Picture:
    """A frame's labels at the networks' size, and the share of it that is new."""

    slots: Held
    confidence: Held
    ids: NDArray[np.uint16]
    novelty: float
    scores: Held = None


class Follower(Protocol):
    """`paint` runs on every frame. `memorise` runs on keyframes, perhaps in another thread."""

    def paint(self, view: View, memory: Any, least: float) -> Picture:
        """Label `view` from what `memorise` last returned, which is None at first."""

    def memorise(self, view: View, query: Query, picture: Picture) -> Any:
        """Return what later frames need of this keyframe, which `paint` labelled as `picture`."""


class Rescorer:
    """`accurate`: the whole model runs on every frame, and a keyframe only renews the names."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._painter = parts.still_painter
        self._earlier: Scores | None = None

    def paint(self, view: View, memory: Query | None, least: float) -> Picture:
        """Score `view` against the names of the last keyframe."""
        query = memory or self._parts.segmenter.prepare((), discovered=True)
        scores = self._earlier = query(view, self._earlier)
        slots, confidence = self._parts.paint(self._painter, view, scores.grid, least=least)
        return Picture(slots, confidence, scores.ids, scores.unnamed)

    def memorise(self, view: View, query: Query, picture: Picture) -> Query:  # noqa: ARG002
        """Return the names."""
        return query


class Tracker:
    """`realtime`: only keyframes are scored, and a small network matches each frame to the last."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._painter, self._memoriser = parts.moving_painter, parts.memoriser
        (columns, rows), slots = parts.profile.places, parts.profile.slots
        self._blank = Memory(
            keys=parts.engine.put(np.ones((1, KEY_CHANNELS, rows, columns), np.float32)),
            scores=parts.engine.put(np.zeros((1, rows * columns, slots), np.float32)),
            ids=np.zeros(slots, np.uint16),
        )

    def paint(self, view: View, memory: Memory | None, least: float) -> Picture:
        """Carry the keyframe's scores to `view`."""
        old = memory or self._blank
        slots, confidence, novelty, scores = self._parts.paint(
            self._painter, view, old.keys, old.scores, least=least
        )
        share = float(self._parts.engine.get(novelty))
        return Picture(slots, confidence, old.ids, share, scores)

    def memorise(self, view: View, query: Query, picture: Picture) -> Memory:
        """Score the keyframe, in favour of what was tracked to it, so that ties do not flicker."""
        engine, scores = self._parts.engine, query(view)
        keys, settled = self._memoriser(self._parts.shrink(view), scores.grid)
        fresh, tracked = engine.get(settled)[0], engine.get(picture.scores)[0]
        steady = favour(fresh, scores.ids, tracked, picture.ids)
        return Memory(keys, engine.put(steady[None]), scores.ids)


def favour(
    scores: NDArray[Any], ids: NDArray[np.uint16], past: NDArray[Any], past_ids: NDArray[np.uint16]
) -> NDArray[np.float32]:
    """Shift `(places, slots)` scores toward the ids that held each place. Each sum is kept."""
    slots, past_slots = np.nonzero((ids[:, None] == past_ids) & (past_ids > 0))
    favoured = scores.astype(np.float32)
    favoured[:, slots] *= 1 + LOYALTY * past[:, past_slots]
    favoured *= scores.sum(1, keepdims=True) / (favoured.sum(1, keepdims=True) + 1e-9)
    return favoured
