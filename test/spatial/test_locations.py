import numpy as np
import pytest

from vfss_ros.lexicon.phrases import Meaning
from vfss_ros.result import Location
from vfss_ros.spatial.locations import describe_location
from vfss_ros.vocabulary.registry import Tag, Vocabulary

LAMP = Vocabulary().observe([Tag("lamp")], 0, forget_after=0)


def two_lamps(**meaning):
    """A large one on the left, 4 m away, and a smaller one on the right, 2 m away."""
    mask, points = np.zeros((60, 80), np.uint16), np.zeros((60, 80, 3), np.float32)
    mask[10:50, 5:35] = mask[20:40, 50:70] = 1
    points[:, :40, 2], points[:, 40:, 2] = 4, 2
    meaning = Meaning(**{"text": "lamp", "noun": "lamp"} | meaning)
    return Location(mask, mask.astype(np.uint8), LAMP, meaning=meaning), points


@pytest.mark.parametrize(
    ("order", "left"),
    [("", 5), ("nearest", 50), ("farthest", 5), ("smallest", 50), ("rightmost", 50)],
)
def test_the_region_asked_for_comes_first(order, left):
    regions, message = describe_location(*two_lamps(order=order))
    assert (regions[0].box_xywh[0], message) == (left, "in view, in 2 region(s)")


@pytest.mark.parametrize(
    ("meaning", "remark"),
    [
        ({}, "there is no depth for it"),
        ({"order": "nearest"}, "there is no depth for it, so the nearest is unknown"),
        ({"ignored": "by the bed"}, "'by the bed' is not understood, and was ignored"),
        ({"noun": ""}, "'lamp' is not understood, so this is a guess"),
    ],
)
def test_what_could_not_be_done_is_said(meaning, remark):
    assert describe_location(two_lamps(**meaning)[0])[1].endswith(remark)
