"""Which way up a camera is, by its pictures."""

import math

import numpy as np

from vfss_ros.parts import Parts
from vfss_ros.runtime.profiles import ROTATION_SIZE
from vfss_ros.runtime.view import View

RECHECK = 5.0
"""Seconds after which a way up that was clear is checked again, unless the scene changes first."""
_CLEAR = 3.0
"""A lead in log-chance. It confirms a way up, and only such a lead overturns one that is."""
_LIKELY = 1.0
"""The lead that overturns a way up that is only assumed."""


class RotationFinder:
    """Takes a picture for upright until it shows otherwise. A bare floor or wall shows nothing."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._confirmed: float | None = None

    def set_upright(self, view: View, now: float = 0.0, *, new_scene: bool = True) -> View:
        """Return `view` itself if it is upright, and otherwise a view that is turned further."""
        since = math.inf if self._confirmed is None else abs(now - self._confirmed)
        if since < RECHECK and not new_scene:
            return view
        engine, score = self._parts.engine, self._parts.rotation_scorer
        small = engine.resize(view.pixels, ROTATION_SIZE)
        chances = [engine.get(score(small)[0])]
        if chances[0][0] - chances[0][1:].max() < _CLEAR:  # Three more looks cancel its bias.
            chances += [np.roll(engine.get(score(engine.turn(small, n))[0]), n) for n in (1, 2, 3)]
        mean = np.mean(chances, axis=0)
        second, best = np.argsort(mean)[-2:].tolist()
        needed = _LIKELY if self._confirmed is None else _CLEAR
        if mean[best] - mean[second] >= _CLEAR:
            self._confirmed = now
        return view.turned(view.turns + best) if mean[best] - mean[0] >= needed else view
