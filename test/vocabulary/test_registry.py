import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.vocabulary.colours import name_to_rgb
from vfss_ros.vocabulary.registry import MAX_ID, NamedClass, Tag, Vocabulary
from vfss_ros.vocabulary.spelling import clean_name


def see(vocabulary, stamp, *names):
    return vocabulary.observe(map(Tag, names), stamp, forget_after=10)


def active(vocabulary):
    return [(known.id, known.name) for known in vocabulary.active]


def test_a_name_enters_at_once_and_leaves_slowly():
    vocabulary = see(Vocabulary(), 0, "wall", "cup")
    assert active(vocabulary) == [(1, "wall"), (2, "cup")]
    assert active(see(vocabulary, 10, "wall")) == [(1, "wall"), (2, "cup")]
    assert active(see(vocabulary, 10.1, "wall")) == [(1, "wall")]


def test_a_name_comes_back_with_its_id_and_first_sighting():
    vocabulary = see(see(Vocabulary(), 1, "dog"), 50, "cat")
    again = vocabulary.observe([Tag("dog", 0.5, "husky")], 90, forget_after=10)
    assert again.active == (NamedClass(1, "dog", "husky", 0.5, True, 1, 90),)
    assert again.revision == 3


def test_names_lapse_after_time_jumps_back():
    assert active(see(see(Vocabulary(), 1000, "dog"), 0, "cat")) == [(2, "cat")]


def test_the_last_id_is_given_and_then_no_more():
    full = see(Vocabulary(), 0, *map(str, range(MAX_ID)))
    assert full.classes[-1].id == 65534
    later = see(full, 99, "one more", "7")
    assert (len(later.classes), active(later)) == (65534, [(8, "7")])


@given(st.lists(st.tuples(st.floats(-50, 50), st.lists(st.sampled_from("abcdef")))))
def test_an_id_never_changes_its_meaning(sightings):
    vocabulary = Vocabulary()
    for stamp, names in sightings:
        before = [known.name for known in vocabulary.classes]
        vocabulary = see(vocabulary, stamp, *names)
        after = [known.name for known in vocabulary.classes]
        assert after[: len(before)] == before
        assert len(set(after)) == len(after)
        assert [known.id for known in vocabulary.classes] == list(range(1, len(after) + 1))
        assert set(names) <= {known.name for known in vocabulary.active}


def test_a_name_has_one_spelling():
    assert clean_name("  Cafe\u0301\tTABLE ") == "caf\u00e9 table"


@pytest.mark.parametrize("text", ["", " ", "x" * 201, "a\0b", "\ud800"])
def test_what_is_no_name_is_refused(text):
    with pytest.raises(VfssError, match="name"):
        clean_name(text)


@given(st.text("abcdefgh ", min_size=1))
def test_a_colour_is_bright_enough_to_tell_from_unlabelled(name):
    assert 178 <= max(name_to_rgb(name)) <= 255
