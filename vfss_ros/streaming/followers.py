"""The two ways from a keyframe to the masks of later frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vfss_ros.parts import Parts, Picture
from vfss_ros.runtime.engine import Held
from vfss_ros.runtime.profiles import KEY_CHANNELS
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query, Request, Scores

LOYALTY = 2.0
"""By how much more than its own odds a name must lead to take a place from the one before it."""
STALE = 0.2
"""The share of a view that may be new to a keyframe which answers a question about it."""


@dataclass(frozen=True)
class Memory:
    """A frame as the tracker remembers it: its keys, `(1, places, slots)` scores and their ids.

    `source` is what the segmenter made of it, and steadies the next keyframe.
    """

    keys: Held
    scores: Held
    ids: NDArray[np.uint16]
    source: Scores | None = None


@dataclass
class Lookout:
    """The names of the last keyframe, and the scores of the last frame."""

    query: Query
    earlier: Scores | None


class Follower(Protocol):
    """`paint` runs on every frame. The others may run in other threads."""

    def paint(self, views: Sequence[View], memories: Sequence[Any], least: float) -> list[Picture]:
        """Label each view from what `memorise` last returned for its camera, at first None."""

    def memorise(self, view: View, query: Query, picture: Picture, memory: Any) -> Any:
        """Return what replaces `memory`, from a keyframe that `paint` labelled as `picture`."""

    def ask(self, keyframe: View, view: View, query: Query, least: float) -> Picture:
        """Label `view` for one `query`. The features of the recent `keyframe` are at hand."""


class Rescorer:
    """`accurate`: the whole model runs on every frame, and a keyframe only renews the names."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._nothing = parts.segmenter.prepare(Request({}))
        parts.painter("StillPainter")

    def paint(
        self, views: Sequence[View], memories: Sequence[Lookout | None], least: float
    ) -> list[Picture]:
        """Score each view against the names of its last keyframe."""
        pictures = []
        for view, memory in zip(views, memories, strict=True):
            lookout = memory or Lookout(self._nothing, None)
            scores = lookout.earlier = self._parts.score(view, lookout.query, lookout.earlier)
            pictures.append(self._parts.paint(view, scores, least)._replace(scores=scores))
        return pictures

    def memorise(self, view: View, query: Query, picture: Picture, memory: Any) -> Lookout:  # noqa: ARG002
        """Return the names."""
        return Lookout(query, picture.scores)

    def ask(self, keyframe: View, view: View, query: Query, least: float) -> Picture:  # noqa: ARG002
        """Score `view` itself."""
        return self._parts.label(view, query, least)


class Tracker:
    """`realtime`: only keyframes are scored, and a small network matches each frame to the last."""

    def __init__(self, parts: Parts, cameras: int) -> None:
        self._parts = parts
        self._painters = {n: parts.painter("MovingPainter", n) for n in {1, cameras}}
        self._memoriser = parts.painter("Memoriser")
        (columns, rows), slots = parts.profile.places, parts.profile.slots
        self._blank = Memory(
            keys=parts.engine.put(np.ones((1, KEY_CHANNELS, rows, columns), np.float32)),
            scores=parts.engine.put(np.zeros((1, rows * columns, slots), np.float32)),
            ids=np.zeros(slots, np.uint16),
        )

    def paint(
        self, views: Sequence[View], memories: Sequence[Memory | None], least: float
    ) -> list[Picture]:
        """Carry each keyframe's scores to its view: in one batch, if all cameras have a frame."""
        parts, join = self._parts, self._parts.engine.join
        if len(views) not in self._painters:
            pairs = zip(views, memories, strict=True)
            return [self.paint([view], [memory], least)[0] for view, memory in pairs]
        olds = [memory or self._blank for memory in memories]
        slots, confidence, novelty, scores = self._painters[len(views)](
            join([parts.shrink(view)[None] for view in views]),
            join([old.keys for old in olds]),
            join([old.scores for old in olds]),
            parts.number(least),
        )
        return [
            Picture(slots[n], confidence[n], old.ids, float(share), scores[n], scores[n, :, 0])
            for n, (old, share) in enumerate(zip(olds, parts.engine.get(novelty), strict=True))
        ]

    def memorise(self, view: View, query: Query, picture: Picture, memory: Memory | None) -> Memory:
        """Score the keyframe, in favour of what was tracked to it, so that ties do not flicker."""
        engine, before = self._parts.engine, memory.source if memory else None
        fresh = self._remember(view, self._parts.score(view, query, before))
        scores, tracked = engine.get(fresh.scores)[0], engine.get(picture.scores)
        steady = favour(scores, fresh.ids, tracked, picture.ids)
        return replace(fresh, scores=engine.put(steady[None]))

    def ask(self, keyframe: View, view: View, query: Query, least: float) -> Picture:
        """Score the keyframe, and carry that to `view`, unless much of `view` is new."""
        (picture,) = self.paint([view], [self._remember(keyframe, query(keyframe))], least)
        is_stale = picture.novelty > STALE and keyframe is not view
        return self.ask(view, view, query, least) if is_stale else picture

    def _remember(self, view: View, scores: Scores) -> Memory:
        keys, settled = self._memoriser(self._parts.shrink(view), scores.grid)
        return Memory(keys, settled, scores.ids, scores)


def favour(
    scores: NDArray[Any], ids: NDArray[np.uint16], past: NDArray[Any], past_ids: NDArray[np.uint16]
) -> NDArray[np.float32]:
    """Shift `(places, slots)` scores toward the ids that held each place. Each sum is kept."""
    slots, past_slots = np.nonzero((ids[:, None] == past_ids) & (past_ids > 0))
    favoured = scores.astype(np.float32)
    favoured[:, slots] *= 1 + LOYALTY * past[:, past_slots]
    favoured[:, -1] *= 1 + LOYALTY * past[:, -1]
    favoured *= scores.sum(1, keepdims=True) / (favoured.sum(1, keepdims=True) + 1e-9)
    return favoured
