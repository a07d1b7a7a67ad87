"""The frames of one or more cameras, labelled with ids that last."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import Image
from vfss_ros.models import Models
from vfss_ros.result import Location, Segmentation, StreamStatus
from vfss_ros.segmentation.masks import CoarseMask, blank_result, enlarge
from vfss_ros.segmentation.segmenter import Request
from vfss_ros.settings import Settings
from vfss_ros.streaming.active_names import ActiveNames, Sighting
from vfss_ros.streaming.camera import CameraState, Hints, Keyframe
from vfss_ros.streaming.keyframes import KeyframeRunner
from vfss_ros.streaming.labellers import STALE, DirectLabeller, Labeller, TrackingLabeller
from vfss_ros.streaming.locating import locate
from vfss_ros.streaming.rotation import RotationFinder
from vfss_ros.streaming.stills import segment_still, upright_view
from vfss_ros.streaming.worker import Job
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Vocabulary

RECENT = 1.5
"""Seconds for which a keyframe answers questions about a view that has changed since."""
CUT = 0.5
"""The share of a view that is new, from which its tracked labels answer no question."""
LIMIT_SHOWN = 10.0
"""Seconds for which the status tells of a limit that was reached."""
PAUSE = 0.25
"""Seconds without a frame, at least, after which a camera counts as slow."""


Frames = Mapping[str, tuple[Image, float]]
"""An RGB image and its stamp in seconds, by the name of the camera."""
OnResult = Callable[[str, Segmentation], None]


class _Frame(NamedTuple):
    """An upright frame, and the keyframe that it is labelled from."""

    camera: CameraState
    stamp: float
    view: View
    keyframe: Keyframe | None


class Stream:
    """Made by `Pipeline.stream`."""

    def __init__(
        self, models: Models, names: ActiveNames, cameras: Sequence[str], *, live: bool
    ) -> None:
        self._models, self._names, self._live = models, names, live
        self._cameras = {name: CameraState(name, RotationFinder(models)) for name in cameras}
        self._tracks = models.profile.name == "realtime"
        self._labeller: Labeller = (
            TrackingLabeller(models, len(cameras))
            if self._tracks
            else DirectLabeller(models, names.prepare(Request({})))
        )
        self._keyframes = KeyframeRunner(names, self._labeller, models.engine, live=live)
        self._delayed, self._submitting = dict[str, View](), threading.Lock()

    @property
    def settings(self) -> Settings:
        """Replace them to change rates, thresholds, pins and blocks as the stream runs."""
        return self._names.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._names.settings = settings
        for camera in self._cameras.values():
            camera.schedule.forget_view()

    @property
    def vocabulary(self) -> Vocabulary:
        """Every id given out so far."""
        return self._names.vocabulary.current

    @property
    def status(self) -> StreamStatus:
        """Counters and timings. Any thread may ask."""
        (limit, reached), models = self._names.limit_reached, self._models
        return StreamStatus(
            profile="paper" if models.settings.profile == "paper" else models.profile.name,
            device=str(models.engine.device),
            keyframes=self._keyframes.count,
            keyframe_errors=self._keyframes.errors,
            last_error=self._keyframes.last_error,
            stage_seconds=self._keyframes.stage_seconds.copy(),
            troubles={name: camera.health.trouble for name, camera in self._cameras.items()},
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

    def process_batch(self, frames: Frames) -> dict[str, Segmentation | None]:
        """Do what `process` does, for a frame from each of several cameras."""
        return self._label(self._views(frames))

    def submit(self, frames: Frames, on_result: OnResult) -> None:
        """Label `frames`, and call `on_result(camera, result)` for each, in order.

        That happens at once, unless a slow camera of a live stream shows a new scene. Its result
        then comes from another thread, after its own keyframe, if no later frame has come by then.
        """
        with self._submitting:
            for name, result in self._label(self._views(frames), on_result).items():
                self._cameras[name].answered = time.monotonic()
                if result:
                    on_result(name, result)

    def cancel(self) -> None:
        """Give no result for the frames of `submit` that still wait."""
        with self._submitting:
            self._delayed.clear()

    def segment(self, image: Image, stamp: float = 0.0) -> Segmentation:
        """Label a still with this stream's models and ids, and leave its cameras as they are."""
        view = upright_view(self._models, image, self.settings)
        still = segment_still(self._models, self._names.fresh_copy(), view)
        names = [known.name for known in still.vocabulary.classes]
        return still.under(self._names.vocabulary.register(names, stamp))

    def locate(self, phrase: str, image: Image, stamp: float, camera: str = "") -> Location:
        """Mark `phrase` with id 1 in the newest frame of `camera`. Any thread may ask."""
        models, settings = self._models, self.settings
        view, last = self._camera(camera).prepare(models.view(image), settings)
        is_recent = last and abs(stamp - last.stamp) < RECENT
        is_usable = last and (is_recent or view.thumbnail.resembles(last.view.thumbnail))
        search = partial(self._labeller.search, last.view if last and is_usable else view)
        (coarse,) = self._labeller.label([view], [last and last.reference], settings.min_confidence)
        labels = enlarge(models, view, coarse, self.vocabulary)
        if coarse.novelty > CUT:
            labels = blank_result(view, self.vocabulary)
        up_to_date = bool(is_usable) and coarse.novelty <= STALE
        return locate(models, phrase, view, labels, settings, search, up_to_date=up_to_date)

    def reset(self) -> None:
        """Forget what was seen, and look afresh. Ids keep their meanings."""
        self._keyframes.reset(self._cameras.values())
        self._cameras = {
            name: CameraState(name, RotationFinder(self._models), old.hints, sighting=Sighting(0.0))
            for name, old in self._cameras.items()
        }

    def adopt(self, vocabulary: Vocabulary) -> None:
        """Take over the ids of a saved vocabulary. It is refused if one of them is in other use."""
        self._names.vocabulary.adopt(vocabulary)

    def save(self, path: Path) -> Vocabulary:
        """Write the vocabulary to `path`, and return what was written."""
        return self._names.vocabulary.save(path)

    def close(self) -> None:
        """Let the work in hand finish, and end the threads."""
        self._keyframes.close()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _camera(self, name: str) -> CameraState:
        if name not in self._cameras:
            raise VfssError(f"no camera is called {name!r}; there are {list(self._cameras)}")
        return self._cameras[name]

    def _views(self, frames: Frames) -> list[_Frame]:
        rows = [(self._camera(name), *frame) for name, frame in frames.items()]
        return [self._frame(each, self._models.view(image), stamp) for each, image, stamp in rows]

    def _frame(self, camera: CameraState, view: View, stamp: float) -> _Frame:
        self._delayed.pop(camera.name, None)
        return _Frame(camera, stamp, *camera.prepare(view, self.settings))

    def _label(
        self, frames: list[_Frame], on_delayed: OnResult | None = None
    ) -> dict[str, Segmentation | None]:
        references = [frame.keyframe and frame.keyframe.reference for frame in frames]
        with self._keyframes.timed("segment"):
            views = [frame.view for frame in frames]
            masks = self._labeller.label(views, references, self.settings.min_confidence)
        pairs = zip(frames, masks, strict=True)
        return {frame.camera.name: self._answer(frame, mask, on_delayed) for frame, mask in pairs}

    def _answer(
        self, frame: _Frame, coarse: CoarseMask, on_delayed: OnResult | None
    ) -> Segmentation | None:
        """Start a keyframe if one is due, and enlarge `coarse` if it has a source of names."""
        (camera, stamp, view, source), settings, runner = frame, self.settings, self._keyframes
        # A live camera's stamps may stall or jump. A recording's are all the time it has.
        now, is_tracked = time.monotonic() if self._live else stamp, self._live and self._tracks
        outdated = bool(is_tracked and source and camera.is_outdated(view, source, settings, now))
        if view.thumbnail.blankness:
            camera.health.update(view.thumbnail, now)
            return blank_result(view, self.vocabulary)
        keyframe = partial(runner.run, camera, view, coarse, stamp, now)
        busy = self._live and runner.worker.renew(keyframe, camera.name)
        if not busy and camera.schedule.claim(view.thumbnail, coarse.novelty, settings, now):
            is_new = not source or outdated or coarse.novelty >= settings.scene_change
            is_slow = now - camera.answered > max(PAUSE, runner.stage_seconds.get("keyframe", 0))
            if not self._live:
                keyframe()
                if not (done := camera.keyframe):  # Another thread has reset the stream.
                    return blank_result(view, self.vocabulary)
                view = done.view
                (coarse,) = self._labeller.label([view], [done.reference], settings.min_confidence)
            elif on_delayed and is_slow and is_new:
                self._delayed[camera.name] = view
                job = partial(self._answer_after, keyframe, frame, on_delayed)
                runner.worker.offer(job, camera.name)
                return None
            else:
                runner.worker.offer(keyframe, camera.name)
        may_repeat = camera.hints.may_repeat
        camera.health.update(view.thumbnail, now, may_repeat=may_repeat, outdated=outdated)
        if self._live and not source:
            return None
        with runner.timed("enlarge"):
            result = enlarge(self._models, view, coarse, self.vocabulary)
        return replace(result, trouble=camera.health.trouble)

    def _answer_after(self, keyframe: Job, frame: _Frame, on_result: OnResult) -> None:
        try:
            keyframe()
        finally:
            with self._submitting:
                if self._delayed.get(name := frame.camera.name) is frame.view:
                    again = self._frame(self._cameras[name], frame.view, frame.stamp)
                    if result := self._label([again])[name]:
                        on_result(name, result)
