"""Sort names that are found at run time into the few groups that a planner knows at launch."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vfss_ros.runtime.files import PACKAGE_DATA
from vfss_ros.spatial.group_files import TRAVERSABLE, UNKNOWN, Rules, read_rules
from vfss_ros.vocabulary.lexicon import DEFAULT_GROUP, Entry
from vfss_ros.vocabulary.names import clean_name
from vfss_ros.vocabulary.registry import MAX_ID, Vocabulary
from vfss_ros.vocabulary.space import NameSpace

DEFAULT_GROUPS = PACKAGE_DATA / "groups.yaml"
OVERHEAD = "overhead"
_PASSABLE = (TRAVERSABLE, "rough", OVERHEAD)
"""A robot drives on or under these, so no guess may lead to them."""
_LEAST_LIKENESS = 0.85
"""The cosine to the nearest everyday name, below which a name is unknown."""


class Grouping:
    """The shipped groups, with the YAML `file` laid over them unless it is "".

    Attributes:
        names: the groups. Each one's id is its index: 0 is `unknown` and 1 is `traversable`.
        strangers: names in the file that no lexicon has, and that may be misspelt.
    """

    def __init__(self, space: NameSpace, file: str = "") -> None:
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

    def _decide(self, name: str) -> str:
        name = clean_name(name)
        if name in self._rules.names:
            return self._rules.names[name]
        own, built_in = self._space.entry(name), self._built_in.entry(name)
        # A bare line in a user's lexicon says nothing about what the name is.
        if own and own != built_in and (own.parent != name or own.group != DEFAULT_GROUP):
            group = _look_up(own, self._rules)
            if group not in _PASSABLE:
                return group
            if not built_in:
                return UNKNOWN
        return _look_up(built_in, self._rules) if built_in else self._guess(name)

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
