"""A lexicon as vectors, with the evidence of each fine name pooled on its everyday name."""

from collections.abc import Sequence

import numpy as np

from vfss_ros.engines.engine import Engine
from vfss_ros.lexicon.embedding import embed
from vfss_ros.lexicon.entries import DEFAULT_RANK, Entry
from vfss_ros.lexicon.vectors import Vectors, softmax, unit

_RANK_PRIORS = {1: 0.0, 2: -1.0, 3: -4.3}
"""Logits. Without them the many rare names crowd out the few common ones."""
RIVAL_MARGIN = 3.0
"""Logits that a built-in name gives away to a user's lexicon, so that `tote` beats `box`."""
_CLEAR = 0.65
"""The share of its family's probability that a finer name needs."""


class EmbeddingSpace:
    """The everyday names of a lexicon.

    Attributes:
        names: in the order of the lexicon.
        vectors: for each, a weighted mean over its family, in which earlier rows count more.
        priors: for each, a logit from its rank.
        rivals: the built-in lexicon, which knows what a user's own may lack.
        foreign: for each of the rivals' names, whether this lexicon lacks it.
    """

    def __init__(
        self, entries: Sequence[Entry], engine: Engine, rivals: "EmbeddingSpace | None" = None
    ) -> None:
        self.rivals = rivals or self
        self._engine = engine
        self._entries = sorted(entries, key=lambda entry: entry.name != entry.parent)
        self._entry_vectors = embed([entry.prompt for entry in self._entries], engine)
        self._rows = {entry.name: row for row, entry in enumerate(self._entries)}
        self._families: dict[str, list[int]] = {}
        for row, entry in enumerate(self._entries):
            self._families.setdefault(entry.parent, []).append(row)
        self.names = tuple(self._families)
        self.vectors = np.stack([_pool(self._entry_vectors[f]) for f in self._families.values()])
        self.priors = self.priors_of(self.names)
        self.foreign = ~np.isin(self.rivals.names, self.names)

    def entry(self, name: str) -> Entry | None:
        """Return the lexicon's row for `name`, if it has one."""
        return self._entries[self._rows[name]] if name in self._rows else None

    def everyday_name(self, name: str) -> str | None:
        """Return the name that `name` is reported under, if the lexicon has it."""
        return self._entries[self._rows[name]].parent if name in self._rows else None

    def vectors_of(self, names: Sequence[str]) -> Vectors:
        """Return a vector for each name, known or not."""
        strangers = [name for name in names if name not in self._rows]
        vectors = dict(zip(strangers, embed(strangers, self._engine), strict=True))
        for name in set(names) - vectors.keys():
            entry = self._entries[self._rows[name]]
            pooled = entry.relation in ("", "synonym")
            vectors[name] = (
                self.vectors[self._rows[entry.parent]]
                if pooled
                else self._entry_vectors[self._rows[name]]
            )
        return np.array([vectors[name] for name in names]).reshape(-1, self.vectors.shape[1])

    def priors_of(self, names: Sequence[str]) -> Vectors:
        """Return a logit for each name, known or not."""
        rows = map(self._rows.get, names)
        ranks = (DEFAULT_RANK if row is None else self._entries[row].rank for row in rows)
        return np.array([_RANK_PRIORS[rank] for rank in ranks], np.float32)

    def finer_name(self, name: str, region: Vectors) -> str:
        """Return the kind of `name` that a region's mean vector clearly shows, or ""."""
        family = self._families[name]
        logits = self._entry_vectors[family] @ region + np.log(_weights(len(family)))
        best = self._entries[family[logits.argmax()]]
        return best.name if best.relation == "kind" and softmax(logits).max() > _CLEAR else ""


def _weights(count: int) -> Vectors:
    """Give 1 to the everyday name, then 1/2, 2/5, 1/3, ... to its fine names."""
    return np.array([1.0, *(2 / (4 + index) for index in range(count - 1))], np.float32)


def _pool(family: Vectors) -> Vectors:
    return unit(_weights(len(family)) @ family)
