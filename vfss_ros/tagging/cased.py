"""The tagger `cased`: Category Search from External Databases (Conti et al., 2023), by region."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from vfss_ros.lexicon.nouns import as_tag, find_nouns, noun_of
from vfss_ros.lexicon.vectors import Vectors, one_thread, softmax, unit
from vfss_ros.models import Models
from vfss_ros.tagging.cased_database import Database, is_term
from vfss_ros.tagging.lexicon import NAME_COST, assign_names
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag

NEIGHBOURS = 10
IMAGE_WEIGHT = 0.7
"""The rest of a score comes from the centroid of the retrieved texts."""
REGIONS = 24
_CENTROID_SHARPNESS = 100.0
_REMEMBERED_TEXTS = 4096


class CasedTagger:
    """Retrieves the texts nearest to each region, and names it by the best of their nouns."""

    def __init__(self, models: Models) -> None:
        self._space, self._engine = models.space, models.engine
        path = models.settings.cased_database
        self.slow = bool(path)  # A noun that is new runs the text tower.
        self._database = (
            Database.load(Path(path).expanduser())
            if path
            else Database(models.space.names, models.space.vectors)
        )
        self._nouns = lru_cache(_REMEMBERED_TEXTS)(partial(find_nouns, lexicon=models.space.entry))
        _ = models.encoder

    def tag(self, view: View) -> list[Tag]:
        """Return the names in `view`, those of larger regions first."""
        cells = self._engine.get(view.cells).astype(np.float32)
        with one_thread():
            found = self._search(np.vstack([cells.mean(0), regions(cells, REGIONS)]))
            if not found:
                return []
            names = list(found)
            logits = cells @ self._space.vectors_of(names).T + self._space.priors_of(names)
        winners = assign_names(logits, NAME_COST * len(cells))
        return [found[names[column]] for column, _ in Counter(winners.tolist()).most_common()]

    def _search(self, looks: Vectors) -> dict[str, Tag]:
        """Return the best tag of each look, by name."""
        space, database = self._space, self._database
        nearest = np.argsort(-(looks @ database.vectors.T))[:, :NEIGHBOURS]
        candidates = [self._candidates(rows.tolist()) for rows in nearest]
        everything = sorted(set().union(*candidates))
        vectors = dict(zip(everything, space.vectors_of(everything), strict=True))
        tags = []
        for look, rows, nouns in zip(looks, nearest, candidates, strict=True):
            if not nouns:
                continue
            table = np.stack([vectors[noun] for noun in nouns])
            centroid = unit(database.vectors[rows].mean(0))
            by_image = softmax(table @ look + space.priors_of(nouns))
            by_text = softmax(_CENTROID_SHARPNESS * table @ centroid)
            scores = IMAGE_WEIGHT * by_image + (1 - IMAGE_WEIGHT) * by_text
            tag = as_tag(nouns[scores.argmax()], space.entry, min(1.0, float(scores.max())))
            if space.entry(tag.name) and not tag.fine_name:
                tag = replace(tag, fine_name=space.finer_name(tag.name, look))
            tags.append(tag)
        return {tag.name: tag for tag in sorted(tags, key=lambda tag: tag.score)}

    def _candidates(self, rows: list[int]) -> list[str]:
        """Return the terms among the texts, and the nouns that two captions have, or else all.

        Nouns with one everyday name, such as `boy` and `woman`, speak for each other.
        """
        lexicon = self._space.entry
        texts = [self._database.texts[row] for row in rows]
        terms = [text for text in texts if lexicon(text) or is_term(text)]
        captions = [self._nouns(text) for text in texts if text not in terms]
        names = {noun: as_tag(noun, lexicon).name for nouns in captions for noun in nouns}
        votes = Counter(name for nouns in captions for name in {names[noun] for noun in nouns})
        repeated = {noun for noun, name in names.items() if votes[name] > 1}
        return sorted({noun_of(term, lexicon) or term for term in terms}.union(repeated or names))


def regions(cells: Vectors, count: int, rounds: int = 6) -> Vectors:
    """Return the means of at most `count` clusters of like cells, by k-means.

    It starts from the cells least like each other, so a small thing gets a cluster of its own.
    """
    directions = unit(cells - cells.mean(0))
    seeds, likeness = [0], directions @ directions[0]
    for _ in range(count - 1):
        seeds.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, directions @ directions[seeds[-1]])
    centres = directions[seeds]
    for _ in range(rounds):
        nearest = (directions @ centres.T).argmax(1)
        members = (np.unique(nearest)[:, None] == nearest).astype(np.float32)
        centres = unit(members @ directions)
    return np.asarray(members @ cells / members.sum(1, keepdims=True))
