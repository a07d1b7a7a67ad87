"""What English words can be. `scripts/derive_words.py` derives the table from WordNet."""

import csv
import functools
from typing import NamedTuple

from vfss_ros.files import PACKAGE_DATA

# Model-written: words that WordNet takes for things or qualities, but a description does not.
_ABOUT_THE_PICTURE = """
    architecture area arm array art article assembly backdrop background base block body bottom
    center centre closeup color colour composition corner creation decor decoration design detail
    display edge edition effect end environment equipment facility facing feature figure fixture
    focus footage foreground front furniture good hair hanging illustration image innovation input
    instruction instrument item label landscape layer layout level line link list location
    material medium middle mix model nobody object output part pattern photo photograph pic
    picture piece place product quarter row scene scenery screenshot section set setting setup
    shade shot side snapshot space spirit spot stay structure stuff style surface surrounding
    system texture thing top unit universe view viewer vintage way wear work world
    """
_NOT_QUALITIES = """
    able about above additional adjacent all another any apparent available behind both certain
    close common consistent different due each evident few first five former four full identical
    just last left less likely main many mid more most much near nearby next one only other own
    particular possible present prominent right same second several similar single six some such
    three two typical unclear unknown usual various very visible
    """
META_WORDS = frozenset([*_ABOUT_THE_PICTURE.split(), "bounding box", "other hand"])


class Words(NamedTuple):
    """Words by their roles. Nouns are singular, and may be compounds.

    Attributes:
        things: mostly nouns, whose commonest sense can be seen.
        people: the same, for kinds of person.
        seldom: things that are as often verbs or abstractions, such as `dress` and `board`.
        adjectives: mostly adjectives, and colours.
        singulars: of the irregular plurals.
    """

    things: frozenset[str]
    people: frozenset[str]
    seldom: frozenset[str]
    adjectives: frozenset[str]
    singulars: dict[str, str]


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
