"""Which way up a camera is, by its pictures."""

import math

import numpy as np

from vfss_ros.engines.engine import Graph
from vfss_ros.models import Models
from vfss_ros.profiles import ROTATION_SIZE
from vfss_ros.view import View

RECHECK, RETRY = 5.0, 1.0
"""Seconds after which the way up is checked again, if it has ever been clear and if not."""
_OBVIOUS, _CLEAR, _LIKELY = 3.0, 2.0, 1.5
"""Leads in log-chance: one that needs no second look, one that overturns what was clear, and one
that overturns what was only assumed."""


class RotationFinder:
    """Takes a picture for upright until it shows otherwise. A bare floor or wall shows nothing."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._checked, self._was_clear = -math.inf, False

    def set_upright(self, view: View, now: float = 0.0, *, new_scene: bool = True) -> View:
        """Return `view` itself if it is upright, and otherwise a view that is turned further."""
        if abs(now - self._checked) < (RECHECK if self._was_clear else RETRY) and not new_scene:
            return view
        engine, score = self._models.engine, self._models.network(Graph("rotation.RotationScorer"))
        small = engine.resize(view.pixels, ROTATION_SIZE)
        chances = [engine.get(score(small)[0])]
        if chances[0][0] - chances[0][1:].max() < _OBVIOUS:  # Three more looks cancel its bias.
            chances += [np.roll(engine.get(score(engine.turn(small, n))[0]), n) for n in (1, 2, 3)]
        mean = np.mean(chances, axis=0)
        second, best = np.argsort(mean)[-2:].tolist()
        needed = _CLEAR if self._was_clear else _LIKELY
        self._checked = now
        self._was_clear |= bool(mean[best] - mean[second] >= _CLEAR)
        return view.turned(view.turns + best) if mean[best] - mean[0] >= needed else view
