"""What English words can be. `scripts/derive_words.py` derives the table from WordNet."""

import csv
import functools
from typing import NamedTuple

from vfss_ros.runtime.files import PACKAGE_DATA

# Model-written: words that WordNet takes for things or qualities, but a description does not.
_ABOUT_THE_PICTURE = """
    area array backdrop background base block body bottom center centre composition corner decor
    decoration design detail display edge end environment facility feature figure fixture focus
    foreground front furniture good ground-level image item label layer layout level line list
    location material middle model object part pattern photo photograph picture piece place row
    scene section set setting setup shot side space spot structure style surface surrounding
    texture thing top unit vehicle view viewer wear work
    """
_NOT_QUALITIES = """
    able about above additional adjacent all another any apparent available behind both certain
    close common consistent different due each evident few first five former four full identical
    just last left less likely main many mid more most much near nearby next one only other own
    particular possible present prominent right same second several similar single six some such
    three two typical unclear unknown usual various very visible
    """


class Words(NamedTuple):
    """Words by their roles. Nouns are singular, and may be compounds.

    Attributes:
        things: mostly nouns, whose commonest sense can be seen.
        people: the same, for kinds of person.
        seldom: things that are more often verbs or adjectives, such as `sink` and `orange`.
        adjectives: mostly adjectives, and colours.
        singulars: of the irregular plurals.
    """

    things: frozenset[str]
    people: frozenset[str]
    seldom: frozenset[str]
    adjectives: frozenset[str]
    singulars: dict[str, str]


META_WORDS = frozenset(_ABOUT_THE_PICTURE.split())


@functools.cache
def english() -> Words:
    """Read the shipped table."""
    with (PACKAGE_DATA / "words.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)

    def having(role: str) -> frozenset[str]:
        return frozenset(word for word, roles, _ in rows if role in roles)

    return Words(
        having("thing"),
        having("person"),
        having("seldom"),
        having("adjective").difference(_NOT_QUALITIES.split()),
        {plural: word for word, _, plural in rows if plural} | {"people": "person"},
    )
