"""Reading lexicon files, and what holds for the shipped one."""

import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, GROUPS, MAX_FILE_BYTES, Entry, read_lexicon

DOG = Entry("dog", "dog", "", "other", 2, "dog")
HUSKY = Entry("sled husky", "dog", "kind", "other", 2, "sled husky")


def read(folder: Path, *texts: str) -> tuple[Entry, ...]:
    paths = [folder / f"{index}.csv" for index in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return read_lexicon(*paths)


@pytest.mark.parametrize(
    "text",
    [
        "dog\nsled husky,dog\n",
        "\ufeffdog\r\nsled husky,dog",
        "dog\rsled husky,dog\r",
        '# my "pets, all\n\n\tDog  # the good one\n,\n Sled\u00a0 Husky , "DOG" ,\n',
        "dog;\nsled husky;dog\n",
        "dog\nsled husky\tdog\n",
        "dog,dog\nsled husky,dog\n",
        "sep=;\nName;Parent\ndog\nsled husky;dog\n",
        "parent\tname\trank\n\tdog\t2.0\ndog\tsled husky\t\n",
        ",name,parent\n,dog,\n,name,parent\n,sled husky,dog\n",
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path: Path, text: str) -> None:
    assert read(tmp_path, text) == (DOG, HUSKY)


def test_a_parent_without_a_row_becomes_an_everyday_name(tmp_path: Path) -> None:
    assert read(tmp_path, "sled husky,dog") == (HUSKY, DOG)


def test_a_chain_inherits_from_its_everyday_name(tmp_path: Path) -> None:
    entries = read(
        tmp_path,
        "name,group,rank\ndog,animal,1",
        'name,parent,relation,prompt\npaw,boxer,part,"paw, furry"\nboxer,dog',
    )
    assert entries[1] == Entry("paw", "dog", "part", "animal", 1, "paw, furry")


def test_a_later_row_replaces_an_earlier_one(tmp_path: Path) -> None:
    entries = read(tmp_path, "dog\nhusky,dog\npup,husky", "husky")
    assert [entry.parent for entry in entries] == ["dog", "husky", "husky"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dog\na,b,c", "line 2: a cell lies outside the columns name, parent"),
        (",name\na,b", "line 2: a cell lies outside the columns name"),
        ("\n,dog", "line 2: the name is empty"),
        ("name,parnet", "line 1: unknown column 'parnet'"),
        ("name,name", "line 1: the column 'name' appears twice"),
        ("parent,rank", "line 1: the header needs a column called name"),
        ("My names\nname,parent", "line 2: the header must come first"),
        ("name,rank\ndog,4", "line 2: rank is one of 1, 2, 3, not '4'"),
        ("name,parent,relation\na,b,c", "line 2: relation is one of synonym, kind, part, not 'c'"),
        ("name,relation\na,kind", "line 2: 'a' is a kind, but has no parent"),
        ('"dog,cat', "line 1: a quotation mark is not closed"),
        ("x" * 201, "line 1: a name has 1 to 200 characters"),
        pytest.param("x" * 200_000, "line 1: cannot split the line", id="huge cell"),
        ("a,b\nb,c\nc,a", "line 3: 'c' is its own ancestor"),
    ],
)
def test_errors_name_file_line_and_cause(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(VfssError, match=re.escape(f"0.csv, {message}")):
        read(tmp_path, text)


def test_a_cycle_across_files_blames_the_later_one(tmp_path: Path) -> None:
    with pytest.raises(VfssError, match=r"1\.csv, line 1: 'couch'"):
        read(tmp_path, "couch\nsofa,couch", "couch,sofa")


def test_unusable_files_are_refused(tmp_path: Path) -> None:
    path = tmp_path / "names.txt"
    with pytest.raises(VfssError, match="No such file"):
        read_lexicon(path)
    for content, message in [
        (b"# nothing yet\n", "no names"),
        ("dog\ncafé".encode("cp1252"), "line 2 is not UTF-8"),
        (bytes(MAX_FILE_BYTES + 1), "16 MiB"),
    ]:
        path.write_bytes(content)
        with pytest.raises(VfssError, match=message):
            read_lexicon(path)


@seed(0)
@settings(deadline=None, database=None)
@given(st.dictionaries(st.sampled_from("abcdef"), st.sampled_from("abcdefg"), min_size=1))
def test_parents_end_at_an_everyday_name_unless_they_loop(
    tmp_path_factory: pytest.TempPathFactory, parents: dict[str, str]
) -> None:
    ends = {name: name for name in [*parents, *parents.values()]}
    for _ in parents:
        ends = {name: parents.get(end, end) for name, end in ends.items()}
    folder, text = tmp_path_factory.mktemp("names"), "\n".join(map(",".join, parents.items()))
    if all(parents.get(end, end) == end for end in ends.values()):
        assert {entry.name: entry.parent for entry in read(folder, text)} == ends
    else:
        with pytest.raises(VfssError, match="own ancestor"):
            read(folder, text)


def test_the_shipped_lexicon_is_large_and_has_no_repeats() -> None:
    entries = read_lexicon(DEFAULT_LEXICON)
    relations = Counter(entry.relation for entry in entries)
    assert 4300 <= len(entries) <= 5000
    assert len(entries) - relations["synonym"] >= 4000
    assert 700 <= relations[""] <= 850
    assert len(entries) == len(DEFAULT_LEXICON.read_bytes().splitlines()) - 1
    assert len({entry.prompt for entry in entries}) == len(entries)


def test_a_column_of_remarks_is_passed_over(tmp_path):
    (clean := tmp_path / "clean.csv").write_text("name,rank\ntote,1\n")
    (noted := tmp_path / "noted.csv").write_text(f"Name,Remarks,Rank\ntote,{'so blue ' * 40},1\n")
    assert read_lexicon(noted) == read_lexicon(clean)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("hazzard", "hazard"), ("Tools", "tool"), ("furnture", "furniture"), ("sgin", "sign")],
)
def test_a_misspelt_group_is_refused_by_its_line(tmp_path, typed, meant):
    (file := tmp_path / "names.csv").write_text(f"name,group\ntote,logistics\npit,{typed}\n")
    with pytest.raises(VfssError, match=f"line 3: there is no group .* write '{meant}'"):
        read_lexicon(file)


def test_the_shipped_groups_are_those_of_the_shipped_lexicon():
    assert {entry.group for entry in read_lexicon(DEFAULT_LEXICON)} == set(GROUPS)
