import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.color import deltaE_ciede2000, rgb2lab

from vfss_ros.palette import choose_colours
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.colours import name_to_rgb
from vfss_ros.vocabulary.registry import Tag, Vocabulary

PURPLE = name_to_rgb("road")


def colours(mask, names, before=None):
    mask = np.array(mask, np.uint16)
    vocabulary = Vocabulary().observe(map(Tag, names), 0.0, forget_after=1.0)
    segmentation = Segmentation(mask, np.zeros(mask.shape, np.uint8), vocabulary)
    return choose_colours(segmentation, before or {})


def test_the_smaller_of_two_alike_neighbours_gives_way():
    chosen = colours([[1, 1, 2]], ["road", "floor"])
    assert chosen["road"] == PURPLE == name_to_rgb("floor") != chosen["floor"]


def test_alike_names_that_do_not_touch_keep_their_colours():
    chosen = colours([[1, 3, 2]], ["road", "floor", "grass"])
    assert chosen == {name: name_to_rgb(name) for name in chosen}


def test_colours_hold_when_regions_grow_or_part_or_a_larger_one_arrives():
    first = colours([[1, 1, 2]], ["road", "floor"])
    for later in [[1, 2, 2]], [[1, 0, 2]]:
        assert colours(later, ["road", "floor"], first) == first
    assert colours([[1, 2, 2]], ["road", "floor"], {"road": PURPLE})["road"] == PURPLE


@given(st.integers(0, 999), st.integers(2, 60))
def test_no_neighbours_look_alike(seed, count):
    random, seeds = np.random.default_rng(seed), np.zeros((48, 64), int)
    seeds.flat[random.choice(seeds.size, count, replace=False)] = np.arange(1, count + 1)
    mask = seeds[tuple(ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1])]
    names = [f"thing {seed} {index}" for index in range(count)]
    chosen = colours(mask, names)
    lab = rgb2lab(np.array([chosen[name] for name in names]) / 255)
    for first, second in (mask[:-1], mask[1:]), (mask[:, :-1], mask[:, 1:]):
        border = first != second
        assert (deltaE_ciede2000(lab[first[border] - 1], lab[second[border] - 1]) > 8).all()
