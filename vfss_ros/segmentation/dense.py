"""The default segmenter: the product of each cell's vector with each name's."""

from collections.abc import Sequence

import numpy as np

from vfss_ros.runtime.engine import Engine, Graph
from vfss_ros.runtime.profiles import DIMENSIONS, TABLE_ROWS, Profile
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query, Scores
from vfss_ros.vocabulary.registry import NamedClass
from vfss_ros.vocabulary.space import RIVAL_MARGIN, NameSpace

_ABSENT = -1e3


class DenseSegmenter:
    """Scores names against one another, and against the built-in lexicon's as rivals."""

    def __init__(self, space: NameSpace, engine: Engine, profile: Profile, threads: int) -> None:
        self._space = space
        self._engine = engine
        self._scorer = engine.load(Graph("scorer.Scorer", profile.name), threads=threads)

    def prepare(self, classes: Sequence[NamedClass], *, discovered: bool) -> Query:
        """Put the names and their rivals on the device."""
        engine, rivals = self._engine, self._space.rivals
        names = [known.name for known in classes]
        vectors = np.zeros((2, TABLE_ROWS, DIMENSIONS), np.float32)
        priors = np.full((2, TABLE_ROWS), _ABSENT, np.float32)
        # A shift of all names changes no probability, and keeps logits small for half precision.
        centre = rivals.vectors.mean(0)
        vectors[0, : len(names)] = self._space.vectors_of(names) - centre
        vectors[1, : len(rivals.names)] = rivals.vectors - centre
        priors[0, : len(names)] = self._space.priors_of(names) if discovered else 0.0
        margin = RIVAL_MARGIN * (self._space.foreign if discovered else 1)
        taken = np.isin(rivals.names, names)
        priors[1, : len(rivals.names)] = np.where(taken, _ABSENT, rivals.priors - margin)
        table = engine.put(vectors), engine.put(priors)
        ids = np.zeros(TABLE_ROWS, np.uint16)
        ids[: len(classes)] = [known.id for known in classes]

        def query(view: View, earlier: Scores | None = None) -> Scores:
            before = earlier.state if earlier else view.cells
            grid, rows, unnamed, state = self._scorer(view.cells, before, *table)
            slot_ids = np.insert(ids[engine.get(rows)], 0, 0)
            return Scores(grid, slot_ids, float(engine.get(unnamed)), state)

        return query
