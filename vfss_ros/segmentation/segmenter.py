"""What a segmenter is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vfss_ros.runtime.engine import Held
from vfss_ros.runtime.view import View
from vfss_ros.vocabulary.registry import NamedClass


@dataclass(frozen=True)
class Scores:
    """The probabilities of the names that matter in one image, on the profile's grid of cells.

    Attributes:
        grid: `(1, slots, rows, columns)`. Slot 0 is empty, and what no name fits is left out.
        ids: the id of each slot, 0 for an unused one.
        unnamed: the share of the image that no name fits.
        state: whatever the segmenter wants to know at the next frame.
    """

    grid: Held
    ids: NDArray[np.uint16]
    unnamed: float
    state: Held = None


class Query(Protocol):
    """A set of names, ready to be looked for in many images."""

    def __call__(self, view: View, earlier: Scores | None = None) -> Scores:
        """Score `view`. In a stream, `earlier` are the scores of the frame just before."""


class Segmenter(Protocol):
    """Places names."""

    def prepare(self, classes: Sequence[NamedClass], *, discovered: bool) -> Query:
        """Do the work that depends on the names alone. They are a tagger's, or else a user's."""
