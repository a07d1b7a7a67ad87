"""The default tagger: the fewest everyday names that explain the image's cells."""

import numpy as np
from numpy.typing import NDArray

from vfss_ros.lexicon.space import RIVAL_MARGIN
from vfss_ros.lexicon.vectors import one_thread, softmax
from vfss_ros.models import Models
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag

NAME_COST = 0.005
"""The logits by which a name must raise the mean cell of the image."""


class LexiconTagger:
    """Lets every name of a lexicon compete for every cell, then drops those that add nothing."""

    slow = False

    def __init__(self, models: Models) -> None:
        self._space = space = models.space
        self._engine = models.engine
        rivals, foreign = space.rivals, space.foreign
        self._vectors = np.concatenate([space.vectors, rivals.vectors[foreign]])
        self._priors = np.concatenate([space.priors, rivals.priors[foreign] - RIVAL_MARGIN])

    def tag(self, view: View) -> list[Tag]:
        """Return the names in `view`, those of larger regions first."""
        space = self._space
        cells = self._engine.get(view.cells).astype(np.float32)
        with one_thread():
            logits = cells @ self._vectors.T + self._priors
        winners = assign_names(logits, NAME_COST * len(cells))
        belief = softmax(logits)[np.arange(len(cells)), winners]
        columns, areas = np.unique(winners[winners < len(space.names)], return_counts=True)
        tags = []
        for column in columns[np.argsort(-areas, kind="stable")]:
            name, region = space.names[column], winners == column
            look = np.average(cells[region], 0, belief[region] ** 2 + 1e-9)
            tags.append(Tag(name, float(belief[region].mean()), space.finer_name(name, look)))
        return tags


def assign_names(logits: NDArray[np.float32], cost: float) -> NDArray[np.intp]:
    """Return a column for each row of `logits`, where every column in use is worth `cost`.

    A name's worth is what its region would lose by going to the runners-up. So a second name for
    one thing is dropped however large its region, and a small, unmistakable thing is kept.
    """
    kept = np.unique(logits.argmax(1))
    while len(kept) > 1:
        candidates = logits[:, kept]
        second, first = np.partition(candidates, -2, axis=1)[:, -2:].T
        worth = np.bincount(candidates.argmax(1), first - second, len(kept))
        if worth.min() >= cost:
            break
        kept = np.delete(kept, worth.argmin())
    return np.asarray(kept[logits[:, kept].argmax(1)])
