import numpy as np
import pytest
from skimage import data

from vfss_ros.pipeline import Pipeline, Settings
from vfss_ros.segmentation.phrase_search import sure_regions

CAT_AND_CUP = np.hstack([data.chelsea()[:, 50:350], data.coffee()[20:320, 130:430]])


@pytest.fixture(scope="module")
def realtime(engine):
    return Pipeline(Settings(profile="realtime"), engine=engine)


@pytest.mark.parametrize(
    ("phrase", "half"),
    [
        ("Where is the cat?", 0),
        ("tabby", 0),
        ("an animal", 0),
        ("something that meows", 0),
        ("something to drink from", 1),
        ("the red cup", 1),
    ],
)
def test_a_phrase_marks_its_own_half_of_the_image(realtime, phrase, half):
    found = realtime.locate(CAT_AND_CUP, phrase)
    shares = [part.mean() for part in np.hsplit(found.mask == 1, 2)]
    assert shares[half] > 0.1
    assert shares[1 - half] < 0.02


@pytest.mark.parametrize(
    "phrase", ["fire extinguisher", "something to sit on", "a dog", "the blue cup", "something"]
)
def test_what_is_not_in_view_marks_nothing(realtime, phrase):
    found = realtime.locate(CAT_AND_CUP, phrase)
    assert found.classes == ()
    assert not found.confidence.any()


def test_a_users_lexicon_does_not_narrow_what_can_be_found(engine, tmp_path):
    (tmp_path / "names.csv").write_text("chair\ntable\n")
    settings = Settings(profile="realtime", lexicon=str(tmp_path / "names.csv"))
    pipeline = Pipeline(settings, engine=engine)
    assert pipeline.locate(CAT_AND_CUP, "an animal").classes
    assert not pipeline.locate(CAT_AND_CUP, "chair").classes


def test_only_regions_with_a_sure_core_are_kept():
    chances = np.zeros((5, 12), np.float32)
    chances[1:4, :3] = 0.9, 0.9, 0.3
    kept = chances.copy()
    chances[1:4, 5:8], chances[2, 10] = 0.55, 0.9
    np.testing.assert_array_equal(sure_regions(chances), kept)


def test_every_name_in_the_mask_is_located_where_the_mask_has_it(realtime):
    garage, stream = data.stereo_motorcycle()[0], realtime.stream()
    for labels, locate in (
        (realtime.segment(garage), lambda phrase: realtime.locate(garage, phrase)),
        (stream.process(garage, 0), lambda phrase: stream.locate(phrase, garage, 0)),
    ):
        assert len(labels.classes) > 5
        for known in labels.classes:
            found = locate(f"go to the {known.name}")
            np.testing.assert_array_equal(found.mask == 1, labels.mask == known.id)


def test_a_blocked_name_is_not_located(engine):
    pipeline = Pipeline(Settings(profile="realtime", blocks=["cat"]), engine=engine)
    assert not pipeline.locate(CAT_AND_CUP, "the cats").classes


def test_a_description_that_fails_names_what_the_mask_has(realtime):
    assert realtime.locate(CAT_AND_CUP, "the blue cup").similar == "cup"
