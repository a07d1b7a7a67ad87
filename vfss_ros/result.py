"""What the pipeline returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError
from vfss_ros.lexicon.phrases import Meaning
from vfss_ros.vocabulary.registry import NamedClass, Vocabulary


class GroundScores(NamedTuple):
    """What each part of an image looks like, whatever its name: small maps from 0 to 255.

    `new` is the chance that its keyframe did not show it, if it was tracked from one.
    """

    ground: NDArray[np.uint8]
    thing: NDArray[np.uint8]
    new: NDArray[np.uint8] | None = None


@dataclass(frozen=True, eq=False)
class Segmentation:
    """One image, labelled.

    Attributes:
        mask: (height, width) ids, 0 where no name fits.
        confidence: (height, width) from 0 to 255.
        vocabulary: names every id in `mask`, and in a stream every id given out before.
        turns: the clockwise quarter turns that would set the image, and `mask`, upright.
        trouble: why no ground in it can be trusted, as in `StreamStatus.troubles`, or "".
        score_ground: what computes `ground_scores`.
    """

    mask: NDArray[np.uint16]
    confidence: NDArray[np.uint8]
    vocabulary: Vocabulary
    turns: int = 0
    trouble: str = ""
    score_ground: Callable[[], GroundScores] | None = field(default=None, repr=False)

    @classmethod
    def blank(cls, size_wh: tuple[int, int], vocabulary: Vocabulary) -> "Segmentation":
        """Return an image in which nothing is labelled."""
        shape = size_wh[::-1]
        return cls(np.zeros(shape, np.uint16), np.zeros(shape, np.uint8), vocabulary)

    @cached_property
    def ground_scores(self) -> GroundScores | None:
        """Computed on first use. None for labels that did not come from an image."""
        return self.score_ground() if self.score_ground else None

    def __getstate__(self) -> dict[str, Any]:
        """Leave the network behind."""
        return vars(self) | {"ground_scores": self.ground_scores, "score_ground": None}

    @cached_property
    def classes(self) -> tuple[NamedClass, ...]:
        """The classes that `mask` uses, largest first."""
        areas = np.bincount(self.mask.ravel(), minlength=len(self.vocabulary.classes) + 1)[1:]
        order = np.argsort(-areas, kind="stable")
        return tuple(self.vocabulary.classes[index] for index in order if areas[index])

    def under(self, vocabulary: Vocabulary) -> "Segmentation":
        """Return the same labels with the ids of `vocabulary`, and 0 for a name that it lacks."""
        ids = {known.name: known.id for known in vocabulary.classes}
        table = np.array(
            [0, *(ids.get(known.name, 0) for known in self.vocabulary.classes)], np.uint16
        )
        return replace(self, mask=table[self.mask], vocabulary=vocabulary)


@dataclass(frozen=True, eq=False)
class Location(Segmentation):
    """Where a phrase is, with id 1. `classes` is empty if it is not in view.

    Attributes:
        meaning: how the phrase was read, and whether it was `understood`.
        similar: a name in the mask that is the phrase's noun, if the whole phrase was not found.
    """

    meaning: Meaning = field(kw_only=True)
    similar: str = ""


@dataclass(frozen=True)
class StreamStatus:
    """How a stream is doing.

    Attributes:
        stage_seconds: the duration of the latest run of each stage.
        troubles: for each camera, `black`, `blinded`, `featureless`, `frozen`, `outdated`, or "".
        storage_error: why new names get no ids in the vocabulary file, or "".
        limit_reached: why names have lately been left out of a mask, or "".
    """

    profile: str
    device: str
    keyframes: int
    keyframe_errors: int
    last_error: str
    stage_seconds: dict[str, float]
    troubles: dict[str, str]
    storage_error: str = ""
    limit_reached: str = ""

    def checked(self) -> "StreamStatus":
        """Return this status, unless a keyframe has failed. That spoils any measurement."""
        if self.keyframe_errors:
            raise VfssError(f"a keyframe failed: {self.last_error}")
        return self
