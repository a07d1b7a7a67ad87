import re
from pathlib import Path

import pytest

from vfss_ros.errors import VfssError
from vfss_ros.lexicon.embedding import embed
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, read_lexicon
from vfss_ros.lexicon.space import EmbeddingSpace
from vfss_ros.spatial.groups import Grouping
from vfss_ros.vocabulary.registry import Tag, Vocabulary

GROUPS = ("unknown", "traversable", "rough", "obstacle", "living", "hazard", "overhead")


@pytest.fixture(scope="module")
def space():
    return EmbeddingSpace(read_lexicon(DEFAULT_LEXICON), engine=None)


@pytest.fixture(autouse=True)
def no_text_tower(monkeypatch):
    """A made-up name reads just like its last word, and `gibberish` like nothing."""

    def embed_last_words(prompts, _):
        vectors = embed([p.split("_")[-1].replace("gibberish", "wall") for p in prompts], None)
        vectors[[prompt == "gibberish" for prompt in prompts]] *= -1
        return vectors

    monkeypatch.setattr("vfss_ros.lexicon.space.embed", embed_last_words)


@pytest.fixture
def load(space, tmp_path):
    def from_text(text, encoding="utf-8"):
        path = tmp_path / "groups.yaml"
        path.write_bytes(text.encode(encoding))
        return Grouping(space, str(path))

    return from_text


def test_the_lexicon_decides_for_everyday_and_fine_names(space):
    grouping = Grouping(space)
    expected = {
        "traversable": ["floor", "road", "Wooden Floor", "carpet"],
        "rough": ["grass", "lawn", "gravel", "speed bump"],
        "obstacle": ["table", "wall", "car", "curb"],
        "living": ["person", "husky"],
        "hazard": ["stairs", "staircase", "stair-carpet", "water", "puddle", "railroad track"],
        "overhead": ["ceiling", "sky"],
    }
    assert grouping.names == GROUPS
    for group, names in expected.items():
        assert {grouping.group_of(name) for name in names} == {group}


def test_the_shipped_file_covers_the_lexicon_and_misspells_nothing(space):
    grouping = Grouping(space)
    assert grouping.strangers == ()
    assert [name for name in space.names if grouping.group_of(name) == "unknown"] == []


@pytest.mark.parametrize(
    ("name", "group"),
    [
        ("odd_dog", "living"),
        ("odd_stairs", "hazard"),
        ("odd_floor", "unknown"),
        ("odd_grass", "unknown"),
        ("odd_ceiling", "unknown"),
        ("gibberish", "unknown"),
    ],
)
def test_likeness_can_only_keep_the_robot_away(space, name, group):
    assert Grouping(space).group_of(name) == group


def test_likeness_leads_neither_to_a_freed_name_nor_to_new_groups_of_ground(load):
    grouping = load("groups: [paved, obstacle]\nnames: {traversable: dog, paved: road}")
    assert grouping.group_of("odd_dog") == grouping.group_of("odd_road") == "unknown"


@pytest.mark.parametrize(
    ("row", "name", "group"),
    [
        ("wet_floor,floor,", "wet_floor", "unknown"),
        ("deep_floor,,ground", "deep_floor", "unknown"),
        ("table,floor,", "table", "obstacle"),
        ("floor,,", "floor", "traversable"),
        ("rug,,hazard", "rug", "hazard"),
        ("guide_table,dog,", "guide_table", "living"),
    ],
)
def test_a_users_lexicon_can_bar_a_name_but_not_free_it(space, tmp_path, row, name, group):
    path = tmp_path / "names.csv"
    path.write_text(f"name,parent,group\n{row}\n")
    entries = [e for e in read_lexicon(DEFAULT_LEXICON, path) if e.name in (name, "floor", "dog")]
    assert Grouping(EmbeddingSpace(entries, None, space)).group_of(name) == group


