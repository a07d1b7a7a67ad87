"""Where a phrase is in an image, if it is there at all."""

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.lexicon.embedding import embed
from vfss_ros.lexicon.phrases import Meaning
from vfss_ros.lexicon.vectors import Vectors, one_thread, softmax, unit
from vfss_ros.models import Models
from vfss_ros.segmentation.segmenter import Query, Scores
from vfss_ros.view import View

_PRIOR = -1.0
"""The logit of what is asked for, however rare: that of a name of the middle rank."""
_TWIN = 0.8
"""The likeness from which a name of the lexicon is another word for the thing named."""
_NEARLY_BEST, _UNRELATED = 0.75, 0.2
"""A description means the names nearly as like it as the likest, unless even that is unrelated."""
_SURE, _POSSIBLE = 0.6, 0.1
"""A region is the possible cells around a sure one."""


class PhraseSearch:
    """Lets a phrase and the names that it means compete for each cell with all other names.

    The names are the built-in lexicon's. A bare threshold on the phrase would find absent things.
    """

    def __init__(self, models: Models) -> None:
        self._space, self._engine, self._profile = models.space, models.engine, models.profile
        self._rivals = models.space.rivals

    def prepare(self, meaning: Meaning) -> Query:
        """Return a query whose slot 1, with id 1, is the probability of `meaning`, or all zero."""
        engine, (columns, rows), slots = self._engine, self._profile.cells, self._profile.slots
        own, meant = self._interpret(meaning)
        vectors = np.concatenate([own, self._rivals.vectors[meant], self._rivals.vectors[~meant]])
        asked = len(own) + meant.sum()
        priors = np.concatenate([np.full(asked, _PRIOR, np.float32), self._rivals.priors[~meant]])
        ids = (np.arange(slots) == 1).astype(np.uint16)

        def query(view: View, earlier: Scores | None = None) -> Scores:  # noqa: ARG001
            with one_thread():
                logits = engine.get(view.cells).astype(np.float32) @ vectors.T + priors
            shares = np.hsplit(softmax(logits), [len(own), asked])
            itself, names, others = (share.sum(1) for share in shares)
            evidence = np.maximum(itself, names)  # Their sum would count one thing twice.
            grid = np.zeros((1, slots, rows, columns), np.float32)
            grid[0, 1] = sure_regions((evidence / (evidence + others)).reshape(rows, columns))
            return Scores(engine.put(grid), ids, float(1 - grid[0, 1].mean()))

        return query

    def _interpret(self, meaning: Meaning) -> tuple[Vectors, NDArray[np.bool_]]:
        """Return one vector for `meaning` or none, and for each rival whether it is meant."""
        space, rivals = self._space, self._rivals
        if meaning.names:
            return rivals.vectors[:0], np.isin(rivals.names, list(meaning.names))
        # All texts share a direction, which hides how they differ.
        centre = rivals.vectors.mean(0)
        if not meaning.vague:
            own = space.vectors_of([meaning.text])
            return own, unit(rivals.vectors - centre) @ unit(own[0] - centre) > _TWIN
        # So do all descriptions, and it leads to such names as `trash`.
        own, blank = np.split(embed([meaning.text, "something"], self._engine), 2)
        texts, vagueness = np.concatenate([own, rivals.vectors]) - centre, unit(blank - centre)
        texts = unit(texts - texts @ vagueness.T @ vagueness)
        likeness = texts[1:] @ texts[0]
        return own, likeness > max(_NEARLY_BEST * likeness.max(), _UNRELATED)


def sure_regions(chances: NDArray[np.float32]) -> NDArray[np.float32]:
    """Zero all of `(rows, columns)` but the regions with a cell that its neighbours bear out."""
    _, regions = cv2.connectedComponents((chances > _POSSIBLE).astype(np.uint8))
    sure = cv2.GaussianBlur(chances, (3, 3), 0.5) > _SURE
    return chances * np.isin(regions, regions[sure])
