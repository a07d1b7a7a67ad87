import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.lexicon.entries import built_in_entries
from vfss_ros.lexicon.phrases import Meaning, understand
from vfss_ros.lexicon.uses import USES

ENTRIES = {entry.name: entry for entry in built_in_entries()}
PARENTS = {name: entry.parent for name, entry in ENTRIES.items()}


def read(phrase):
    return understand(phrase, ENTRIES.get)


@pytest.mark.parametrize(
    ("phrase", "text", "order", "ignored"),
    [
        ("beds", "bed", "", ""),
        ("where are the benches?", "bench", "", ""),
        ("how many knives", "knife", "", ""),
        ("all the boxes", "box", "", ""),
        ("stairs", "stairs", "", ""),
        ("please go to the bed", "bed", "", ""),
        ("could you take me to a couch?", "couch", "", ""),
        ("tell me where the door is", "door", "", ""),
        ("the nearest lamp", "lamp", "nearest", ""),
        ("bring me the cup closest to me", "cup", "nearest", ""),
        ("the biggest plants in the room", "plant", "largest", "in the room"),
    ],
)
def test_a_command_or_a_plural_asks_for_the_plain_name(phrase, text, order, ignored):
    assert read(phrase) == Meaning(text, noun=text, order=order, ignored=ignored)


def test_every_everyday_name_is_found_behind_a_command():
    for name in set(PARENTS.values()):
        assert read(f"go to the nearest {name}").text == name


@pytest.mark.parametrize("phrase", ["xqzt blorp", "how are you", "\u690d\u7269", "12345", "?"])
def test_a_phrase_without_a_thing_is_not_understood(phrase):
    assert not read(phrase).understood


def test_what_follows_an_adjective_is_a_thing():
    assert read("rusty hatch").noun == "hatch"


@pytest.mark.parametrize("phrase", ["not a chair", "a table without cups", "anything but people"])
def test_a_negation_is_refused_and_not_taken_for_its_opposite(phrase):
    with pytest.raises(VfssError, match="is not understood"):
        read(phrase)


@pytest.mark.parametrize(
    "phrase",
    [
        "the red box",
        "where is the red box?",
        "where\u2019s my red box",
        "could you find a red box, please?",
        "do you see any red box",
        "is there a red box next to the door?",
    ],
)
def test_the_words_of_asking_and_of_whereabouts_are_dropped(phrase):
    assert (read(phrase).text, read(phrase).noun) == ("red box", "box")


@pytest.mark.parametrize(
    ("phrase", "meant", "not_meant"),
    [
        ("something to sit on", "couch", "table"),
        ("anything for sitting", "stool", "person"),
        ("where can i sit?", "chair", "floor"),
        ("something to eat", "banana", "fork"),
        ("something to eat with", "fork", "banana"),
        ("a place to eat", "table", "banana"),
        ("any vehicles?", "forklift", "road"),
        ("fruit", "apple", "bread"),
    ],
)
def test_a_use_or_a_category_means_names(phrase, meant, not_meant):
    assert meant in read(phrase).names
    assert not_meant not in read(phrase).names


@pytest.mark.parametrize("phrase", ["man sitting", "exit sign", "plant", "water"])
def test_a_name_is_not_mistaken_for_a_use_or_a_group(phrase):
    assert (read(phrase).text, read(phrase).names, read(phrase).vague) == (phrase, set(), False)


@pytest.mark.parametrize("phrase", ["something that barks", "animal with stripes", "garden tool"])
def test_a_description_outside_the_table_is_left_to_the_vectors(phrase):
    assert (read(phrase).text, read(phrase).names, read(phrase).vague) == (phrase, set(), True)


@pytest.mark.parametrize("name", ["fruit", "the dock", "tray on the left"])
def test_a_users_own_name_is_taken_as_it_stands(name):
    assert understand(name, ENTRIES.get, frozenset([name])) == Meaning(name, noun=name)


def test_every_use_in_the_table_leads_to_its_own_everyday_names():
    for row in csv.DictReader(USES.read_text().splitlines()):
        phrases = [f"something to {use}" for use in row["uses"].split(";") if use]
        (names,) = {read(phrase).names for phrase in [*phrases, *row["nouns"].split(";")] if phrase}
        assert names
        assert names <= set(PARENTS.values())
        assert row["names"].endswith(" group") or names == set(row["names"].split(";"))


@given(st.lists(st.sampled_from(["where", "is", "the", "on", "to", "s", "?", "门"]), min_size=1))
def test_some_of_any_phrase_is_left_to_look_for(words):
    phrase = " ".join(words)
    assert read(phrase).text.strip()
