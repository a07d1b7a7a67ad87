import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label, regionprops

from vfss_ros.segmentation.prompts import find_prompts


@given(st.integers(0, 999), st.integers(1, 40))
def test_the_largest_regions_get_their_boxes_and_points_inside(seed, count):
    mask = np.random.default_rng(seed).integers(0, 4, (6, 8), np.uint8).repeat(5, 0).repeat(5, 1)
    regions = sorted(regionprops(label(mask, connectivity=1)), key=lambda region: -region.area)
    prompts = find_prompts(mask, count)
    assert np.count_nonzero(prompts.slots) == min(count, len(regions))
    for row, region in enumerate(regions[:count]):
        top, left, bottom, right = region.bbox
        x, y = (prompts.points[row] * (40, 30)).astype(int).T
        assert np.array_equal(np.argwhere(prompts.numbers == row + 1), region.coords)
        assert np.allclose(prompts.boxes[row] * (40, 30, 40, 30), (left, top, right, bottom))
        assert (prompts.numbers[y, x] == row + 1).all()
        assert (mask[y, x] == prompts.slots[row]).all()
        assert len(set(zip(x, y, strict=True))) == len(x)


def test_unlabelled_pixels_and_specks_get_no_prompt():
    mask = np.zeros((256, 256), np.uint8)
    mask[:3, :3] = 7
    assert not any(part.any() for part in find_prompts(mask, 24))
