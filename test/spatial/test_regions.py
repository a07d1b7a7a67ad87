import cv2
import numpy as np
import pytest

from vfss_ros.result import Segmentation
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.regions import MAX_REGIONS, find_regions
from vfss_ros.vocabulary.registry import Tag, Vocabulary

VOCABULARY = Vocabulary().observe(map(Tag, ("box", "wall", "floor")), 0, forget_after=1)
LENS = Lens((160, 120), (100, 100), (79.5, 59.5))
BOX = np.s_[30:70, 90:150]  # At 2 m, it is 1.2 by 0.8 m, with its centre at (0.8, -0.2).


def labelled(mask, confidence=255):
    return Segmentation(mask.astype(np.uint16), np.full(mask.shape, confidence, "u1"), VOCABULARY)


def painted(background, value, where=BOX):
    image = np.full((120, 160), background, np.float32)
    image[where] = value
    return image


def only_region(depth, where=BOX):
    (region,) = find_regions(labelled(painted(0, 1, where)), LENS.back_project(depth))
    return region


@pytest.mark.parametrize("seed", range(40))
def test_regions_are_opencvs_components_of_each_id(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 16, 2)
    mask = random.choice(4, shape, p=[0.1, 0.6, 0.25, 0.05])
    confidence = random.integers(0, 256, shape)
    expected = []
    for known in VOCABULARY.classes:
        count, parts, stats, _ = cv2.connectedComponentsWithStats(
            (mask == known.id).astype(np.uint8), connectivity=4
        )
        for part in range(1, count):
            *box, area = stats[part].tolist()
            mean = round(confidence[parts == part].sum() / (255 * area), 9)
            expected.append((known.id, known.name, tuple(box), area, mean))

    regions = find_regions(labelled(mask, confidence))
    found = [(r.id, r.name, r.box_xywh, r.area, round(r.confidence, 9)) for r in regions]
    assert sorted(found) == sorted(expected)
    assert [r.area for r in regions] == sorted((r.area for r in regions), reverse=True)
    assert all(r.centre is None and r.extent is None for r in regions)


def test_a_winding_path_is_one_region():
    mask = np.zeros((200, 401))
    mask[:, ::2] = mask[0, 1::4] = mask[-1, 3::4] = 1
    assert [region.area for region in find_regions(labelled(mask))] == [mask.sum()]


def test_specks_and_blanks_are_no_regions():
    speck = labelled(painted(0, 1, np.s_[:3, :3]))
    assert find_regions(speck, LENS.back_project(painted(2, 2))) == []


def test_only_the_largest_of_very_many_are_kept():
    mask = np.kron(np.indices((24, 32)).sum(axis=0) % 2 + 1, np.ones((5, 5)))
    mask[-20:] = 3
    regions = find_regions(labelled(mask))
    assert (len(regions), regions[0].name) == (MAX_REGIONS, "floor")


@pytest.mark.parametrize("step", [1, 2])
def test_a_box_is_measured_in_metres_from_depth_of_either_size(step):
    region = only_region(painted(4, 2)[::step, ::step])
    np.testing.assert_allclose(region.centre, (0.8, -0.2, 2), atol=0.02)
    np.testing.assert_allclose(region.extent, (1.2, 0.8, 0), atol=0.08)


@pytest.mark.parametrize("seed", range(10))
def test_flying_pixels_and_a_spilling_mask_move_nothing(seed):
    depth = painted(4, 2)
    depth[28:72, 88:152] = np.random.default_rng(seed).uniform(2, 4, (44, 64))
    depth[BOX] = 2
    region = only_region(depth, np.s_[25:73, 83:153])
    np.testing.assert_allclose(region.centre, (0.8, -0.2, 2), atol=0.025)
    np.testing.assert_allclose(region.extent, (1.2, 0.8, 0), atol=0.08)


def test_a_smeared_edge_moves_nothing():
    region = only_region(cv2.blur(painted(4, 2), (3, 3)), np.s_[27:73, 87:153])
    np.testing.assert_allclose(region.centre, (0.8, -0.2, 2), atol=0.025)
    assert region.extent[2] == 0


def test_a_floor_keeps_its_whole_depth():
    below = np.s_[85:, :]
    floor = 100 / (np.arange(85, 120)[:, None] - 59.5)  # from 3.92 m to 1.68 m
    region = only_region(painted(np.nan, floor, below), below)
    assert region.centre[1] == pytest.approx(1)
    assert region.extent[1:] == pytest.approx((0, 2.24), abs=0.1)


def test_a_fence_lies_at_its_slats_and_not_at_what_shows_through():
    depth = np.tile(np.float32([2, 2, 2, 2, 3, 3, 3, 5, 5, 5]), (120, 16))
    assert only_region(depth).centre[2] == 2


def test_a_pole_two_pixels_wide_has_a_position():
    pole = np.s_[:, 40:42]
    assert only_region(painted(4, 2, pole), pole).centre[2] == 2


@pytest.mark.parametrize(
    "depth",
    [painted(4, np.nan), painted(np.nan, 2, np.s_[40:45, 100:105]), painted(4, 2, np.s_[:48])],
    ids=["none", "hardly any", "nearly half of it in front"],
)
def test_a_region_without_clear_depth_has_no_position(depth):
    region = only_region(depth)
    assert (region.area, region.centre, region.extent) == (2400, None, None)
