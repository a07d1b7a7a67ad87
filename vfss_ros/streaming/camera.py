"""What a stream knows of each of its cameras."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vfss_ros.settings import Settings
from vfss_ros.streaming.active_names import Sighting
from vfss_ros.streaming.camera_health import CameraHealth
from vfss_ros.streaming.keyframe_schedule import KeyframeSchedule
from vfss_ros.streaming.rotation import RotationFinder
from vfss_ros.view import View


class Hints(NamedTuple):
    """What a robot knows of a camera that its pictures do not tell.

    Attributes:
        turns: the clockwise quarter turns that set its image upright.
        may_repeat: it is simulated and at rest, so the same picture again is no fault.
    """

    turns: int | None = None
    may_repeat: bool = False


class Keyframe(NamedTuple):
    """A keyframe that is done. `time` is when its frame came, on the schedule's clock."""

    view: View
    stamp: float
    time: float
    reference: Any


@dataclass
class CameraState:
    """Each field is swapped whole, so threads need no lock.

    Attributes:
        answered: when its last frame was labelled, on the steady clock.
        was_reset: a new state has taken its place.
    """

    name: str
    rotation: RotationFinder
    hints: Hints = field(default_factory=Hints)
    schedule: KeyframeSchedule = field(default_factory=KeyframeSchedule)
    health: CameraHealth = field(default_factory=CameraHealth)
    sighting: Sighting | None = None
    keyframe: Keyframe | None = None
    answered: float = -math.inf
    was_reset: bool = False
    _resembled: float = -math.inf

    def known_turns(self, settings: Settings) -> int | None:
        """Return the way up, unless only the picture can tell it."""
        return self.hints.turns if settings.turns is None else settings.turns

    def prepare(self, view: View, settings: Settings) -> tuple[View, Keyframe | None]:
        """Return `view` upright, and the last keyframe unless that was for another way up."""
        keyframe, turns = self.keyframe, self.known_turns(settings)
        if keyframe and turns not in (None, keyframe.view.turns):
            self.schedule.forget_view()
            keyframe = None
        return view.turned(keyframe.view.turns if keyframe else turns or 0), keyframe

    def is_outdated(self, view: View, source: Keyframe, settings: Settings, now: float) -> bool:
        """Tell whether `view` is tracked from a keyframe that should long have been replaced."""
        if view.thumbnail.resembles(source.view.thumbnail):
            self._resembled = now
        delay = now - max(source.time, self._resembled) - 1 / settings.tag_rate
        if delay > 0:
            self.schedule.forget_view()
        return delay > settings.max_label_delay
