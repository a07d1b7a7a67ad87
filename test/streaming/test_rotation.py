import numpy as np
import pytest
from skimage import data

from vfss_ros.errors import VfssError
from vfss_ros.pipeline import Pipeline, Settings
from vfss_ros.streaming.camera import Hints

GARAGE = data.stereo_motorcycle()[0][:480, :640]


def names(result):
    return np.array(["", *(known.name for known in result.vocabulary.classes)])[result.mask]


@pytest.fixture(scope="module")
def upright(pipeline):
    return pipeline.stream().process(GARAGE, 0)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_camera_gets_the_upright_masks_as_its_image_came(pipeline, upright, turns):
    stream = pipeline.stream()
    for stamp in 0, 0.1:  # A keyframe, and a frame that is tracked.
        result = stream.process(np.rot90(GARAGE, turns), stamp)
        assert result.turns == turns
        assert np.array_equal(names(result), np.rot90(names(upright), turns))
    assert np.array_equal(result.ground_scores.thing, np.rot90(upright.ground_scores.thing, turns))
    found = stream.locate("motorbike", np.rot90(GARAGE, turns), 0.2).mask
    assert np.mean(names(result)[found == 1] == "motorcycle") > 0.8


def test_a_still_is_set_upright_too(pipeline):
    result = pipeline.segment(np.rot90(GARAGE))
    assert np.array_equal(names(result), np.rot90(names(pipeline.segment(GARAGE))))


def test_the_way_up_outlasts_a_view_that_does_not_show_it_but_not_a_camera_that_turns(pipeline):
    stream, gravel = pipeline.stream(), np.dstack([data.gravel()] * 3)
    frames = GARAGE[::-1, ::-1], gravel, GARAGE
    assert [stream.process(frame, stamp).turns for stamp, frame in enumerate(frames)] == [2, 2, 0]


def test_a_hint_overrides_the_picture_and_the_setting_overrides_both(pipeline, engine):
    hinted, set_ = pipeline.stream(), Pipeline(Settings(rotation=-90), engine=engine).stream()
    assert hinted.process(GARAGE, 0).turns == 0
    for stream, turns in (hinted, 2), (set_, 3):
        stream.hint(Hints(turns=2))
        result = stream.process(GARAGE, 1)
        assert (result.turns, result.mask.shape) == (turns, (480, 640))


def test_only_quarter_turns_are_taken():
    assert [Settings(rotation=given).turns for given in ("auto", "90", 180.0, 360)] == [
        None,
        1,
        2,
        0,
    ]
    with pytest.raises(VfssError, match="rotation"):
        Settings(rotation=45)