def test_a_fine_name_can_bar_its_region_but_not_free_it(load):
    grouping = load("names: {traversable: [boulder]}")
    tags = [Tag("dirt", fine_name="mud"), Tag("rock", fine_name="boulder"), Tag("floor")]
    table = grouping.table(Vocabulary().observe(tags, 0.0, forget_after=1.0))
    assert [GROUPS[i] for i in table] == ["unknown", "hazard", "obstacle", "traversable"]


def test_a_moved_name_takes_its_fine_names_along_unless_they_are_listed(load):
    grouping = load("names:\n  traversable: [grass, dirt, my_lane]")
    groups = [grouping.group_of(name) for name in ("lawn", "my_lane", "floor", "mud")]
    assert groups == ["traversable", "traversable", "traversable", "hazard"]
    assert grouping.strangers == ("my_lane",)


def test_what_belonged_to_a_dropped_group_is_unknown(load):
    grouping = load("groups: [traffic]\ncategories:\n  traffic: [vehicle]")
    assert grouping.names == ("unknown", "traversable", "traffic")
    groups = [grouping.group_of(name) for name in ("car", "grass", "floor")]
    assert groups == ["traffic", "unknown", "traversable"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "names:\n  hazard: [rug, no, on, 007, null]\n",
        "---\r\nNames :\r\n  Hazard:  RUG , No, ON, 007, null,  # Slippery.\r\n",
        "names:\n\thazard:\t\n\t\t- rug\t\n\t\t- 'no'\n\t\t- on\n\t\t- 007\n\t\t- null\n",
        "names:\n  hazard: [rug, rug]\n  hazard: [no, on]\n  rough:\nnames:\n  hazard: 007, null",
    ],
)
def test_a_file_as_people_type_it_means_the_same(load, text, encoding):
    grouping = load(text, encoding)
    assert {grouping.group_of(name) for name in ("rug", "no", "on", "007", "null")} == {"hazard"}


@pytest.mark.parametrize("text", ["", "# Nothing yet.\n", "---\n", "groups:\nnames: {}\n"])
def test_an_empty_file_changes_nothing(load, text):
    assert load(text).names == GROUPS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name:\n  hazard: [rug]", "line 1: there is no key 'name'; use one of groups, categories"),
        ("hazard: [rug]", "line 1: there is no key 'hazard'"),
        ("names:\n  hazzard: [rug]", "line 2: there is no group 'hazzard'"),
        ("names:\n  rug: hazard", "line 2: there is no group 'rug'"),
        ("categories:\n  hazard: [cars]", "line 2: there is no category 'cars'"),
        ("names:\n  hazard: [rug]\n  rough: [Rug]", "line 3: 'rug' is in both hazard and rough"),
        ("names:\n  hazard:[rug]", "line 2: expected a group, a colon and a space"),
        ("names:\n  hazard:\n    rug\n    deck", "line 3: put commas between"),
        ("names:\n  hazard: |\n    rug\n    deck", "line 2: expected a list"),
        ("names:\n  hazard: {rug: yes}", "line 2: expected a list"),
        ("names: &loop {hazard: *loop}", "line 1: expected a list"),
        (f"names:\n  hazard: {'x' * 201}", "line 2: a name has 1 to 200"),
        ("names:\n  hazard: [rug", "cannot read this as YAML"),
        ("[" * 1000, "cannot read this as YAML"),
        ("names: {hazard: [café]}", "not UTF-8"),
        (f"groups: {list(range(255))}", "at most 256 groups"),
        ("#" * 2**19, "limit of 0.25 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_file_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(VfssError, match=rf"groups\.yaml.*{cause}"):
        load(text, "latin-1")


def test_a_missing_file_is_named(space):
    with pytest.raises(VfssError, match=r"absent\.yaml: No such file"):
        Grouping(space, "absent.yaml")


def test_the_manuals_example_does_what_it_says(load):
    page = (Path(__file__).parents[2] / "docs" / "planners.md").read_text()
    grouping = load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    groups = [grouping.group_of(name) for name in ("forklift", "lawn", "cable", "floor")]
    assert groups == ["traffic", "traversable", "hazard", "traversable"]
