import threading
import time

import cv2
import numpy as np
import pytest
from skimage import data

from vfss_ros.pipeline import Pipeline, Settings
from vfss_ros.tagging.lexicon import LexiconTagger

CAT = cv2.resize(data.chelsea(), (640, 480))
GARAGE = data.stereo_motorcycle()[0]


def named(result, name):
    return np.isin(result.mask, [c.id for c in result.vocabulary.classes if c.name == name])


def until(stream, image, condition):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        result = stream.process(image, time.monotonic())
        if condition(result):
            return result
        time.sleep(0.03)
    pytest.fail(f"never happened: {stream.status}")


def test_masks_follow_the_motion_between_keyframes(pipeline):
    stream = pipeline.stream()
    stream.settings = Settings(tag_rate=0.01, scene_change=1)
    before = named(stream.process(GARAGE[:480, :640], 0), "motorcycle")
    after = named(stream.process(GARAGE[:480, 80:720], 0.1), "motorcycle")
    assert stream.status.keyframes == 1

    def overlap(a, b):
        return (a & b).sum() / (a | b).sum()

    assert overlap(before[:, 80:], after[:, :-80]) > 0.85 > overlap(before, after)


def test_a_cut_is_unlabelled_until_it_is_tagged(pipeline):
    stream = pipeline.stream()
    stream.process(GARAGE, 0)
    assert (stream.process(CAT, 0.03).mask == 0).mean() > 0.7
    assert named(stream.process(CAT, 0.25), "cat").mean() > 0.7


def test_ids_outlast_a_change_of_size_and_a_jump_back_in_time(pipeline):
    stream = pipeline.stream()
    first = stream.process(CAT, 100).classes[0]
    stream.process(GARAGE, 200)
    again = stream.process(CAT[::3, ::3], 0)
    assert again.mask.shape == (160, 214)
    assert (again.classes[0].id, again.classes[0].name) == (first.id, "cat")


@pytest.mark.parametrize(("profile", "frames"), [("realtime", 8), ("accurate", 3)])
def test_a_noisy_still_scene_does_not_flicker(engine, profile, frames):
    stream = Pipeline(Settings(profile=profile), engine=engine).stream()
    rng = np.random.default_rng(0)
    noisy = (GARAGE + rng.normal(0, 2, GARAGE.shape) for _ in range(frames))
    masks = np.stack(
        [stream.process(f.clip(0, 255).astype(np.uint8), 6 * t).mask for t, f in enumerate(noisy)]
    )
    assert stream.status.keyframes == frames
    assert (masks[-1] != masks[-2]).mean() < 0.03


def test_a_list_fixes_the_ids(pipeline):
    result = pipeline.stream(classes=["dog", "Cat"]).process(CAT, 0)
    assert [(c.id, c.name) for c in result.vocabulary.classes] == [(1, "dog"), (2, "cat")]
    assert (result.mask == 2).mean() > 0.7


def test_frames_go_on_while_the_tagger_is_stuck_and_after_it_fails(pipeline, monkeypatch):
    stuck, released = threading.Event(), threading.Event()

    def stall_then_fail(*_):
        stuck.set()
        released.wait(60)
        raise MemoryError("no room")

    with pipeline.stream(live=True) as stream:
        assert stream.process(CAT, 0) is None
        until(stream, CAT, lambda result: result)
        with monkeypatch.context() as patch:
            patch.setattr(LexiconTagger, "tag", stall_then_fail)
            until(stream, CAT[:, ::-1], lambda _: stuck.is_set())
            assert named(stream.process(CAT, 0), "cat").any()
            released.set()
            result = until(stream, CAT, lambda _: stream.status.keyframe_errors)
        assert named(result, "cat").any()
        assert stream.status.last_error == "MemoryError: no room"
        until(stream, GARAGE, lambda result: named(result, "motorcycle").any())
