import pytest

from vfss_ros.lexicon.entries import DEFAULT_LEXICON, Entry, read_lexicon
from vfss_ros.lexicon.nouns import as_tag, find_nouns
from vfss_ros.vocabulary.registry import Tag

LEXICON = {entry.name: entry for entry in read_lexicon(DEFAULT_LEXICON)}.get


@pytest.mark.parametrize(
    "text",
    [
        "Two dogs wait at a traffic light, beside some benches.",
        "dog, traffic light, bench",
        "DOGS;Traffic-Lights;benches",
        "- dog\r\n- traffic light\r\n- bench",
        "### Objects:\n1. **Dog**: small\n2. **Traffic lights**\n3. **Bench**",
        '```json\n{"objects": ["dog", "traffic_light", "bench"]}\n```',
        '[{"label": "dog"}, {"label": "traffic light"}, {"name": "bench", "score": 0.5}]',
        "The picture shows a dog in the foreground, a traffic light and a bench in the background.",
    ],
)
def test_prose_lists_and_json_give_the_same_nouns(text):
    assert find_nouns(text, LEXICON) == ["dog", "traffic light", "bench"]


@pytest.mark.parametrize(
    ("text", "nouns"),
    [
        ("There are no people, but there is a dog.", ["dog"]),
        ("There are no cats, dogs or birds. A tree stands alone.", ["tree"]),
        ("no people, tree, sky", ["tree", "sky"]),
        ("I don't see any cars on the road.", ["road"]),
        ("A man without a hat riding a horse.", ["man", "horse"]),
        ("Not only a cat but also a dog.", ["cat", "dog"]),
        ('{"dog": 2, "cat": 0, "person": false}', ["dog"]),
        ("**Animals:** None\nPeople are not visible.", []),
    ],
)
def test_what_is_denied_is_left_out(text, nouns):
    assert find_nouns(text, LEXICON) == nouns


@pytest.mark.parametrize(
    ("text", "nouns"),
    [
        ("knives, children, mice, wolves, buses", ["knife", "child", "mouse", "wolf", "bus"]),
        ("glasses, a glass, stairs and shorts", ["glasses", "glass", "stairs", "shorts"]),
        ("street lights, a cup and saucer", ["streetlight", "cup", "saucer"]),
        ("An orange cat looks at an orange.", ["cat", "orange"]),
        ("The ball is red and orange.", ["ball"]),
        ("Boats sink. We can see a sink and a can.", ["boat", "sink", "can"]),
        ("A woman waters the plants, and they watch a dog.", ["woman", "plant", "dog"]),
        ("A rubber anvil on the dog's bed.", ["anvil", "dog", "bed"]),
        ("A picture of a picture on a wall.", ["picture", "wall"]),
        ("The overall mood suggests peace, a sense of depth and a variety of styles.", []),
    ],
)
def test_only_the_nouns_of_things_are_kept(text, nouns):
    assert find_nouns(text, LEXICON) == nouns


def test_a_word_of_the_users_own_lexicon_is_a_noun():
    own = {"cobot": Entry("cobot", "cobot")}.get
    assert find_nouns("Two cobots and a blorp.", own) == ["cobot"]


@pytest.mark.parametrize(
    ("noun", "tag"),
    [
        ("husky", Tag("dog", fine_name="husky")),
        ("street", Tag("road")),
        ("hand", Tag("person")),
        ("senator", Tag("person")),
        ("anvil", Tag("anvil")),
    ],
)
def test_a_noun_goes_under_its_everyday_name(noun, tag):
    assert as_tag(noun, LEXICON) == tag
