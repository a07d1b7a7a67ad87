"""Sort names that are found at run time into the few groups that a planner knows at launch."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vfss_ros.files import PACKAGE_DATA
from vfss_ros.lexicon.entries import DEFAULT_GROUP, Entry
from vfss_ros.lexicon.space import EmbeddingSpace
from vfss_ros.spatial.group_files import TRAVERSABLE, UNKNOWN, Rules, read_rules
from vfss_ros.vocabulary.registry import MAX_ID, Vocabulary
from vfss_ros.vocabulary.spelling import clean_name

DEFAULT_GROUPS = PACKAGE_DATA / "groups.yaml"
ROUGH, OBSTACLE, LIVING, HAZARD, OVERHEAD = "rough", "obstacle", "living", "hazard", "overhead"
_PASSABLE = (TRAVERSABLE, ROUGH, OVERHEAD)
"""A robot drives on or under these, so no guess may lead to them."""
_FLAT = (TRAVERSABLE, ROUGH, HAZARD)
_LEAST_LIKENESS = 0.88
"""The cosine to the nearest everyday name, below which a name is unknown."""


class Grouping:
    """The shipped groups, with the YAML `file` laid over them unless it is "".

    Attributes:
        names: the groups. Each one's id is its index: 0 is `unknown` and 1 is `traversable`.
        strangers: names in the file that no lexicon has, and that may be misspelt.
    """

    def __init__(self, space: EmbeddingSpace, file: str = "") -> None:
        self._space, self._built_in = space, space.rivals
        entries = (each.entry(name) for each in (space, space.rivals) for name in each.names)
        categories = sorted({entry.group for entry in entries if entry})
        self._shipped = self._rules = read_rules(DEFAULT_GROUPS, Rules(), categories)
        if file:
            self._rules = read_rules(Path(file).expanduser(), self._shipped, categories)
        self.names = self._rules.groups
        self.strangers = tuple(
            name
            for name in self._rules.names
            if not (space.entry(name) or space.rivals.entry(name))
        )
        self._remembered = functools.lru_cache(MAX_ID)(self._decide)

    def group_of(self, name: str, fine_name: str = "") -> str:
        """Return the group of `name`. A listed `fine_name` can bar it, as `mud` does `dirt`."""
        group = self._remembered(name)
        finer = self._rules.names.get(fine_name, group)
        group = group if finer in _PASSABLE else finer
        return group if group in self.names else UNKNOWN

    def table(self, vocabulary: Vocabulary) -> NDArray[np.uint8]:
        """Return the id of the group of each id of `vocabulary`, and of 0."""
        groups = (self.group_of(known.name, known.fine_name) for known in vocabulary.classes)
        return np.array([0, *map(self.names.index, groups)], np.uint8)

    def standing(self, vocabulary: Vocabulary) -> NDArray[np.bool_]:
        """Return whether each id of `vocabulary`, and 0, would rise above the ground.

        A puddle would not. Nor, for all we know, would a name that a user has moved, such as a rug.
        """
        return np.array([True, *(self._stands(k.name, k.fine_name) for k in vocabulary.classes)])

    def _stands(self, name: str, fine_name: str) -> bool:
        group, entry = self.group_of(name, fine_name), self._built_in.entry(name)
        if self._rules.names.get(name) != self._shipped.names.get(name):
            return False
        if entry and (self._shipped.names.get(name) or _look_up(entry, self._shipped)) in _FLAT:
            return False
        return group != HAZARD if entry else group in (OBSTACLE, LIVING, UNKNOWN)

    def _decide(self, name: str) -> str:
        name = clean_name(name)
        listed, built_in = self._rules.names.get(name), self._built_in.entry(name)
        if listed and listed != self._shipped.names.get(name):
            return listed
        claimed = self._claim(name)
        if claimed and claimed not in _PASSABLE:
            return claimed
        if built_in:
            return listed or _look_up(built_in, self._rules)
        return UNKNOWN if claimed else self._guess(name)

    def _claim(self, name: str) -> str | None:
        """Return the group that a user's lexicon implies, if it says anything new of `name`."""
        own, usual = self._space.entry(name), self._built_in.entry(name)
        if not own or (usual and (own.parent, own.group) == (usual.parent, usual.group)):
            return None
        if own.parent != name:
            return self._decide(own.parent)
        if own.group == DEFAULT_GROUP:  # A bare line.
            return None
        return self._rules.categories.get(own.group, UNKNOWN)

    def _guess(self, name: str) -> str:
        """Follow the everyday name that reads most like `name`, if that keeps the robot away."""
        likeness = self._built_in.vectors @ self._space.vectors_of([name])[0]
        nearest = self._built_in.entry(self._built_in.names[likeness.argmax()])
        if not nearest or likeness.max() < _LEAST_LIKENESS:
            return UNKNOWN
        group, shipped = _look_up(nearest, self._rules), _look_up(nearest, self._shipped)
        return UNKNOWN if group in _PASSABLE or shipped in _PASSABLE else group


def _look_up(entry: Entry, rules: Rules) -> str:
    return rules.names.get(entry.parent) or rules.categories.get(entry.group, UNKNOWN)
