import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from vfss_ros.overlay import OverlayPainter, draw_overlay
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.colours import name_to_rgb
from vfss_ros.vocabulary.registry import Tag, Vocabulary


def draw(mask, *tags, paint=draw_overlay):
    vocabulary = Vocabulary().observe(tags, 0.0, forget_after=1.0)
    segmentation = Segmentation(mask.astype(np.uint16), np.zeros(mask.shape, np.uint8), vocabulary)
    image = np.full((*mask.shape, 3), 128, np.uint8)
    image.flags.writeable = False
    return paint(image, segmentation)


def label_box(overlay, name):
    """Return the rows and columns of the dark plate on which `name` is written."""
    plate = (overlay == np.round(0.4 * np.array(name_to_rgb(name)))).all(axis=2)
    return ndimage.find_objects(plate.astype(int))[0]


def square(left, top=100, side=200):
    mask = np.zeros((480, 640), int)
    mask[top : top + side, left : left + side] = 1
    return mask


def test_a_region_is_tinted_and_outlined_and_the_rest_is_untouched():
    mask = square(100)
    overlay = draw(mask, Tag("dog"))
    colour = np.array(name_to_rgb("dog"))
    assert (overlay[mask == 0] == 128).all()
    assert (overlay[100, 100:300] == colour).all()
    assert overlay[110, 110] == pytest.approx(0.6 * 128 + 0.4 * colour, abs=1)


def test_the_label_is_inside_a_region_whose_centroid_is_not():
    ring = square(100, side=360) - square(180, top=180)
    assert ring[label_box(draw(ring, Tag("dog")), "dog")].all()


def test_the_finer_name_is_beside_the_name():
    tags = Tag("dog"), Tag("dog", fine_name="husky")
    plain, fine = (label_box(draw(square(100), tag), "dog")[1] for tag in tags)
    assert fine.stop - fine.start > 2 * (plain.stop - plain.start)


def test_letters_outside_ascii_have_their_own_shapes():
    overlays = [draw(square(100), Tag("dog", fine_name=letter)) for letter in "üéжλ?"]
    assert len({overlay.tobytes() for overlay in overlays}) == 5


def test_the_labels_of_thin_neighbours_are_whole_and_apart():
    mask = np.zeros((480, 640), int)
    mask[:, 610:] = np.repeat([1, 2, 3], 10)
    names = "lamp post", "drainpipe", "flagpole"
    overlay, plates = draw(mask, *map(Tag, names)), np.zeros(mask.shape, int)
    for name in names:
        box = label_box(overlay, name)
        assert overlay[box].shape == overlay[label_box(draw(square(9), Tag(name)), name)].shape
        plates[box] += 1
    assert plates.max() == 1


@pytest.mark.parametrize("shape", [(32, 32), (33, 700), (2160, 3840)])
def test_a_long_name_is_written_at_any_size(shape):
    name = "a very long name " * 11
    overlay = draw(np.ones(shape), Tag(name))
    assert overlay[label_box(overlay, name)].min(axis=2).max() > 200


def test_specks_do_not_move_a_label():
    random, centres = np.random.default_rng(0), []
    for _ in range(10):
        mask = square(100) * (random.random((480, 640)) > 0.002)
        centres.append([side.start for side in label_box(draw(mask, Tag("dog")), "dog")])
    assert np.ptp(centres, axis=0).max() <= 10


def test_a_painter_holds_a_label_until_its_region_leaves():
    paint = OverlayPainter().draw
    first, nudged, moved = (
        label_box(draw(square(left), Tag("dog"), paint=paint), "dog") for left in (100, 130, 400)
    )
    assert first == nudged
    assert square(400)[moved].all()


def test_a_painter_survives_a_change_of_size():
    paint = OverlayPainter().draw
    draw(square(400), Tag("dog"), paint=paint)
    assert (
        draw(np.ones((40, 40)), Tag("dog"), paint=paint) == draw(np.ones((40, 40)), Tag("dog"))
    ).all()


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 30))
def test_any_mask_gives_an_image_of_its_size(height, width, classes):
    mask = np.random.default_rng(0).integers(0, classes + 1, (height, width))
    overlay = draw(mask, *(Tag(f"thing {index}") for index in range(classes)))
    assert (overlay.shape, overlay.dtype) == ((height, width, 3), np.uint8)


def test_neighbours_of_one_colour_are_drawn_in_two():
    overlay = draw(square(100) + 2 * square(300, side=100), Tag("road"), Tag("floor"))
    assert name_to_rgb("floor") == name_to_rgb("road") == tuple(overlay[100, 200])
    assert np.abs(overlay[100, 350].astype(int) - overlay[100, 200]).max() > 80
