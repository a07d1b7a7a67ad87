"""The frames of one or more cameras, labelled with ids that last."""

import math
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from vfss_ros.errors import VfssError, explain
from vfss_ros.parts import Parts, Picture
from vfss_ros.result import Location, Segmentation, StreamStatus
from vfss_ros.runtime.engine import Image
from vfss_ros.runtime.view import View
from vfss_ros.settings import Settings
from vfss_ros.streaming.followers import STALE, Follower, Rescorer, Tracker
from vfss_ros.streaming.locating import locate
from vfss_ros.streaming.names import Names, Sighting
from vfss_ros.streaming.rotation import RotationFinder
from vfss_ros.streaming.schedule import Schedule
from vfss_ros.streaming.stills import segment, upright_view
from vfss_ros.streaming.watch import Watch
from vfss_ros.streaming.worker import Job, Worker
from vfss_ros.vocabulary.registry import Vocabulary

RECENT = 1.5
"""Seconds for which a keyframe answers questions about a view that has changed since."""
CUT = 0.5
"""The share of a view that is new, from which its tracked labels answer no question."""
LIMIT_SHOWN = 10.0
"""Seconds for which the status tells of a limit that was reached."""
PAUSE = 0.25
"""Seconds without a frame, at least, after which a camera counts as slow."""


class Hints(NamedTuple):
    """What a robot knows of a camera that its pictures do not tell.

    Attributes:
        turns: the clockwise quarter turns that set its image upright.
        may_repeat: it is simulated and at rest, so the same picture again is no fault.
    """

    turns: int | None = None
    may_repeat: bool = False


class _Keyframe(NamedTuple):
    """A keyframe that is done. `time` is when its frame came, on the schedule's clock."""

    view: View
    stamp: float
    time: float
    memory: Any


@dataclass
class _Camera:
    """What is known of one camera. Each field is swapped whole, so threads need no lock."""

    name: str
    rotation: RotationFinder
    hints: Hints = field(default_factory=Hints)
    schedule: Schedule = field(default_factory=Schedule)
    watch: Watch = field(default_factory=Watch)
    sighting: Sighting | None = None
    keyframe: _Keyframe | None = None
    resembled: float = -math.inf
    answered: float = -math.inf


