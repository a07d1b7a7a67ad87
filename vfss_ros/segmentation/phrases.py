"""Where a phrase is in an image, if it is there at all."""

import numpy as np

from vfss_ros.kit import Kit
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query, Scores
from vfss_ros.vocabulary.space import RIVAL_MARGIN


class PhraseFinder:
    """Lets one phrase compete for each cell with every name of the built-in lexicon."""

    def __init__(self, kit: Kit) -> None:
        self._kit = kit

    def prepare(self, phrase: str) -> Query:
        """Return a query whose slot 1, with id 1, is the probability of `phrase`."""
        engine, profile, space = self._kit.engine, self._kit.profile, self._kit.space
        vectors = np.concatenate([space.vectors_of([phrase]), space.rivals.vectors])
        priors = np.insert(space.rivals.priors, 0, RIVAL_MARGIN)
        ids = np.zeros(profile.slots, np.uint16)
        ids[1] = 1

        def query(view: View, earlier: Scores | None = None) -> Scores:  # noqa: ARG001
            logits = engine.get(view.cells).astype(np.float32) @ vectors.T + priors
            odds = np.exp(logits - logits.max(1, keepdims=True))
            chance = (odds[:, 0] / odds.sum(1)).reshape(profile.cells[::-1])
            grid = np.zeros((1, profile.slots, *chance.shape), np.float32)
            grid[0, 1:3] = chance, 1 - chance
            return Scores(engine.put(grid), ids, float(1 - chance.mean()))

        return query
