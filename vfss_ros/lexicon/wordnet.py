"""Read the nouns of a WordNet 3.0 database."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vfss_ros.errors import VfssError


@dataclass(frozen=True)
class Synset:
    """One meaning. `restricted` marks slang, slurs, trade names, old words and regional ones."""

    lemmas: tuple[str, ...]
    hyponyms: tuple[str, ...]
    restricted: bool
    gloss: str


class WordNet:
    """Noun synsets by their offset, and what is known about each lower-case word."""

    def __init__(self, directory: Path) -> None:
        self.synsets = dict(map(_synset, _lines(directory / "data.noun")))
        self.senses = _index(directory / "index.noun")
        self.verbs = set(_index(directory / "index.verb"))
        self.adjectives = set(_index(directory / "index.adj"))
        self._uses: Counter[str] = Counter()
        self._noun_uses: Counter[tuple[str, int]] = Counter()
        for key, number, count in map(str.split, _lines(directory / "cntlist.rev")):
            word, _, position = key.replace("_", " ").partition("%")
            self._uses[word] += int(count)
            if position.startswith("1"):
                self._noun_uses[word, int(number)] += int(count)

    def find(self, sense: str) -> str:
        """Return the offset of a sense written like `dog.n.01`."""
        word, _, number = sense.replace("_", " ").partition(".n.")
        offsets = self.senses.get(word, [])
        if not (number.isdecimal() and 1 <= int(number) <= len(offsets)):
            raise VfssError(f"WordNet has no noun sense {sense!r}")
        return offsets[int(number) - 1]

    def uses(self, word: str, offset: str) -> tuple[int, int]:
        """Count the uses of `word` in WordNet's tagged texts: in this sense, and in all others."""
        here = self._noun_uses[word, self.senses[word].index(offset) + 1]
        return here, self._uses[word] - here


def _lines(path: Path) -> Iterator[str]:
    """Return the lines below the licence, which is indented."""
    try:
        text = path.read_text(encoding="latin-1")
    except OSError as error:
        raise VfssError(
            f"cannot read {path}: {error.strerror}; Debian's wordnet-base installs WordNet 3.0"
        ) from error
    return (line for line in text.splitlines() if line[:1].strip())


def _index(path: Path) -> dict[str, list[str]]:
    """Map each word to the offsets of its senses, the commonest first."""
    rows = map(str.split, _lines(path))
    return {row[0].replace("_", " "): row[-int(row[2]) :] for row in rows}


def _synset(line: str) -> tuple[str, Synset]:
    head, _, gloss = line.partition("|")
    offset, _, _, count, *rest = head.split()
    end = 2 * int(count, 16)
    pointers = list(zip(rest[end + 1 :: 4], rest[end + 2 :: 4], rest[end + 4 :: 4], strict=True))
    return offset, Synset(
        lemmas=tuple(lemma.replace("_", " ") for lemma in rest[:end:2]),
        hyponyms=tuple(target for symbol, target, _ in pointers if symbol == "~"),
        restricted=any(
            symbol in (";u", ";r") and lemmas[:2] in ("00", "01") for symbol, _, lemmas in pointers
        ),
        gloss=gloss.strip(),
    )