class Stream:
    """Made by `Pipeline.stream`."""

    def __init__(
        self, parts: Parts, names: Names, settings: Settings, cameras: Sequence[str], *, live: bool
    ) -> None:
        self._parts, self._names, self._settings = parts, names, settings
        self._cameras = {name: _Camera(name, RotationFinder(parts)) for name in cameras}
        self._tracks = parts.profile.name == "realtime"
        self._follower: Follower = Tracker(parts, len(cameras)) if self._tracks else Rescorer(parts)
        self._live, self._resetting = live, threading.Lock()
        if live:
            start = partial(Worker, on_error=self._count_failure, on_start=parts.engine.give_way)
            self._keyframer = start("keyframer")  # At a lower priority, a busy computer starves it.
            self._thinker = start("thinker", niceness=10)  # It takes every core that it can get.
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
        return self._names.vocabulary.current

    @property
    def status(self) -> StreamStatus:
        """Counters and timings. Any thread may ask."""
        limit, reached = self._parts.limit_reached
        return StreamStatus(
            profile=self._parts.kit.settings.profile,
            device=self._parts.engine.device,
            keyframes=self._keyframes,
            keyframe_errors=self._errors,
            last_error=self._last_error,
            stage_seconds=self._seconds.copy(),
            troubles={name: camera.watch.trouble for name, camera in self._cameras.items()},
            storage_error=self._names.vocabulary.storage_error,
            limit_reached=limit if time.monotonic() - reached < LIMIT_SHOWN else "",
        )

    def hint(self, hints: Hints, camera: str = "") -> None:
        """Tell what is known of `camera` from now on. The `rotation` setting overrides it."""
        self._camera(camera).hints = hints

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
        keyframes = [self._usable_keyframe(camera) for camera in cameras]
        memories = [keyframe and keyframe.memory for keyframe in keyframes]
        least = self._settings.min_confidence
        slow_since = time.monotonic() - max(PAUSE, self._seconds.get("keyframe", 0))
        with self._timed("segment"):
            views = [
                self._view(image, camera, keyframe)
                for (image, _), camera, keyframe in zip(
                    frames.values(), cameras, keyframes, strict=True
                )
            ]
            pictures = self._follower.paint(views, memories, least)
        rows = zip(cameras, views, frames.values(), keyframes, pictures, strict=True)
        results = {}
        for camera, view, (_, stamp), keyframe, picture in rows:
            retry = retries.get(camera.name) if camera.answered < slow_since else None
            results[camera.name] = self._answer(camera, view, stamp, picture, keyframe, retry)
            if camera.name in retries:
                camera.answered = time.monotonic()
        return results

    def segment(self, image: Image, stamp: float = 0.0) -> Segmentation:
        """Label a still with this stream's models and ids, and leave its cameras as they are."""
        view = upright_view(self._parts, image, self.settings)
        still = segment(self._parts, self._names.apart(), view, self.settings)
        names = [known.name for known in still.vocabulary.classes]
        return still.under(self._names.vocabulary.register(names, stamp))

    def locate(self, phrase: str, image: Image, stamp: float, camera: str = "") -> Location:
        """Mark `phrase` with id 1 in the newest frame of `camera`. Any thread may ask."""
        last = self._usable_keyframe(source := self._camera(camera))
        view = scored = self._view(image, source, last)
        if last and (abs(stamp - last.stamp) < RECENT or view.glance.resembles(last.view.glance)):
            scored = last.view
        settings, ask = self._settings, partial(self._follower.ask, scored)
        (picture,) = self._follower.paint([view], [last and last.memory], settings.min_confidence)
        labels = self._parts.finish(view, picture, self.vocabulary)
        if picture.novelty > CUT:
            labels = self._parts.blank(view, self.vocabulary)
        up_to_date = scored is not view and picture.novelty <= STALE
        return locate(self._parts, phrase, view, labels, settings, ask, up_to_date=up_to_date)

    def reset(self) -> None:
        """Forget what was seen, and look afresh. Ids keep their meanings."""
        with self._resetting:
            self._cameras = {
                name: _Camera(name, RotationFinder(self._parts), old.hints, sighting=Sighting(0.0))
                for name, old in self._cameras.items()
            }
            self._names.vocabulary.reset()

    def adopt(self, vocabulary: Vocabulary) -> None:
        """Take over the ids of a saved vocabulary. It is refused if one of them is in other use."""
        self._names.vocabulary.adopt(vocabulary)

    def save(self, path: Path) -> Vocabulary:
        """Write the vocabulary to `path`, and return what was written."""
        return self._names.vocabulary.save(path)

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

    def _known_turns(self, camera: _Camera) -> int | None:
        return camera.hints.turns if self._settings.turns is None else self._settings.turns

    def _usable_keyframe(self, camera: _Camera) -> _Keyframe | None:
        """Return the last keyframe, unless it was taken for another way up than is now known."""
        keyframe = camera.keyframe
        if keyframe and self._known_turns(camera) not in (None, keyframe.view.turns):
            camera.schedule.wake()
            return None
        return keyframe

    def _view(self, image: Image, camera: _Camera, keyframe: _Keyframe | None) -> View:
        turns = keyframe.view.turns if keyframe else self._known_turns(camera)
        return self._parts.kit.view(image).turned(turns or 0)

    def _answer(
        self,
        camera: _Camera,
        view: View,
        stamp: float,
        picture: Picture,
        source: _Keyframe | None,
        retry: Job | None,
    ) -> Segmentation | None:
        """Start a keyframe if one is due, and finish `picture` if it has a `source` of names."""
        # A live camera's stamps may stall or jump. A recording's are all the time it has.
        now, settings = time.monotonic() if self._live else stamp, self._settings
        outdated = self._is_outdated(camera, view, source, now)
        if view.glance.blankness:
            camera.watch.see(view.glance, now)
            return self._parts.blank(view, self.vocabulary)
        keyframe = partial(self._keyframe, camera, view, picture, stamp, now)
        busy = self._live and self._keyframer.renew(keyframe, camera.name)
        if not busy and camera.schedule.claim(view.glance, picture.novelty, settings, now):
            if not self._live:
                keyframe()
                if not (done := camera.keyframe):  # Another thread has reset the stream.
                    return self._parts.blank(view, self.vocabulary)
                view = done.view
                (picture,) = self._follower.paint([view], [done.memory], settings.min_confidence)
            elif retry and (not source or outdated or picture.novelty >= settings.scene_change):
                self._keyframer.offer(partial(_then, keyframe, retry), camera.name)
                return None
            else:
                self._keyframer.offer(keyframe, camera.name)
        camera.watch.see(view.glance, now, may_repeat=camera.hints.may_repeat, outdated=outdated)
        if self._live and not source:
            return None
        with self._timed("enlarge"):
            result = self._parts.finish(view, picture, self.vocabulary)
        return replace(result, trouble=camera.watch.trouble)

    def _is_outdated(
        self, camera: _Camera, view: View, source: _Keyframe | None, now: float
    ) -> bool:
        """Tell whether `view` is tracked from a keyframe that should long have been replaced."""
        if not (self._live and self._tracks and source):
            return False
        if view.glance.resembles(source.view.glance):
            camera.resembled = now
        delay = now - max(source.time, camera.resembled) - 1 / self._settings.tag_rate
        if delay > 0:
            camera.schedule.wake()
        return delay > self._settings.max_label_delay

    def _keyframe(
        self, camera: _Camera, view: View, picture: Picture, stamp: float, now: float
    ) -> None:
        settings, last = self._settings, camera.keyframe
        with self._timed("keyframe"), camera.schedule.waking_on_failure():
            painted = view
            if self._known_turns(camera) is None:
                new_scene = picture.novelty >= settings.scene_change
                view = camera.rotation.set_upright(view, now, new_scene=new_scene)
            if view is not painted:
                (picture,) = self._follower.paint([view], [None], settings.min_confidence)
            if self._live and self._names.is_slow(settings):
                self._thinker.offer(partial(self._think, camera, view, stamp), camera.name)
            else:
                camera.sighting = self._names.sight(view, stamp, settings)
            if camera.sighting or settings.pins:
                with self._resetting:
                    if camera is not self._cameras[camera.name]:
                        return  # It was seen before a reset.
                    request = self._names.observe(
                        camera.sighting or Sighting(stamp), self._settings
                    )
                query = self._names.prepare(request)
                memory = last.memory if last and last.view.turns == view.turns else None
                memory = self._follower.memorise(view, query, picture, memory)
                camera.keyframe = _Keyframe(view, stamp, now, memory)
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
