"""A keyframe's work: the way up, the names, and the reference for the frames after it."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from vfss_ros.engines.engine import Engine
from vfss_ros.errors import explain
from vfss_ros.segmentation.masks import CoarseMask
from vfss_ros.streaming.active_names import ActiveNames, Sighting
from vfss_ros.streaming.camera import CameraState, Keyframe
from vfss_ros.streaming.labellers import Labeller
from vfss_ros.streaming.worker import Worker
from vfss_ros.view import View


class KeyframeRunner:
    """A `live` one has a `worker` for keyframes, and another thread for a slow tagger."""

    def __init__(
        self, names: ActiveNames, labeller: Labeller, engine: Engine, *, live: bool
    ) -> None:
        self._names, self._labeller, self._live = names, labeller, live
        self._resetting = threading.Lock()
        self.count, self.errors, self.last_error = 0, 0, ""
        self.stage_seconds: dict[str, float] = {}
        if live:
            start = partial(Worker, on_error=self._count_failure, on_start=engine.use_own_queue)
            self.worker = start("keyframes")  # At a lower priority, a busy computer would stop it.
            self._tagger = start("tagger", niceness=10)  # It takes every core that it can get.

    def run(
        self, camera: CameraState, view: View, coarse: CoarseMask, stamp: float, now: float
    ) -> None:
        """Make `view`, whose labels so far are `coarse`, the keyframe of `camera`."""
        settings, last, labelled = self._names.settings, camera.keyframe, view
        with self.timed("keyframe"), camera.schedule.retrying_on_failure():
            if camera.known_turns(settings) is None:
                new_scene = coarse.novelty >= settings.scene_change
                view = camera.rotation.set_upright(view, now, new_scene=new_scene)
            if view is not labelled:
                (coarse,) = self._labeller.label([view], [None], settings.min_confidence)
            if self._live and self._names.is_slow:
                self._tagger.offer(partial(self._tag_slowly, camera, view, stamp), camera.name)
            else:
                camera.sighting = self._names.tag(view, stamp)
            with self._resetting:
                if camera.was_reset or not (camera.sighting or settings.pins):
                    return
                request = self._names.observe(camera.sighting or Sighting(stamp))
            before = last.reference if last and last.view.turns == view.turns else None
            reference = self._labeller.reference(view, self._names.prepare(request), coarse, before)
            camera.keyframe = Keyframe(view, stamp, now, reference)
            self.count += 1

    def reset(self, cameras: Iterable[CameraState]) -> None:
        """Forget the names that were seen, also by a keyframe of `cameras` that is under way."""
        with self._resetting:
            for camera in cameras:
                camera.was_reset = True
            self._names.vocabulary.reset()

    def close(self) -> None:
        """Let the work in hand finish, and end the threads."""
        if self._live:
            self.worker.close()
            self._tagger.close()

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Note the block's duration in `stage_seconds`."""
        start = time.perf_counter()
        yield
        self.stage_seconds[stage] = time.perf_counter() - start

    def _tag_slowly(self, camera: CameraState, view: View, stamp: float) -> None:
        """Keyframes go on with the last answer meanwhile."""
        with self.timed("tagger"), camera.schedule.retrying_on_failure():
            before, camera.sighting = camera.sighting, self._names.tag(view, stamp)
        if not before or {t.name for t in before.tags} != {t.name for t in camera.sighting.tags}:
            camera.schedule.forget_view()

    def _count_failure(self, error: Exception) -> None:
        self.last_error = explain(error)
        self.errors += 1
