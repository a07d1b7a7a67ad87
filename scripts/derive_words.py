"""Write vfss_ros/data/words.csv, the roles of English words, from WordNet 3.0 and wordfreq.

Usage: python scripts/derive_words.py [WORDNET_FOLDER]
"""

import csv
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from wordfreq import zipf_frequency

from vfss_ros.files import PACKAGE_DATA
from vfss_ros.lexicon.wordnet import WordNet

THINGS = (
    "artifact.n.01 animal.n.01 plant.n.02 fungus.n.01 natural_object.n.01 food.n.01 food.n.02 "
    "geological_formation.n.01 body_of_water.n.01 material.n.01 vegetation.n.01 "
    "land.n.04 tract.n.01 publication.n.01 signal.n.01 sign.n.02 plant_part.n.01 metal.n.01"
)
# A scene, a picture or a part of one is no region of it.
NOT_THINGS = "room.n.01 representation.n.02 surface.n.01 boundary.n.02"
MIN_THING_ZIPF, MIN_ADJECTIVE_ZIPF = 1.5, 2.7
MAX_UNTAGGED_ZIPF = 4.3  # A commoner word that was never tagged means something else: `may`.
SPELLING = re.compile(r"[a-z]{3,}( (?!and |the )[a-z]{3,}){0,2}")
NOUN, VERB, ADJECTIVES = "1", "2", "35"


class Roles:
    """Tells what a word can be, and what it mostly is, from WordNet's tagged texts."""

    def __init__(self, folder: Path) -> None:
        self.wordnet = wordnet = WordNet(folder)
        self._things = self._below(THINGS.split()) - self._below(NOT_THINGS.split())
        self._people = self._below(["person.n.01"])
        self._colours = {
            lemma
            for offset in self._below(["color.n.01"])
            for lemma in wordnet.synsets[offset].lemmas
        }
        self._irregular = {line.split()[0] for line in _lines(folder / "verb.exc")}
        self._uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for key, _, count in map(str.split, _lines(folder / "cntlist.rev")):
            word, _, position = key.replace("_", " ").partition("%")
            self._uses[word][position[0]] += int(count)

    def of(self, word: str) -> list[str]:
        """Return the roles of `word`, as `vfss_ros.lexicon.words` explains them."""
        roles = ["adjective"] * (word.isalpha() and self._describes(word))
        zipf = zipf_frequency(word, "en")
        kind = self._kind(word) if zipf >= MIN_THING_ZIPF else ""
        if " " in word:  # A `white horse` is seldom a wave, and `the picture shows` no film.
            first, *_, last = word.split()
            is_phrase = (
                self._describes(first) or 2 * self._uses[last][VERB] > self._uses[last].total()
            )
            return [kind] * (kind == "thing" and not is_phrase)
        uses = self._uses[word]
        untagged = not roles and _is_rare(word, uses)
        if kind and (untagged or 2 * uses[NOUN] > uses.total()):
            return [*roles, kind]
        return roles + ["seldom"] * (zipf >= MIN_THING_ZIPF and self._can_be_seen(word))

    def _can_be_seen(self, word: str) -> bool:
        """Tell a noun with many uses as a thing, as `board`, or many such senses, as `saucer`."""
        uses, senses = self._uses[word], self.wordnet.senses.get(word, [])
        things = self._things.intersection(senses)
        as_thing = sum(self.wordnet.uses(word, offset)[0] for offset in things)
        if as_thing > 1 and 4 * as_thing > uses.total():
            return True
        is_noun = 2 * uses[NOUN] > uses.total() or _is_rare(word, uses)
        return is_noun and 2 * len(things) > len(senses) > 2

    def _describes(self, word: str) -> bool:
        """Tell an adjective. Of the participles only those of things count, such as `striped`."""
        wordnet, uses = self.wordnet, self._uses[word]
        if word not in wordnet.adjectives or zipf_frequency(word, "en") < MIN_ADJECTIVE_ZIPF:
            return False
        stem = re.sub("(ed|ing)$", "", word)
        verbs = wordnet.verbs & {stem, f"{stem}e"} if stem != word else set()
        if word in self._colours:
            return word not in ("color", "colour")
        if verbs or word in self._irregular:
            return word.endswith("ed") and any("thing" in self.of(verb) for verb in verbs)
        untagged = not uses and word not in wordnet.senses
        return untagged or 2 * sum(uses[position] for position in ADJECTIVES) > uses.total()

    def _kind(self, word: str) -> str:
        """Judge a noun by its commonest sense that is not a proper name."""
        for offset in self.wordnet.senses.get(word, ()):
            synset = self.wordnet.synsets[offset]
            if word in synset.lemmas:
                if offset in self._people:
                    return "person"
                plain = not synset.restricted or word.endswith("s")  # `shorts` is marked as plural.
                return "thing" if plain and offset in self._things else ""
        return ""

    def _below(self, senses: Iterable[str]) -> set[str]:
        offsets = [self.wordnet.find(sense) for sense in senses]
        for offset in offsets:
            offsets.extend(self.wordnet.synsets[offset].hyponyms)
        return set(offsets)


def _is_rare(word: str, uses: Counter[str]) -> bool:
    return not uses and zipf_frequency(word, "en") < MAX_UNTAGGED_ZIPF


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="latin-1").splitlines()


def main(folder: Path) -> None:
    """Write a row for each word that has a role."""
    roles = Roles(folder)
    exceptions = map(str.split, _lines(folder / "noun.exc"))
    plurals = {singular: plural for plural, singular, *_ in exceptions if plural.isalpha()}
    words = filter(SPELLING.fullmatch, roles.wordnet.senses.keys() | roles.wordnet.adjectives)
    with (PACKAGE_DATA / "words.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["word", "roles", "plural"])
        for word in sorted(words):
            if found := " ".join(roles.of(word)):
                writer.writerow([word, found, plurals.get(word, "")])


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "/usr/share/wordnet"))
