import numpy as np
import pytest

from vfss_ros.result import GroundScores, Segmentation
from vfss_ros.spatial.groups import Grouping
from vfss_ros.spatial.planning import planner_view
from vfss_ros.vocabulary.registry import Tag, Vocabulary

NAMES = ("", "floor", "grass", "person", "chair", "ceiling", "puddle")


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


def test_obstacles_are_the_chosen_groups_where_there_is_depth(grouping, from_above):
    from_above[:10] = np.nan
    view, _ = view_of(grouping, [("chair", 1), ("puddle", 1)], from_above, ["hazard"])
    np.testing.assert_array_equal(view.obstacles, from_above[10:, 50:].reshape(-1, 3))


def test_the_callers_points_stay_as_they_were(grouping, from_above):
    view, _ = view_of(grouping, [("ceiling", 1), ("chair", 1)], from_above)
    assert np.isnan(view.points[:, :50]).all()
    np.testing.assert_array_equal(view.points[:, 50:], from_above[:, 50:])
    assert np.isfinite(from_above).all()


def chair(x, y):
    return 0.8 * ((abs(y) < 0.25) & (abs(x - 2.25) < 0.25))


@pytest.mark.parametrize("looks", [None, 255], ids=["names alone", "looks like ground"])
def test_a_mask_that_spills_onto_level_ground_makes_no_obstacle_there(shoot, looks):
    shot = shoot(chair)
    halo = (np.hypot(shot.x - 2, shot.y) < 0.7) & (shot.z < 0.01)
    scores = looks and GroundScores(
        np.uint8(looks * (shot.z < 0.01)), np.uint8(255 * (shot.z > 0.01))
    )
    view = shot.plan(chair=halo | (shot.z > 0.01), scores=scores)
    assert not view.marked[halo].any()
    assert view.marked[shot.z > 0.08].all()
    assert shot.share(view, "traversable" if looks else "unknown", halo) == 1


def test_what_lies_flat_stays_an_obstacle(shoot, pipeline, tmp_path):
    (file := tmp_path / "groups.yaml").write_text("names: {obstacle: [rug]}")
    shot = shoot(chair)._replace(grouping=Grouping(pipeline.space, str(file)))
    before = (abs(shot.x - 1.85) < 0.15) & (abs(shot.y) < 0.2) & (shot.z < 0.01)
    apart = (abs(shot.x - 1.2) < 0.05) & (abs(shot.y) < 0.2)
    for names in {"puddle": before}, {"rug": before}, {"cable": apart}:
        assert shot.plan(**names).marked[next(iter(names.values()))].all()


@pytest.mark.parametrize("roll", [0, 90, 180])
def test_without_depth_a_thing_stands_where_it_meets_the_ground(shoot, roll):
    shot = shoot(chair, roll=roll)
    view = shot.plan(depth=False, turns=shot.plane.turns(), chair=shot.z > 0.001)
    x, y, z = shot.in_world(view.obstacles).T
    assert np.mean(np.abs(x - 2) < 0.05) > 0.6
    assert np.ptp(y[np.abs(x - 2) < 0.05]) > 0.45
    assert np.abs(z).max() < 1e-4
    floor = (shot.z < 0.001) & (shot.x < 6)
    np.testing.assert_allclose(view.points[floor], shot.points[floor], rtol=0.01)
    assert np.isnan(view.points[shot.z > 0.1]).mean() > 0.97


def test_without_depth_a_puddle_covers_its_ground_and_a_near_wall_bars_the_way(shoot):
    shot = shoot(lambda x, _: 0 * x)
    puddle = np.hypot(shot.x - 2, shot.y) < 0.4
    assert np.array_equal(shot.plan(depth=False, puddle=puddle).marked, puddle)
    _, y, _ = shot.in_world(shot.plan(depth=False, wall=np.ones_like(puddle)).obstacles).T
    assert np.ptp(y) > 1
    assert np.diff(np.sort(y)).max() < 0.25


def test_a_camera_in_trouble_frees_nothing_and_gives_no_cloud(grouping, from_above):
    vocabulary = Vocabulary().observe([Tag("floor")], 0.0, forget_after=1.0)
    ones = np.ones((100, 100), np.uint8)
    result = Segmentation(ones.astype(np.uint16), 255 * ones, vocabulary, trouble="frozen")
    view = planner_view(result, from_above, grouping, obstacle_groups=[], least_confidence=0.3)
    assert not view.groups.any()
    assert view.points is view.obstacles is None


def test_a_thing_that_gives_no_depth_is_marked_at_its_foot_but_a_glossy_floor_is_not(shoot):
    shot = shoot(chair)
    gloss = (np.hypot(shot.x - 1.5, shot.y - 0.5) < 0.2) & (shot.z < 0.001)
    shot.points[gloss | (shot.z > 0.001)] = np.nan
    view = shot.plan(chair=shot.z > 0.001)
    x, y, _ = shot.in_world(view.obstacles).T
    assert np.mean(np.abs(x - 2) < 0.05) > 0.6
    assert np.ptp(y) > 0.45
    assert shot.share(view, "unknown", gloss) == 1
    assert not view.marked[gloss].any()
