import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.evaluation.modes import Mode

NAMES = list("abcdefghij")
PRESENT = st.sets(st.integers(0, 9))
LEVELS = st.lists(st.integers(0, 10), min_size=2, max_size=2).map(sorted)


@given(PRESENT, LEVELS, st.integers(0, 99))
def test_a_higher_level_makes_every_error_of_a_lower_one(present, levels, image):
    true = {NAMES[index] for index in present}
    most, least = (set(Mode("true", dropped=n / 10).classes(NAMES, present, image)) for n in levels)
    few, many = (set(Mode("true", added=n).classes(NAMES, present, image)) for n in levels)
    assert least <= most <= true <= few <= many
    assert len(many) == min(len(NAMES), len(true) + levels[1])


@given(PRESENT)
def test_the_order_of_the_names_does_not_tell_which_are_true(present):
    names = Mode("true", added=3).classes(NAMES, present)
    assert names == sorted(names)


def test_each_image_loses_other_classes_at_the_rate_asked_for():
    kept = [Mode("true", dropped=0.2).classes(NAMES, range(10), image) for image in range(300)]
    for name in NAMES:
        assert sum(name in names for names in kept) / 300 == pytest.approx(0.8, abs=0.07)


def test_the_seed_alone_decides_the_errors():
    first, again, other = (Mode("true", added=4, seed=s).classes(NAMES, {0}) for s in (1, 1, 2))
    assert first == again != other
