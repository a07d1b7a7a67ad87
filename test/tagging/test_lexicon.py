import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from vfss_ros.tagging.lexicon import assign_names


def test_a_large_thing_is_not_split_between_two_names_that_nearly_tie():
    logits = np.array([[5.0, 5.01, 0]] * 40 + [[5.0, 4.9, 0]] * 60)
    assert set(assign_names(logits, cost=2)) == {0}


def test_a_small_unmistakable_thing_is_kept():
    logits = np.array([[5.0, 0, 0]] * 99 + [[0, 0, 5.0]])
    assert assign_names(logits, cost=2).tolist() == [0] * 99 + [2]


@given(arrays(float, (12, 5), elements=st.floats(-5, 5)), st.floats(0, 10))
def test_every_name_left_is_worth_its_cost(logits, cost):
    kept = np.unique(assign_names(logits, cost))
    total = logits[:, kept].max(1).sum()
    for name in kept if len(kept) > 1 else ():
        assert total - logits[:, kept[kept != name]].max(1).sum() >= cost - 1e-6
