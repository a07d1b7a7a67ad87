"""What the words of a phrase ask for: `somewhere to sit` and `an animal` each mean many names.

`data/uses.csv` is model-written. Its names are meant by any of a row's nouns, and by a description
that has all the words of one of its uses.
"""

import csv
import functools
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from vfss_ros.runtime.files import PACKAGE_DATA
from vfss_ros.vocabulary.lexicon import DEFAULT_GROUP, built_in_entries

USES = PACKAGE_DATA / "uses.csv"

_ASKING = re.compile(
    r"^(please,? )?((can|could|do) you (see )?)?"
    r"((where(['\u2019]s| is| are)|(is|are)( there)?|find( me)?|locate|show me|look for|i need) )?"
    r"((an?|the|my|our|some|any) )?"
    r"|(,? (please|here|there|in view))?[ ?.!]*$"
)
_WHEREABOUTS = re.compile(r" (on|in|at|by|near|next to|beside|behind|under|above) (the|my) .*")
_CLAUSE = re.compile(r" (that|which|for|to|with) .*")
_PLACES = {"somewhere", "anywhere", "where", "place", "spot", "surface"}
_VAGUE = {*_PLACES, "something", "anything", "thing", "things", "object", "objects", "what", "way"}


@dataclass(frozen=True)
class Meaning:
    """A phrase as it was understood.

    Attributes:
        text: less the words of asking and of whereabouts: `cup`, of `is my cup on the desk?`
        names: the everyday names that it stands for, if the table or a group says so.
        vague: it describes a thing, and does not name it.
    """

    text: str
    names: frozenset[str] = frozenset()
    vague: bool = False


def understand(phrase: str, everyday_name: Callable[[str], str | None]) -> Meaning:
    """Read a phrase that `clean_name` has cleaned. An everyday name is taken as it stands."""
    if everyday_name(phrase) == phrase:
        return Meaning(phrase)
    text = _WHEREABOUTS.sub("", _ASKING.sub("", phrase)) or phrase
    nouns, uses = _table()

    def kinds_of(noun: str) -> frozenset[str]:
        spellings = noun, noun.removesuffix("s")
        if any(everyday_name(spelling) == spelling for spelling in spellings):
            return frozenset()
        return next((nouns[spelling] for spelling in spellings if spelling in nouns), frozenset())

    if names := kinds_of(text):
        return Meaning(text, names, vague=True)
    if everyday_name(text):
        return Meaning(text)
    words = re.findall(r"\w+", text)
    if _VAGUE.isdisjoint(words[:1]):
        return Meaning(text, vague=bool(kinds_of(_CLAUSE.sub("", text).rpartition(" ")[2])))
    said = set(map(_stem, words))
    heard = [use for use in uses if use <= said]
    fullest = [use for use in heard if len(use) == max(map(len, heard))]
    return Meaning(text, frozenset(name for use in fullest for name in uses[use]), vague=True)


def _stem(word: str) -> str:
    """Give one spelling to `sit` and `sitting`, to `store` and `stored`, and to all places."""
    if word in _PLACES:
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
