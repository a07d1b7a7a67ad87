"""The default segmenter: the product of each cell's vector with each name's."""

import numpy as np

from vfss_ros.errors import VfssError
from vfss_ros.kit import Kit
from vfss_ros.runtime.engine import Graph
from vfss_ros.runtime.profiles import DIMENSIONS, TABLE_ROWS
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query, Request, Scores
from vfss_ros.vocabulary.space import RIVAL_MARGIN

_ABSENT = -1e3


class DenseSegmenter:
    """Scores names against one another, and against the built-in lexicon's as rivals."""

    def __init__(self, kit: Kit) -> None:
        if kit.settings.text == "caption":
            raise VfssError("text: only the segmenter catseg, trained for it, can read a caption")
        self._space, self._engine = kit.space, kit.engine
        self._scorer = kit.engine.load(
            Graph("scorer.Scorer", kit.profile.name), threads=kit.threads
        )
        _ = kit.encoder

    def prepare(self, request: Request) -> Query:
        """Put the names and their rivals on the device."""
        engine, space, rivals = self._engine, self._space, self._space.rivals
        names = list(request.ids)
        vectors = np.zeros((2, TABLE_ROWS, DIMENSIONS), np.float32)
        priors = np.full((2, TABLE_ROWS), _ABSENT, np.float32)
        # A shift of all names changes no probability, and keeps logits small for half precision.
        centre = rivals.vectors.mean(0)
        vectors[0, : len(names)] = space.vectors_of([*map(request.wording.phrase, names)]) - centre
        vectors[1, : len(rivals.names)] = rivals.vectors - centre
        ranked = [request.from_lexicon and name not in request.pins for name in names]
        priors[0, : len(names)] = np.where(ranked, space.priors_of(names), 0.0)
        margin = RIVAL_MARGIN * (space.foreign if request.from_lexicon else 1)
        taken = np.isin(rivals.names, [*names, *request.blocks])
        priors[1, : len(rivals.names)] = np.where(taken, _ABSENT, rivals.priors - margin)
        table = engine.put(vectors), engine.put(priors)
        ids = np.zeros(TABLE_ROWS, np.uint16)
        ids[: len(names)] = list(request.ids.values())

        def query(view: View, earlier: Scores | None = None) -> Scores:
            before = earlier.state if earlier else view.cells
            grid, rows, unnamed, state = self._scorer(view.cells, before, *table)
            slot_ids = np.insert(ids[engine.get(rows)], 0, 0)
            return Scores(grid, slot_ids, float(engine.get(unnamed)), state)

        return query
