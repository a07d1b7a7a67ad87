import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label, regionprops

from vfss_ros.evaluation.datasets import IGNORE
from vfss_ros.evaluation.outlines import count_outlines, edge_score, small_score


def stripes(*borders):
    """Return 300 by 400 pixels, on which the tolerance is 2."""
    return np.tile(np.searchsorted(borders, np.arange(400), "right"), (300, 1)).astype(np.int32)


@pytest.mark.parametrize(
    ("borders", "score"), [([200], 100), ([202], 100), ([203], 0), ([], 0), ([200, 300], 200 / 3)]
)
def test_a_border_is_right_within_the_tolerance(borders, score):
    assert edge_score([count_outlines(stripes(*borders), stripes(200))]) == pytest.approx(score)


def test_borders_among_ignored_pixels_do_not_count():
    labels = stripes(200)
    labels[:, 290:] = IGNORE
    assert edge_score([count_outlines(stripes(200, 300), labels)]) == 100


def test_labels_without_borders_or_small_regions_have_no_score():
    counts = [count_outlines(stripes(200), stripes())]
    assert edge_score(counts) is small_score(counts) is None


@given(st.integers(0, 999))
def test_small_regions_are_those_that_scikit_image_finds(seed):
    random = np.random.default_rng(seed)
    labels = random.integers(-1, 5, (20, 20), np.int32).repeat(3, 0).repeat(4, 1)
    classes = np.where(random.random(labels.shape) < 0.5, labels, -1).astype(np.int32)
    regions = regionprops(label(labels, IGNORE, connectivity=1), classes == labels)
    right = [r.intensity_mean > 0.5 for r in regions if 0.0005 <= r.area / labels.size <= 0.01]
    assert small_score([count_outlines(classes, labels)]) == pytest.approx(100 * np.mean(right))
