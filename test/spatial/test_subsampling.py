import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vfss_ros.spatial.ground.subsampling import MAX_PIXELS, pick_pixels


@settings(max_examples=60)
@given(st.integers(1, 500), st.integers(1, 900), st.sampled_from([None, 0.5, 1, 1.3]), st.data())
def test_no_patch_is_lost_at_any_size(height, width, depth_scale, data):
    top, left = (data.draw(st.integers(0, n - 1) | st.just(n - 1)) for n in (height, width))
    side = data.draw(st.integers(1, 7))
    urgency = np.ones((height, width), np.uint8)
    urgency[top : top + side, left : left + side] = 2
    depth = None
    if depth_scale:
        depth = np.ones([max(1, int(n * depth_scale)) for n in urgency.shape], np.float32)
    kept = pick_pixels(urgency, depth)(urgency)
    assert kept.max() == 2
    assert kept.size <= MAX_PIXELS


@pytest.mark.parametrize("scale", [1, 2])
def test_a_pole_before_a_wall_keeps_its_own_depth(scale):
    depth = np.full((480 // scale, 640 // scale), 3, np.float32)
    depth[:, 100], depth[:, 101] = np.nan, 1
    kept = pick_pixels(np.ones((480, 640), np.uint8), depth)(depth)
    assert (kept == 1).sum(1).tolist() == [1] * 120
    assert np.isfinite(kept).all()


def test_without_depth_a_wide_thing_does_not_grow():
    urgency = np.zeros((480, 640), np.uint8)
    urgency[:, 99:201] = 1
    assert np.flatnonzero(pick_pixels(urgency, None)(urgency)[0]).tolist() == list(range(25, 50))
