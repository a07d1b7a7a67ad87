"""Scores, in percent. Each image is counted once, and every figure derives from those counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from vfss_ros.evaluation.datasets import IGNORE
from vfss_ros.evaluation.matching import NO_MATCH, SOFT, Match, Matcher
from vfss_ros.result import Segmentation

BANDS = 5


@dataclass(frozen=True, eq=False)
class Tally:
    """One image's scored pixels, in groups of one predicted name, true class and confidence band.

    Attributes:
        predicted: (groups,) the class that is nearest to the group's name.
        similarity: (groups,) how near it is; see `Match`.
        truth: (groups,) the true class.
        band: (groups,) the band of confidence, from 0 to `BANDS` - 1.
        pixels: (groups,) the size of the group.
        tags: the matches of the names that the segmenter looked for.
    """

    predicted: NDArray[np.intp]
    similarity: NDArray[np.float64]
    truth: NDArray[np.intp]
    band: NDArray[np.intp]
    pixels: NDArray[np.intp]
    tags: Sequence[Match]

    def correct(self, threshold: float) -> NDArray[np.bool_]:
        """Tell which groups are right when matches below `threshold` are discarded."""
        return np.asarray((self.similarity >= threshold) & (self.predicted == self.truth))


@dataclass(frozen=True)
class TaggerScores:
    """Means over images: the share of true classes found, and the counts of spare and missed."""

    recall: float | None
    false_positives: float | None
    false_negatives: float | None


@dataclass(frozen=True)
class Band:
    """The share of scored pixels with a confidence from `low` to `high`, and their accuracy."""

    low: float
    high: float
    share: float | None
    accuracy: float | None


def count(segmentation: Segmentation, labels: NDArray[np.int32], matcher: Matcher) -> Tally:
    """Compare `segmentation` with the class indices in `labels`."""
    scored, vocabulary = labels != IGNORE, segmentation.vocabulary
    matches = [NO_MATCH, *matcher.match([known.name for known in vocabulary.classes])]
    bands = segmentation.confidence[scored].astype(np.intp) * BANDS // 256
    shape = len(matches), max(0, int(labels.max())) + 1, BANDS
    keys = np.ravel_multi_index((segmentation.mask[scored], labels[scored], bands), shape)
    groups, pixels = np.unique(keys, return_counts=True)
    ids, truth, band = np.unravel_index(groups, shape)
    return Tally(
        predicted=np.array([match.index for match in matches])[ids],
        similarity=np.array([match.similarity for match in matches])[ids],
        truth=truth,
        band=band,
        pixels=pixels,
        tags=[matches[known.id] for known in vocabulary.active],
    )


def soft_classes(segmentation: Segmentation, matcher: Matcher) -> NDArray[np.int32]:
    """Return the class that is nearest to each pixel's name, or -1 where it has none."""
    matches = matcher.match([known.name for known in segmentation.vocabulary.classes])
    return np.array([-1, *(match.index for match in matches)], np.int32)[segmentation.mask]


def pool(tallies: Sequence[Tally]) -> Tally:
    """Return the pixels of one or more images as one tally."""
    columns = ((t.predicted, t.similarity, t.truth, t.band, t.pixels) for t in tallies)
    predicted, similarity, truth, band, pixels = map(np.concatenate, zip(*columns, strict=True))
    return Tally(predicted, similarity, truth, band, pixels, tags=())


def class_ious(tally: Tally, threshold: float) -> dict[int, float]:
    """Return the IoU of each class in the labels. A pixel with no match misses its true class."""
    actual = np.bincount(tally.truth, tally.pixels)
    claimed = np.bincount(
        tally.predicted, tally.pixels * (tally.similarity >= threshold), len(actual)
    )
    both = np.bincount(tally.truth, tally.pixels * tally.correct(threshold))
    return {
        index: float(100 * both[index] / (actual[index] + claimed[index] - both[index]))
        for index in np.flatnonzero(actual).tolist()
    }


def accuracy(tally: Tally) -> float | None:
    """Return the share of scored pixels that are right under soft matching."""
    return _share(tally, tally.correct(SOFT))


def unlabelled(tally: Tally) -> float | None:
    """Return the share of scored pixels that were given no name."""
    return _share(tally, tally.similarity < SOFT)


def confidence_bands(tally: Tally) -> list[Band]:
    """Split the named pixels into equal bands of confidence, scored under soft matching."""
    bands = []
    for index in range(BANDS):
        members = (tally.band == index) & (tally.similarity >= SOFT)
        right = _share(tally, tally.correct(SOFT), among=members)
        bands.append(Band(index / BANDS, (index + 1) / BANDS, _share(tally, members), right))
    return bands


def tagger_scores(tallies: Sequence[Tally], threshold: float) -> TaggerScores:
    """Compare each image's tags with its true classes. A tag with no match is a false positive."""
    recalls, spare, missed = [], [], []
    for tally in tallies:
        if true := set(tally.truth.tolist()):
            matched = [tag.index for tag in tally.tags if tag.similarity >= threshold]
            recalls.append(100 * len(true & set(matched)) / len(true))
            spare.append(len(set(matched) - true) + len(tally.tags) - len(matched))
            missed.append(len(true - set(matched)))
    return TaggerScores(mean(recalls), mean(spare), mean(missed))


def mean(values: Iterable[float]) -> float | None:
    """Return the mean, or None where there is nothing to average."""
    listed = list(values)
    return fmean(listed) if listed else None


def _share(
    tally: Tally, chosen: NDArray[np.bool_], *, among: NDArray[np.bool_] | bool = True
) -> float | None:
    total = tally.pixels.sum(where=among)
    return float(100 * tally.pixels.sum(where=chosen & among) / total) if total else None
