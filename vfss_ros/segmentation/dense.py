"""The default segmenter: the product of each cell's vector with each name's."""

import numpy as np

from vfss_ros.engines.engine import Graph
from vfss_ros.errors import VfssError
from vfss_ros.lexicon.space import RIVAL_MARGIN
from vfss_ros.lexicon.uses import names_for_noun
from vfss_ros.lexicon.vectors import Vectors, one_thread, unit
from vfss_ros.models import Models
from vfss_ros.profiles import DIMENSIONS, TABLE_ROWS
from vfss_ros.segmentation.segmenter import Query, Request, Scores
from vfss_ros.view import View

_ABSENT = -1e3
_MEANT, _SIBLING = 8.0, 2.0
"""Logits that a built-in name gives away to one that means it, and at most to another like it."""
_UNRELATED_TO_ALIKE = 0.3, 0.8
_NOTICEABLE = 0.1
"""The probability that a cell must lose for want of slots, before that is reported."""


class DenseSegmenter:
    """Scores names against one another, and against the built-in lexicon's as rivals."""

    def __init__(self, models: Models) -> None:
        if models.settings.text == "caption":
            raise VfssError("text: only the segmenter catseg, trained for it, can read a caption")
        self._space, self._engine = models.space, models.engine
        self._scorer = models.network(Graph("scorer.Scorer", models.profile.name))
        _ = models.encoder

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
        ranked = [request.discovered and name not in request.pins for name in names]
        priors[0, : len(names)] = np.where(ranked, space.priors_of(names), 0.0)
        # A tagger that gives an everyday name has chosen it over the lexicon's other names.
        loose = [
            n for n, r in zip(names, ranked, strict=True) if not r or space.everyday_name(n) != n
        ]
        margins = np.maximum(
            self._margins(loose, vectors[0, list(map(names.index, loose))]),
            RIVAL_MARGIN * space.foreign * request.discovered,
        )
        taken = np.isin(rivals.names, [*names, *request.blocks])
        priors[1, : len(rivals.names)] = np.where(taken, _ABSENT, rivals.priors - margins)
        listed = np.array([not request.discovered], np.float32)
        table = engine.put(vectors), engine.put(priors), engine.put(listed)
        ids = np.zeros(TABLE_ROWS, np.uint16)
        ids[: len(names)] = list(request.ids.values())

        def query(view: View, earlier: Scores | None = None) -> Scores:
            before = earlier.state if earlier else view.cells
            grid, rows, unnamed, lost, state = self._scorer(view.cells, before, *table)
            overflow = bool(engine.get(lost) > _NOTICEABLE)
            slot_ids = np.pad(ids[engine.get(rows)], 1)
            return Scores(grid, slot_ids, float(engine.get(unnamed)), overflow, state)

        return query

    def _margins(self, names: list[str], centred: Vectors) -> Vectors:
        """Return the logits that each rival gives away, as far as one of `names` may mean it."""
        rivals = self._space.rivals
        with one_thread():
            likeness = unit(rivals.vectors - rivals.vectors.mean(0)) @ unit(centred).T
        known = [rivals.everyday_name(name) for name in names]
        most = np.where([name is None for name in known], _MEANT, _SIBLING)
        margins = (most * np.interp(likeness, _UNRELATED_TO_ALIKE, (0, 1))).max(1, initial=0)
        members = (names_for_noun(n) for n, k in zip(names, known, strict=True) if not k)
        meant = set(known).union(*members)
        endings = tuple(f" {name}" for name in names)  # `table` means `coffee table` too.
        is_meant = [rival in meant or rival.endswith(endings) for rival in rivals.names]
        return np.where(is_meant, _MEANT, margins).astype(np.float32)
