"""One camera's frames, labelled with ids that last."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from vfss_ros.parts import Parts
from vfss_ros.result import Segmentation, StreamStatus
from vfss_ros.runtime.engine import Image
from vfss_ros.runtime.profiles import TABLE_ROWS
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query
from vfss_ros.settings import Settings
from vfss_ros.streaming.followers import Follower, Picture, Rescorer, Tracker
from vfss_ros.streaming.schedule import Schedule
from vfss_ros.vocabulary.registry import Tag, Vocabulary


@dataclass(frozen=True)
class _Snapshot:
    """All that a keyframe hands to the frames. It is swapped whole, so they need no lock."""

    vocabulary: Vocabulary
    memory: Any = None


class Stream:
    """Made by `Pipeline.stream`. Replace `settings` to change rates and thresholds as it runs."""

    def __init__(
        self, parts: Parts, settings: Settings, classes: Sequence[str], *, live: bool
    ) -> None:
        self.settings = settings
        self._parts = parts
        self._listed = [Tag(name) for name in classes]
        tracks = parts.profile.name == "realtime"
        self._follower: Follower = Tracker(parts) if tracks else Rescorer(parts)
        self._schedule = Schedule()
        self._snapshot = _Snapshot(Vocabulary())
        self._listed_query: Query | None = None
        if self._listed:
            listed = Vocabulary().observe(self._listed, 0.0, forget_after=0.0)
            self._listed_query = parts.segmenter.prepare(listed.classes, discovered=False)
        self._tagger = ThreadPoolExecutor(1, "tagger", parts.engine.give_way) if live else None
        self._job: Future[None] | None = None
        self._errors, self._last_error = 0, ""
        self._seconds: dict[str, float] = {}

    def process(self, image: Image, stamp: float) -> Segmentation | None:
        """Label an RGB frame taken at `stamp` seconds. Call it from one thread.

        A live stream never waits for its tagger, and returns None until the first names are in.
        """
        idle = self._job is None or self._job.done()
        snapshot, settings = self._snapshot, self.settings
        with self._timed("segment"):
            view = self._parts.view(image)
            picture = self._follower.paint(view, snapshot.memory, settings.min_confidence)
        # A live camera's stamps may stall or jump. A recording's are all the time it has.
        now = time.monotonic() if self._tagger else stamp
        if idle and self._schedule.claim(image, now, picture.novelty, settings):
            if self._tagger:
                self._job = self._tagger.submit(self._try_keyframe, view, picture, stamp)
            else:
                self._keyframe(view, picture, stamp)
                snapshot = self._snapshot
                picture = self._follower.paint(view, snapshot.memory, settings.min_confidence)
        if snapshot.memory is None:
            return None
        with self._timed("enlarge"):
            mask, confidence = self._parts.engine.enlarge(
                picture.slots, picture.confidence, picture.ids, view.size_wh
            )
        return Segmentation(mask, confidence, snapshot.vocabulary)

    @property
    def status(self) -> StreamStatus:
        """Counters and timings. Any thread may ask."""
        return StreamStatus(
            profile=self._parts.profile.name,
            device=self._parts.engine.device,
            keyframes=self._snapshot.vocabulary.revision,
            keyframe_errors=self._errors,
            last_error=self._last_error,
            stage_seconds=self._seconds.copy(),
        )

    def close(self) -> None:
        """Let the keyframe in hand finish, and end the tagger's thread."""
        if self._tagger:
            self._tagger.shutdown()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keyframe(self, view: View, picture: Picture, stamp: float) -> None:
        parts = self._parts
        with self._timed("keyframe"):
            tags = self._listed or parts.tagger.tag(view)
            vocabulary = self._snapshot.vocabulary.observe(
                tags, stamp, forget_after=self.settings.forget_after
            )
            query = self._listed_query or self._discovered_query(vocabulary, stamp)
            memory = self._follower.memorise(view, query, picture)
        self._snapshot = _Snapshot(vocabulary, memory)

    def _discovered_query(self, vocabulary: Vocabulary, stamp: float) -> Query:
        newest = sorted(vocabulary.active, key=lambda known: abs(stamp - known.last_seen))
        return self._parts.segmenter.prepare(newest[:TABLE_ROWS], discovered=True)

    def _try_keyframe(self, view: View, picture: Picture, stamp: float) -> None:
        try:
            self._keyframe(view, picture, stamp)
        except Exception as error:  # noqa: BLE001 (frames go on with the old names)
            self._last_error = f"{type(error).__name__}: {error}"
            self._errors += 1
            self._schedule.retry()

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[stage] = time.perf_counter() - start
