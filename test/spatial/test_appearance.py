"""The shipped networks on a real photo, with no depth."""

import pickle

import cv2
import numpy as np
import pytest
from skimage import data

from vfss_ros.spatial.planning import planner_view

GARAGE = data.stereo_motorcycle()[0][20:, :640]
FLOOR = np.s_[330:470, 5:85]


def free(grouping, result):
    view = planner_view(result, None, grouping, obstacle_groups=["obstacle"], least_confidence=0.3)
    return cv2.resize(view.groups, result.mask.shape[::-1], interpolation=cv2.INTER_NEAREST) == 1


def with_thing(photo, width, *, camouflaged=False):
    """Paste `photo` onto the floor in a horse's outline."""
    size = width, width * 4 // 5
    where = np.zeros(GARAGE.shape[:2], bool)
    where[430 - size[1] : 430, 20 : 20 + width] = cv2.resize(1.0 - data.horse(), size) > 0.3
    colours = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)[
        where[430 - size[1] : 430, 20 : 20 + width]
    ]
    image = GARAGE.copy()
    image[where] = (colours * (GARAGE[where].mean(0) / colours.mean(0) if camouflaged else 1)).clip(
        0, 255
    )
    return image, where


@pytest.mark.parametrize("width", [30, 48], ids=["0.1%", "0.25%"])
@pytest.mark.parametrize("photo", [data.chelsea(), data.rocket()], ids=["cat", "rocket"])
def test_a_small_thing_needs_no_name_to_be_kept_clear_of(pipeline, grouping, photo, width):
    image, where = with_thing(photo, width)
    result = pipeline.stream().process(image, 0)
    assert free(grouping, result)[where].mean() < 0.25
    assert free(grouping, result)[FLOOR].mean() > 0.6


def test_a_thing_in_the_grounds_colour_is_not_free_in_its_first_frame(pipeline, grouping):
    stream, (image, where) = pipeline.stream(), with_thing(data.chelsea(), 70, camouflaged=True)
    assert free(grouping, stream.process(GARAGE, 0))[where].mean() > 0.9
    assert free(grouping, stream.process(image, 0.03))[where].mean() < 0.25
    assert stream.status.keyframes == 1


def test_a_pole_is_not_free_but_a_shadow_and_a_painted_line_are(pipeline, grouping):
    pole, marked = GARAGE.copy(), GARAGE.copy()
    pole[250:420, 40:46] = np.linspace(20, 110, 6)[:, None]
    assert free(grouping, pipeline.stream().process(pole, 0))[330:410, 40:46].mean() < 0.1
    cv2.line(marked, (0, 400), (300, 470), (235, 235, 235), 7, cv2.LINE_AA)
    marked[440:] = 0.55 * marked[440:]
    assert free(grouping, pipeline.stream().process(marked, 0))[FLOOR].mean() > 0.9


def test_a_result_can_be_sent_to_another_process(pipeline, grouping):
    result = pipeline.stream().process(GARAGE, 0)
    assert np.array_equal(
        free(grouping, pickle.loads(pickle.dumps(result))), free(grouping, result)
    )
