import numpy as np
import pytest

from vfss_ros.result import Segmentation
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.planning import planner_view
from vfss_ros.vocabulary.registry import Tag, Vocabulary

NAMES = ("", "floor", "grass", "person", "chair", "ceiling", "puddle")


@pytest.fixture(scope="module")
def grouping(pipeline):
    return Grouping(pipeline.space)


def view_of(grouping, bands, points=None, obstacle_groups=("obstacle",)):
    """Plan for a 100x100 image of equal upright bands, each a name with its confidence."""
    ids, sure = np.array([(NAMES.index(name), round(255 * p)) for name, p in bands]).T
    mask, confidence = (np.tile(row.repeat(100 // len(bands)), (100, 1)) for row in (ids, sure))
    vocabulary = Vocabulary().observe(map(Tag, NAMES[1:]), 0.0, forget_after=1.0)
    result = Segmentation(mask.astype(np.uint16), confidence.astype(np.uint8), vocabulary)
    view = planner_view(
        result, points, grouping, obstacle_groups=obstacle_groups, least_confidence=0.3
    )
    return view, np.array(grouping.names)[view.groups[50]].tolist()


@pytest.fixture
def from_above():
    down, right = np.mgrid[-50:50, -50:50] / 100
    return 1.5 * np.stack([right, down, np.ones_like(down)], -1).astype(np.float32)


def test_unlabelled_and_unsure_ground_is_unknown_but_an_unsure_obstacle_stays(grouping):
    bands = [("", 0), ("floor", 0.2), ("grass", 0.2), ("chair", 0.2), ("floor", 0.4)]
    view, row = view_of(grouping, bands)
    assert row[::20] == ["unknown", "unknown", "unknown", "obstacle", "traversable"]
    assert view.points is view.obstacles is None


def test_ground_beside_a_person_must_be_surer(grouping):
    _, row = view_of(grouping, [("floor", 0.5), ("person", 1), ("floor", 0.7), ("chair", 1)])
    assert row[:25] == ["traversable"] * 19 + ["unknown"] * 6
    assert row[50:75] == ["traversable"] * 25


def test_a_table_top_becomes_unknown_and_so_an_obstacle(grouping, from_above):
    from_above[:, 60:] /= 2
    view, row = view_of(grouping, [("floor", 1)], from_above, ["unknown"])
    assert row == ["traversable"] * 60 + ["unknown"] * 40
    np.testing.assert_array_equal(view.obstacles, from_above[:, 60:].reshape(-1, 3))


def test_obstacles_are_the_chosen_groups_where_there_is_depth(grouping, from_above):
    from_above[:10] = np.nan
    view, _ = view_of(grouping, [("chair", 1), ("puddle", 1)], from_above, ["hazard"])
    np.testing.assert_array_equal(view.obstacles, from_above[10:, 50:].reshape(-1, 3))


def test_a_ceiling_has_no_points_and_the_callers_stay_as_they_were(grouping, from_above):
    view, _ = view_of(grouping, [("ceiling", 1), ("chair", 1)], from_above)
    assert np.isnan(view.points[:, :50]).all()
    np.testing.assert_array_equal(view.points[:, 50:], from_above[:, 50:])
    assert np.isfinite(from_above).all()
