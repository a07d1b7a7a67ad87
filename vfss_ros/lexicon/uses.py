"""Uses and categories: `somewhere to sit` and `an animal` each mean many names.

`data/uses.csv` is model-written. Its names are meant by any of a row's nouns, and by a description
that has all the words of one of its uses.
"""

import csv
import functools
import re
from collections import defaultdict
from collections.abc import Iterable

from vfss_ros.files import PACKAGE_DATA
from vfss_ros.lexicon.entries import DEFAULT_GROUP, built_in_entries

USES = PACKAGE_DATA / "uses.csv"
PLACES = {"somewhere", "anywhere", "where", "place", "spot", "surface"}


def names_for_noun(noun: str) -> frozenset[str]:
    """Return the everyday names in a category such as `animals`, or none if it is no category."""
    nouns = _table()[0]
    return nouns.get(noun) or nouns.get(noun.removesuffix("s"), frozenset())


def names_for_use(words: Iterable[str]) -> frozenset[str]:
    """Return the everyday names for the fullest use that `words` mention, if any."""
    uses, said = _table()[1], set(map(_stem, words))
    heard = [use for use in uses if use <= said]
    fullest = [use for use in heard if len(use) == max(map(len, heard))]
    return frozenset(name for use in fullest for name in uses[use])


def _stem(word: str) -> str:
    """Give one spelling to `sit` and `sitting`, to `store` and `stored`, and to all places."""
    if word in PLACES:
        return "place"
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=...)(ing|ed|es|s|e)$", "", word))


@functools.cache
def _table() -> tuple[dict[str, frozenset[str]], dict[frozenset[str], frozenset[str]]]:
    """Return the names for each noun, the lexicon's groups among them, and for each use."""
    groups = defaultdict(set)
    for entry in built_in_entries():
        groups[entry.group].add(entry.parent)
    nouns = {group: frozenset(names) for group, names in groups.items() if group != DEFAULT_GROUP}
    uses = {}
    for row in csv.DictReader(USES.read_text("utf-8").splitlines()):
        group = row["names"].removesuffix(" group")
        names = frozenset(groups[group] if group != row["names"] else row["names"].split(";"))
        nouns.update(dict.fromkeys(filter(None, row["nouns"].split(";")), names))
        for use in filter(None, row["uses"].split(";")):
            uses[frozenset(map(_stem, use.split()))] = names
    return nouns, uses
