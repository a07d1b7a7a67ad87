"""Deriving a lexicon, from a tiny made-up WordNet and from the real one."""

import argparse
import csv
from pathlib import Path

import pytest

pytest.importorskip("wordfreq")

from vfss_ros.cli import lexicon as command
from vfss_ros.errors import VfssError
from vfss_ros.lexicon import builder
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, Entry, read_lexicon

NOUNS = """\
  1 a licence line
01 05 n 01 dog 0 009 ~ 02 n 0000 ~ 03 n 0000 ~ 05 n 0000 ~ 06 n 0000 ~ 07 n 0000 ~ 08 n 0000 \
~ 09 n 0000 ~ 10 n 0000 ~ 11 n 0000 | a pet
02 05 n 01 poodle 0 000 | curly
03 05 n 01 hound 0 001 ~ 04 n 0000 | hunts
04 05 n 01 beagle 0 000 | a small hound
05 05 n 01 boxer 0 000 | stocky
06 05 n 01 mutt 0 001 ;u 99 n 0000 | slang
07 05 n 01 Canis_minor 0 000 | Latin
08 05 n 01 dire_dog 0 000 | an extinct dog
09 05 n 01 pointer 0 000 | points
10 05 n 01 sea_lawyer 0 000 | named after something else
11 05 n 01 cur 0 001 ~ 12 n 0000 | excluded
12 05 n 01 mongrel 0 000 | below an excluded word
13 18 n 01 boxer 0 000 | fights
14 06 n 01 pointer 0 000 | an arrow
"""
EVERYDAY = """\
name,group,rank,senses,synonyms,kinds,parts,prompt
dog,animal,1,dog.n.01,doggy,puppy,dog paw,
hound,animal,3,hound.n.01,,,,hound dog
"""


@pytest.fixture
def everyday(tmp_path: Path) -> Path:
    senses: dict[str, list[str]] = {}
    for row in map(str.split, NOUNS.splitlines()[1:]):
        senses.setdefault(row[4].lower(), []).append(row[0])
    index = [f"{word} n {len(at)} 0 {len(at)} 0 {' '.join(at)}" for word, at in senses.items()]
    for name, text in {
        "data.noun": NOUNS,
        "index.noun": "\n".join(index),
        "index.verb": "",
        "index.adj": "",
        "cntlist.rev": "pointer%1:06:00:: 2 5",
        "excluded.txt": "# a comment\ncur\n",
        "everyday.csv": EVERYDAY,
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "everyday.csv"


def test_plain_hyponyms_join_their_nearest_everyday_name(everyday: Path) -> None:
    assert builder.derive(everyday, everyday.parent) == [
        Entry("dog", group="animal", rank=1),
        Entry("doggy", "dog", "synonym"),
        Entry("puppy", "dog", "kind"),
        Entry("dog paw", "dog", "part"),
        Entry("boxer", "dog", "kind", prompt="boxer dog"),
        Entry("poodle", "dog", "kind"),
        Entry("hound", group="animal", rank=3, prompt="hound dog"),
        Entry("beagle", "hound", "kind"),
    ]


def test_the_cap_keeps_the_more_familiar_kind(
    everyday: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setitem(builder.MAX_KINDS_BY_RANK, 1, 1)
    names = {entry.name for entry in builder.derive(everyday, everyday.parent)}
    assert names & {"boxer", "poodle"} == {"boxer"}


def test_a_written_lexicon_reads_back(everyday: Path) -> None:
    path = everyday.with_name("lexicon.csv")
    builder.write_lexicon(builder.derive(everyday, everyday.parent), path)
    assert read_lexicon(path)[4] == Entry("boxer", "dog", "kind", "animal", 1, "boxer dog")


def test_an_unknown_sense_is_named(everyday: Path) -> None:
    everyday.write_text(EVERYDAY.replace("dog.n.01", "dog.n.02"))
    with pytest.raises(VfssError, match=r"no noun sense 'dog\.n\.02'"):
        builder.derive(everyday, everyday.parent)


def test_a_missing_wordnet_names_the_package(everyday: Path) -> None:
    with pytest.raises(VfssError, match="wordnet-base"):
        builder.derive(everyday, everyday.parent / "absent")


def test_people_take_no_kinds_from_wordnet() -> None:
    with DEFAULT_LEXICON.with_name("everyday.csv").open(encoding="utf-8") as file:
        assert [row["senses"] for row in csv.DictReader(file) if row["group"] == "person"] == [""]


def test_the_command_reproduces_the_shipped_lexicon(tmp_path: Path) -> None:
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    args = parser.parse_args(["--out", str(tmp_path / "lexicon.csv")])
    if not args.wordnet.is_dir():
        pytest.skip("wordnet-base is not installed")
    assert command.run(args) == 0
    assert args.out.read_bytes() == DEFAULT_LEXICON.read_bytes()
