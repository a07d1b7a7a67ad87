import os

import cv2
import numpy as np
import pytest
from skimage import data

from vfss_ros.errors import VfssError
from vfss_ros.pipeline import Pipeline, Settings

GARAGE = data.stereo_motorcycle()[0]


def names(result):
    return [known.name for known in result.classes]


def test_a_scene_gets_everyday_names(pipeline):
    result = pipeline.segment(GARAGE)
    assert result.mask.shape == result.confidence.shape == GARAGE.shape[:2]
    assert (result.mask.dtype, result.confidence.dtype) == (np.uint16, np.uint8)
    assert {"motorcycle", "floor"} <= set(names(result)[:3])
    assert len(names(result)) < 25


def test_a_list_leaves_the_rest_unlabelled(pipeline):
    result = pipeline.segment(GARAGE, ["giraffe", "Motorcycle"])
    assert [(c.id, c.name) for c in result.classes] == [(2, "motorcycle")]
    assert result.mask[250, 370] == 2
    assert result.mask[490, 20] == 0  # the floor
    assert result.confidence[490, 20] == 0


def portrait():
    """A round picture of a person on a blank wall, and where it is."""
    inside = cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 150, 1, -1) > 0
    wall = np.linspace((200, 190, 170), (150, 140, 130), 512)[:, None]
    face = data.astronaut()[:256, 96:352].repeat(2, 0).repeat(2, 1)
    return np.where(inside[..., None], face, wall).astype(np.uint8), inside


def test_a_listed_name_does_not_spread_over_what_is_not_listed(pipeline):
    image, inside = portrait()
    person = pipeline.segment(image, ["person", "chair", "bottle"]).mask == 1
    assert person[inside].mean() > 0.6
    assert person[~inside].mean() < 0.05


def test_a_listed_name_leaves_a_thing_that_is_only_like_it(pipeline):
    assert (pipeline.segment(GARAGE, ["bicycle"]).mask[200:350, 250:500] == 1).mean() < 0.05


def test_a_threshold_of_zero_gives_every_pixel_a_listed_name(engine):
    pipeline = Pipeline(Settings(profile="realtime", min_confidence=0), engine=engine)
    assert pipeline.segment(GARAGE, ["giraffe", "motorcycle"]).mask.all()


def test_the_library_leaves_the_cores_of_its_process_alone(engine):
    before = os.sched_getaffinity(0)
    Pipeline(Settings(cores=1), engine=engine).stream()
    assert os.sched_getaffinity(0) == before


def test_a_setting_may_be_typed_in_any_letter_case():
    typed = Settings(profile="RealTime", device=" CPU", rotation="Auto", discover="FALSE")
    assert typed == Settings(profile="realtime", device="cpu", discover=False)


@pytest.mark.parametrize("name", ["vehicle", "red motorbike"])
def test_a_listed_name_need_not_be_in_the_lexicon(pipeline, name):
    assert pipeline.segment(GARAGE, [name]).mask[250, 370] == 1


def test_masks_follow_edges_more_finely_than_cells(pipeline):
    inside = cv2.circle(np.zeros((480, 640), np.uint8), (333, 251), 150, 1, -1) > 0
    cat = cv2.resize(data.chelsea(), (640, 480))
    grass = cv2.resize(data.grass(), (640, 480))[..., None] * [0.3, 0.9, 0.2]
    image = np.where(inside[..., None], cat, grass).astype(np.uint8)
    wrong = (pipeline.segment(image, ["cat", "grass"]).mask == 1) != inside
    assert wrong.sum() / (2 * np.pi * 150) < 3  # pixels along the outline; a cell is 20 wide


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2161, 3841)])
def test_any_size_goes(engine, shape):
    image = cv2.resize(data.chelsea(), shape[::-1])
    result = Pipeline(Settings(profile="realtime"), engine=engine).segment(image)
    assert result.mask.shape == result.confidence.shape == shape


def test_a_buffer_that_is_reused_is_seen_anew(engine):
    quick, buffer = Pipeline(Settings(profile="realtime"), engine=engine), GARAGE.copy()
    quick.segment(buffer)
    buffer[:] = cv2.resize(data.chelsea(), buffer.shape[1::-1])
    assert names(quick.segment(buffer))[0] == "cat"


def test_a_user_s_lexicon_names_only_what_it_knows(engine, tmp_path):
    (file := tmp_path / "names.txt").write_text("motorbike\ngiraffe\n")
    own = Pipeline(Settings(profile="realtime", lexicon=str(file)), engine=engine)
    result = own.segment(GARAGE)
    assert [known.name for known in result.vocabulary.classes] == ["motorbike"]
    assert (result.mask[250, 370], result.mask[40, 80]) == (1, 0)  # the engine, and the wall


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("cat.jpg", "got str"),
        (np.zeros((4, 4), np.uint8), r"shape \(4, 4\)"),
        (np.zeros((4, 4, 3)), "float64"),
        (np.zeros((0, 4, 3), np.uint8), r"shape \(0, 4, 3\)"),
        (np.broadcast_to(np.uint8(0), (10_000, 10_000, 3)), "10000x10000 is over"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(pipeline, image, cause):
    with pytest.raises(VfssError, match=cause):
        pipeline.segment(image)


@pytest.mark.parametrize(
    "wrong", [{"profile": "fast"}, {"tag_rate": 0}, {"classes": 7}, {"colour": 1}]
)
def test_a_wrong_setting_is_refused_by_name(wrong):
    with pytest.raises(VfssError, match=f"^{next(iter(wrong))}: "):
        Settings(**wrong)


def test_the_motorcycle_leaves_the_floor_between_its_wheels(pipeline):
    rows = np.arange(len(GARAGE))[:, None]
    floor = np.abs(data.stereo_motorcycle()[2] - (0.1709 * rows - 28.75)) < 0.7  # by its disparity
    result = pipeline.segment(GARAGE)
    motorcycle = result.mask == result.classes[names(result).index("motorcycle")].id
    assert motorcycle[floor].mean() < 0.08  # 0.14 before SAM moves the borders
