import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.vocabulary.lexicon import DEFAULT_LEXICON, read_lexicon
from vfss_ros.vocabulary.uses import USES, Meaning, understand

PARENTS = {entry.name: entry.parent for entry in read_lexicon(DEFAULT_LEXICON)}


def read(phrase):
    return understand(phrase, PARENTS.get)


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
    assert read(phrase) == Meaning("red box")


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


@pytest.mark.parametrize("phrase", ["man sitting", "exit sign", "plants", "water"])
def test_a_name_is_not_mistaken_for_a_use_or_a_group(phrase):
    assert read(phrase) == Meaning(phrase)


@pytest.mark.parametrize("phrase", ["something that barks", "animal with stripes", "garden tool"])
def test_a_description_outside_the_table_is_left_to_the_vectors(phrase):
    assert read(phrase) == Meaning(phrase, vague=True)


@pytest.mark.parametrize("name", ["fruit", "the dock", "tray on the left"])
def test_a_users_own_name_is_taken_as_it_stands(name):
    assert understand(name, {name: name}.get) == Meaning(name)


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
    assert read(phrase).text in phrase
