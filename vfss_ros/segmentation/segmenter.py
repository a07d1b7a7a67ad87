"""What a segmenter is."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vfss_ros.engines.engine import DeviceArray
from vfss_ros.lexicon.wording import Wording
from vfss_ros.view import View


@dataclass(frozen=True)
class Request:
    """What to look for.

    Attributes:
        ids: the id of each name, of which there are at most `TABLE_ROWS`, and perhaps none.
        discovered: a tagger chose the names. Otherwise they are a list, and much may be missing.
        pins: those among them that an operator asked for.
        blocks: names that an operator says are not there.
        wording: richer text for them.
    """

    ids: Mapping[str, int]
    discovered: bool = False
    pins: Collection[str] = ()
    blocks: Collection[str] = ()
    wording: Wording = field(default_factory=Wording)


@dataclass(frozen=True)
class Scores:
    """The probabilities of the names that matter in one image, on the profile's grid of cells.

    Attributes:
        grid: `(1, slots, rows, columns)`. Slot 0 is empty. The last has no name, and is the
            chance of the likeliest thing that is not listed, or 0.
        ids: the id of each slot, 0 for an unused one.
        unnamed: the share of the image that no name fits.
        overflow: the image has more names than there are slots.
        state: whatever the segmenter wants to know at the next frame.
        decode: for a segmenter with a decoder of its own, in place of the refiner. From the least
            confidence, it gives `(height, width)` bytes of any size: slots, and confidence.
    """

    grid: DeviceArray
    ids: NDArray[np.uint16]
    unnamed: float
    overflow: bool = False
    state: Any = None
    decode: Callable[[float], tuple[DeviceArray, DeviceArray]] | None = None


class Query(Protocol):
    """A set of names, ready to be looked for in many images."""

    def __call__(self, view: View, earlier: Scores | None = None) -> Scores:
        """Score `view`. In a stream, `earlier` are the scores of the frame just before."""


class Segmenter(Protocol):
    """Places names."""

    def prepare(self, request: Request) -> Query:
        """Do the work that depends on the names alone."""
