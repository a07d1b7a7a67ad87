"""The frames of one or more cameras, labelled with ids that last."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from vfss_ros.errors import VfssError, explain
from vfss_ros.parts import Parts, Picture
from vfss_ros.result import Segmentation, StreamStatus
from vfss_ros.runtime.engine import Image
from vfss_ros.runtime.view import View
from vfss_ros.settings import Settings
from vfss_ros.streaming.followers import Follower, Rescorer, Tracker
from vfss_ros.streaming.names import Names, Sighting
from vfss_ros.streaming.schedule import Schedule
from vfss_ros.streaming.stills import locate, segment
from vfss_ros.streaming.watch import Watch
from vfss_ros.streaming.worker import Job, Worker
from vfss_ros.vocabulary.registry import Vocabulary

RECENT = 1.5
"""Seconds for which a keyframe answers questions about a view that has changed since."""
PAUSE = 0.25
"""Seconds without a frame, at least, after which a camera counts as slow."""


@dataclass
class _Camera:
    """What is known of one camera. Each field is swapped whole, so threads need no lock."""

    name: str
    schedule: Schedule = field(default_factory=Schedule)
    watch: Watch = field(default_factory=Watch)
    sighting: Sighting | None = None
    keyframe: tuple[View, float] | None = None
    memory: Any = None
    answered: float = -math.inf


class Stream:
    """Made by `Pipeline.stream`."""

    def __init__(
        self, parts: Parts, names: Names, settings: Settings, cameras: Sequence[str], *, live: bool
    ) -> None:
        self._parts, self._names, self._settings = parts, names, settings
        self._cameras = {name: _Camera(name) for name in cameras}
        tracks = parts.profile.name == "realtime"
        self._follower: Follower = Tracker(parts, len(cameras)) if tracks else Rescorer(parts)
        self._live = live
        if live:
            self._keyframer = Worker("keyframer", self._count_failure, parts.engine.give_way)
            self._thinker = Worker("thinker", self._count_failure, parts.engine.give_way)
        self._keyframes, self._errors, self._last_error = 0, 0, ""
        self._seconds: dict[str, float] = {}

    @property
    def settings(self) -> Settings:
        """Replace them to change rates, thresholds, pins and blocks as the stream runs."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._settings = settings
        for camera in self._cameras.values():
            camera.schedule.wake()

    @property
    def vocabulary(self) -> Vocabulary:
        """Every id given out so far."""
        return self._names.vocabulary

    @property
    def status(self) -> StreamStatus:
        """Counters and timings. Any thread may ask."""
        return StreamStatus(
            profile=self._parts.kit.settings.profile,
            device=self._parts.engine.device,
            keyframes=self._keyframes,
            keyframe_errors=self._errors,
            last_error=self._last_error,
            stage_seconds=self._seconds.copy(),
            troubles={name: camera.watch.trouble for name, camera in self._cameras.items()},
        )

    def process(self, image: Image, stamp: float, camera: str = "") -> Segmentation | None:
        """Label an RGB frame taken at `stamp` seconds. Call it from one thread.

        A live stream never waits for its tagger, and returns None until the first names are in.
        """
        return self.process_batch({camera: (image, stamp)})[camera]

    def process_batch(
        self, frames: Mapping[str, tuple[Image, float]], retries: Mapping[str, Job] | None = None
    ) -> dict[str, Segmentation | None]:
        """Do what `process` does, for an image and a stamp from each of several cameras.

        A slow camera has time to wait for its keyframe. In a live stream, a new scene from one
        that is in `retries` gives None, and that job runs once the frame is worth giving again.
        """
        cameras, retries = [self._camera(name) for name in frames], retries or {}
        memories = [camera.memory for camera in cameras]
        least = self._settings.min_confidence
        slow_since = time.monotonic() - max(PAUSE, self._seconds.get("keyframe", 0))
        with self._timed("segment"):
            views = [self._parts.kit.view(image) for image, _ in frames.values()]
            pictures = self._follower.paint(views, memories, least)
        rows = zip(cameras, views, frames.values(), memories, pictures, strict=True)
        results = {}
        for camera, view, (_, stamp), memory, picture in rows:
            retry = retries.get(camera.name) if camera.answered < slow_since else None
            named = memory is not None
            results[camera.name] = self._answer(camera, view, stamp, picture, retry, named=named)
            if camera.name in retries:
                camera.answered = time.monotonic()
        return results

    def segment(self, image: Image, stamp: float = 0.0) -> Segmentation:
        """Label a still with this stream's models and ids, and leave its cameras as they are."""
        still = segment(
            self._parts, self._names.apart(), self._parts.kit.view(image), self.settings
        )
        names = [known.name for known in still.vocabulary.classes]
        return still.under(self._names.register(names, stamp))

    def locate(self, phrase: str, image: Image, stamp: float, camera: str = "") -> Segmentation:
        """Mark `phrase` with id 1 in the newest frame of `camera`. Any thread may ask."""
        view = scored = self._parts.kit.view(image)
        if last := self._camera(camera).keyframe:
            keyframe, taken = last
            if abs(stamp - taken) < RECENT or view.glance.resembles(keyframe.glance):
                scored = keyframe
        return locate(self._parts, phrase, view, partial(self._follower.ask, scored))

    def reset(self) -> None:
        """Forget what was seen, and look afresh. Ids keep their meanings."""
        self._cameras = {name: _Camera(name, sighting=Sighting(0.0)) for name in self._cameras}
        self._names.reset()

    def adopt(self, vocabulary: Vocabulary) -> None:
        """Take over the ids of a saved vocabulary. It is refused if one of them is in other use."""
        self._names.adopt(vocabulary)

    def close(self) -> None:
        """Let the work in hand finish, and end the threads."""
        if self._live:
            self._keyframer.close()
            self._thinker.close()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _camera(self, name: str) -> _Camera:
        if name not in self._cameras:
            raise VfssError(f"no camera is called {name!r}; there are {list(self._cameras)}")
        return self._cameras[name]

    def _answer(
        self,
        camera: _Camera,
        view: View,
        stamp: float,
        picture: Picture,
        retry: Job | None,
        *,
        named: bool,
    ) -> Segmentation | None:
        """Start a keyframe if one is due, and finish `picture` if it has been `named`."""
        # A live camera's stamps may stall or jump. A recording's are all the time it has.
        now, settings = time.monotonic() if self._live else stamp, self._settings
        camera.watch.see(view.glance, now)
        if view.glance.blankness:
            return Segmentation.blank(view.size_wh, self._names.vocabulary)
        keyframe = partial(self._keyframe, camera, view, picture, stamp)
        busy = self._live and self._keyframer.renew(keyframe, camera.name)
        if not busy and camera.schedule.claim(view.glance, picture.novelty, settings, now):
            if not self._live:
                keyframe()
                (picture,) = self._follower.paint([view], [camera.memory], settings.min_confidence)
            elif retry and (not named or picture.novelty >= settings.scene_change):
                self._keyframer.offer(partial(_then, keyframe, retry), camera.name)
                return None
            else:
                self._keyframer.offer(keyframe, camera.name)
        if self._live and not named:
            return None
        with self._timed("enlarge"):
            return self._parts.finish(view, picture, self.vocabulary)

    def _keyframe(self, camera: _Camera, view: View, picture: Picture, stamp: float) -> None:
        settings = self._settings
        with self._timed("keyframe"), camera.schedule.waking_on_failure():
            if self._live and self._names.is_slow(settings):
                self._thinker.offer(partial(self._think, camera, view, stamp), camera.name)
            else:
                camera.sighting = self._names.sight(view, stamp, settings)
            if camera.sighting or settings.pins:
                query = self._names.look_for(camera.sighting or Sighting(stamp), settings)
                camera.memory = self._follower.memorise(view, query, picture, camera.memory)
                camera.keyframe = view, stamp
                self._keyframes += 1

    def _think(self, camera: _Camera, view: View, stamp: float) -> None:
        """Run a slow tagger. Keyframes go on with its last answer meanwhile."""
        with self._timed("tagger"), camera.schedule.waking_on_failure():
            before, camera.sighting = camera.sighting, self._names.sight(view, stamp, self.settings)
        if before is None or before.names != camera.sighting.names:
            camera.schedule.wake()

    def _count_failure(self, error: Exception) -> None:
        self._last_error = explain(error)
        self._errors += 1

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[stage] = time.perf_counter() - start


def _then(first: Job, second: Job) -> None:
    try:
        first()
    finally:
        second()
