import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vfss_ros.images.contrast import Contrast


def ramp(low, high):
    return np.linspace(low, high, 4800).astype(np.uint16).reshape(60, 80, 1).repeat(3, 2)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 60_000), st.integers(256, 65_535), st.sampled_from([0, 65_535]))
def test_any_part_of_the_range_keeps_its_order_and_half_the_levels(low, span, bad_pixel):
    counts = ramp(low, min(low + span, 65_535))
    counts[0, 0] = bad_pixel
    levels = Contrast().to_8_bits(counts)[..., 0].ravel()[1:].astype(int)
    assert np.diff(levels).min() >= 0
    assert len(np.unique(levels)) >= 127


def test_the_noise_of_a_covered_lens_stays_flat():
    assert np.ptp(Contrast().to_8_bits(ramp(8000, 8006))) <= 6


@pytest.mark.parametrize(("low", "high", "hot"), [(29_000, 30_000, 40_000), (0, 1000, 1100)])
def test_something_bright_that_comes_and_goes_makes_no_flicker(low, high, hot):
    contrast, levels = Contrast(), []
    for index in range(60):
        counts = ramp(low, high)
        if index % 7 > 3:
            counts[:6] = hot
        levels.append(int(contrast.to_8_bits(counts)[45, 0, 0]))
    assert np.abs(np.diff(levels)).max() <= 3


@pytest.mark.parametrize("before", [(0, 0), (0, 65_535), (20_000, 21_000)])
def test_a_picture_of_quite_another_range_has_its_contrast_at_once(before):
    contrast = Contrast()
    contrast.to_8_bits(ramp(*before))
    assert np.ptp(contrast.to_8_bits(ramp(29_000, 30_000))) == 255
