"""Build the shipped lexicon: everyday names, their listed fine names, and kinds from WordNet."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path

from wordfreq import zipf_frequency

from vfss_ros.lexicon.entries import COLUMNS, RELATIONS, Entry
from vfss_ros.lexicon.wordnet import WordNet

MAX_KINDS_BY_RANK = {1: 60, 2: 60, 3: 30}
MIN_ZIPF = 1.3  # Zipf 3 is one use in a million words, and each step is a factor of ten.
MAX_UNTAGGED_ZIPF = 3.9  # A commoner word that was never tagged in a sense means something else.
COMPOUND_WEIGHT = 0.5  # wordfreq rates a compound by its words, which overrates it.

_SPELLING = re.compile(r"[a-z]{3,}([ -][a-z]{3,})?")
_FIELD_GUIDE = re.compile(r"(common|true|(north|south|east|west)ern|\w+(ic|[eic]an|ese)) ")
_BYGONE = re.compile(r"\b(extinct|fossil|formerly|ancient|medieval|obsolete|archaic|imaginary)\b")


def derive(everyday_csv: Path, wordnet_dir: Path) -> list[Entry]:
    """Return the rows of a lexicon file: each everyday name, followed by its fine names.

    WordNet words listed in `excluded.txt` beside `everyday_csv` are left out with their hyponyms.
    """
    wordnet = WordNet(wordnet_dir)
    with everyday_csv.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    excluded = _excluded(everyday_csv.with_name("excluded.txt"))
    families = [list(_listed(row)) for row in rows]
    roots = [[wordnet.find(sense) for sense in _split(row["senses"])] for row in rows]
    visited = {offset for offsets in roots for offset in offsets}
    listed = [entry for family in families for entry in family]
    taken = {_letters(text) for entry in listed for text in (entry.name, entry.prompt)}
    found = _descend(wordnet, roots, visited, excluded)
    for family, offsets in zip(families, found, strict=True):
        full = len(family) + MAX_KINDS_BY_RANK[family[0].rank]
        for kind in _kinds(wordnet, family[0], offsets):
            spellings = {_letters(kind.name), _letters(kind.prompt or kind.name)}
            if len(family) < full and taken.isdisjoint(spellings):
                taken |= spellings
                family.append(kind)
    return [entry for family in families for entry in family]


def write_lexicon(entries: Iterable[Entry], path: Path) -> None:
    """Write `entries` as a CSV file with a header."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        writer.writerows([value or "" for value in astuple(entry)] for entry in entries)


def _split(cell: str) -> list[str]:
    return cell.split(";") if cell else []


def _letters(name: str) -> str:
    """Return what `bath mat`, `bathmat` and `bath-mats` have in common."""
    return re.sub(r"[ -]|s$", "", re.sub(r"ies$", "y", name))


def _excluded(path: Path) -> set[str]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {line for line in lines if not line.startswith("#")}


def _listed(row: dict[str, str]) -> Iterator[Entry]:
    yield Entry(row["name"], group=row["group"], rank=int(row["rank"]), prompt=row["prompt"])
    for relation in RELATIONS:
        for name in _split(row[f"{relation}s"]):
            yield Entry(name, row["name"], relation)


def _descend(
    wordnet: WordNet, roots: list[list[str]], visited: set[str], excluded: set[str]
) -> list[list[str]]:
    """Walk down from all roots a level at a time, so that the nearest one claims each synset."""
    found: list[list[str]] = [[] for _ in roots]
    queue = [(owner, offset) for owner, offsets in enumerate(roots) for offset in offsets]
    for owner, offset in queue:
        found[owner].append(offset)
        for hyponym in wordnet.synsets[offset].hyponyms:
            lemmas = wordnet.synsets[hyponym].lemmas[:2]
            if hyponym not in visited and excluded.isdisjoint(map(str.lower, lemmas)):
                visited.add(hyponym)
                queue.append((owner, hyponym))
    return found


def _kinds(wordnet: WordNet, parent: Entry, offsets: list[str]) -> list[Entry]:
    """Name each synset by its first usable lemma, and put the most familiar names first."""
    heads = {parent.name.split()[-1]} | {
        lemma
        for offset in offsets
        for lemma in wordnet.synsets[offset].lemmas[:1]
        if lemma.isalpha() and _familiarity(wordnet, lemma, offset)
    }
    rated = []
    for offset in offsets:
        synset = wordnet.synsets[offset]
        if parent.name in synset.lemmas or synset.restricted or _BYGONE.search(synset.gloss):
            continue
        for lemma in synset.lemmas[:2]:
            familiarity = _familiarity(wordnet, lemma, offset)
            if familiarity >= MIN_ZIPF and _is_plain(lemma, parent, heads):
                rated.append((-familiarity, lemma.lower()))
                break
    return [
        Entry(name, parent.name, "kind", prompt=_prompt(wordnet, name, parent))
        for _, name in sorted(rated)
    ]


def _is_plain(lemma: str, parent: Entry, heads: set[str]) -> bool:
    """Rule out proper and Latin names, and species named after other things: `sea robin`."""
    *modifier, head = re.split("[ -]", lemma)
    if not modifier:
        return lemma.islower()
    if parent.group in ("animal", "plant"):
        return head in heads and not _FIELD_GUIDE.match(lemma.lower())
    return head in heads or lemma.islower()


def _familiarity(wordnet: WordNet, lemma: str, offset: str) -> float:
    """Estimate how common `lemma` is in this sense, on the Zipf scale. Zero rules it out."""
    name = lemma.lower()
    here, elsewhere = wordnet.uses(name, offset)
    if not _SPELLING.fullmatch(name) or elsewhere > here:
        return 0
    zipf = float(zipf_frequency(name, "en"))
    if here:
        return zipf + 1
    if not name.isalpha():
        return zipf * COMPOUND_WEIGHT
    return zipf - wordnet.senses[name].index(offset) / 2 if zipf <= MAX_UNTAGGED_ZIPF else 0


def _ambiguous(wordnet: WordNet, name: str) -> bool:
    return len(wordnet.senses[name]) > 1 or name in wordnet.verbs or name in wordnet.adjectives


def _prompt(wordnet: WordNet, name: str, parent: Entry) -> str:
    """Add the parent where the name could mean something else: `boxer dog`, `hotel building`."""
    if _letters(name).endswith(_letters(parent.name.split()[-1])):
        return ""
    unclear = _ambiguous(wordnet, name) or parent.group in ("structure", "plant")
    return f"{name} {parent.name}" if unclear else ""
