import os
import threading
import time
from queue import SimpleQueue
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from skimage import data

from vfss_ros.errors import VfssError
from vfss_ros.pipeline import Pipeline, Settings
from vfss_ros.streaming.camera import Hints
from vfss_ros.tagging.lexicon import LexiconTagger
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag

CAT = cv2.resize(data.chelsea(), (640, 480))
GARAGE = data.stereo_motorcycle()[0]
SQUARED_RADIUS = np.square(np.mgrid[-1:1:480j, -1:1:640j]).sum(0)[..., None]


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


@pytest.mark.parametrize(("profile", "frames"), [("realtime", 8), ("accurate", 2)])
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


@pytest.fixture
def slow_camera(pipeline, monkeypatch):
    """A live stream whose tagger waits to be released, and the results that `submit` gives."""
    released, results = threading.Event(), SimpleQueue()
    tagger = SimpleNamespace(slow=False, tag=lambda _: released.wait(60) and [Tag("cat")])
    with pipeline.stream(live=True, tagger=tagger) as stream:

        def submit(image, pause):
            monkeypatch.setattr("vfss_ros.streaming.stream.PAUSE", pause)
            stream.submit({"": (image, 0.0)}, lambda _, result: results.put(result))

        yield SimpleNamespace(stream=stream, submit=submit, release=released.set, results=results)
        released.set()


def test_only_a_slow_cameras_new_scene_waits_for_its_keyframe(slow_camera):
    slow_camera.submit(buffer := CAT.copy(), pause=0)
    buffer[:] = 0
    assert slow_camera.results.empty()
    slow_camera.release()
    assert named(slow_camera.results.get(timeout=60), "cat").mean() > 0.7
    time.sleep(0.25)
    slow_camera.submit(GARAGE, pause=600)
    assert (slow_camera.results.get_nowait().mask == 0).mean() > 0.5


@pytest.mark.parametrize("reason", ["a later frame", "cancel"])
def test_a_frame_that_waits_is_dropped_for(slow_camera, reason):
    slow_camera.submit(CAT, pause=0)
    slow_camera.stream.cancel() if reason == "cancel" else slow_camera.submit(CAT, pause=600)
    slow_camera.release()
    while not slow_camera.stream.status.keyframes:
        time.sleep(0.01)
    slow_camera.stream.close()
    assert slow_camera.results.empty()


class SlowTagger:
    """Gives the names that the test has queued, once there are some."""

    slow = True

    def __init__(self):
        self.answers = SimpleQueue()

    def tag(self, _):
        return [Tag(name) for name in self.answers.get(timeout=60)]


def test_keyframes_go_on_with_the_last_names_while_a_slow_tagger_runs(pipeline):
    tagger = SlowTagger()
    with pipeline.stream(live=True, tagger=tagger) as stream:
        stream.settings = Settings(forget_after=0)
        tagger.answers.put(["motorcycle", "cat"])
        until(stream, GARAGE, lambda result: result and named(result, "motorcycle").any())
        until(stream, CAT, lambda result: named(result, "cat").mean() > 0.7)
        for _ in range(9):
            tagger.answers.put(["animal"])
        result = until(stream, CAT, lambda result: named(result, "animal").mean() > 0.7)
    assert [known.name for known in result.vocabulary.active] == ["animal"]


def test_pins_and_blocks_take_effect_on_a_still_view(pipeline):
    stream = pipeline.stream()
    before = stream.process(CAT, 0).classes[0]
    stream.settings = Settings(blocks=["Cat"], pins=["giraffe", "pet"])
    result = stream.process(CAT, 0.6)
    assert not named(result, "cat").any()
    assert {"giraffe", "pet"} <= {known.name for known in result.vocabulary.active}
    assert not named(result, "giraffe").any()
    stream.settings = Settings()
    assert stream.process(CAT, 1.2).classes[0].id == before.id


def test_with_the_tagger_off_only_pins_are_looked_for(pipeline):
    stream = pipeline.stream()
    stream.process(GARAGE, 0)
    stream.settings = Settings(discover=False, pins=["vehicle"])
    result = stream.process(GARAGE, 0.6)
    assert [known.name for known in result.vocabulary.active] == ["vehicle"]
    assert named(result, "vehicle")[250, 370]


def test_a_reset_forgets_what_was_seen_but_no_id(pipeline):
    stream = pipeline.stream()
    before = stream.process(GARAGE, 0).vocabulary.classes
    stream.reset()
    after = stream.process(CAT, 0.01).vocabulary
    assert [k.name for k in after.classes[: len(before)]] == [k.name for k in before]
    assert "motorcycle" not in {known.name for known in after.active}


def test_cameras_share_ids_and_a_batch_equals_its_frames_one_by_one(pipeline):
    stream = pipeline.stream(cameras=["left", "right"])
    frames = {"left": (CAT, 0.0), "right": (GARAGE, 0.0)}
    stream.process_batch(frames)
    together = stream.process_batch(frames)
    assert [together[name].classes[0].name == "cat" for name in frames] == [True, False]
    assert together["left"].vocabulary is together["right"].vocabulary
    for name, frame in frames.items():
        assert (stream.process(*frame, name).mask == together[name].mask).mean() > 0.995
    with pytest.raises(VfssError, match="no camera is called 'rear'"):
        stream.process(CAT, 0, "rear")


def test_a_still_gets_the_stream_s_ids_and_leaves_it_alone(pipeline):
    stream = pipeline.stream()
    before = stream.process(GARAGE, 0)
    still = stream.segment(CAT)
    assert named(still, "cat").mean() > 0.7
    assert still.vocabulary is stream.vocabulary
    assert stream.vocabulary.active == before.vocabulary.active


def test_a_phrase_is_located_in_the_frame_that_is_given(pipeline):
    stream = pipeline.stream()
    stream.process(GARAGE[:480, :640], 0)
    moved = stream.locate("motorbike", GARAGE[:480, 80:720], 0.1)
    expected = named(stream.process(GARAGE[:480, 80:720], 0.1), "motorcycle")
    assert (expected & (moved.mask == 1)).sum() / (expected | (moved.mask == 1)).sum() > 0.75
    assert not stream.locate("motorbike", CAT, 5).classes
    assert stream.locate("cat", CAT, 5).classes
    assert stream.locate("cat", CAT, 0.2).classes  # a cut, before the next keyframe


@pytest.mark.parametrize(
    ("level", "noise", "trouble"),
    [
        (0, 0, "black"),
        (6, 8, "black"),
        pytest.param(40, 20, "black", id="a lens cap at a high gain"),
        (252, 5, "blinded"),
        pytest.param(270 - 40 * SQUARED_RADIUS, 2, "blinded", id="glare with dark corners"),
        ((0, 135, 0), 0, "featureless"),
    ],
)
def test_a_camera_that_sees_nothing_says_so_and_invents_no_names(pipeline, level, noise, trouble):
    blank = np.random.default_rng(0).normal(level, noise, CAT.shape).clip(0, 255).astype(np.uint8)
    blank[:8, :8] = (255, 0, 0)  # a status light
    assert not pipeline.segment(blank).vocabulary.classes
    stream = pipeline.stream()
    before = stream.process(CAT, 0).vocabulary
    result = stream.process(blank, 1)
    assert not result.mask.any()
    assert (result.vocabulary, stream.status.troubles) == (before, {"": trouble})
    assert named(stream.process(CAT, 1.1), "cat").mean() > 0.7
    assert stream.status.troubles == {"": ""}


def test_a_dim_view_is_still_named(pipeline):
    assert named(pipeline.stream().process(CAT // 6, 0), "cat").mean() > 0.5


def test_a_small_thing_on_white_is_no_glare(pipeline):
    paper = np.full_like(CAT, 255)
    paper[200:260, 300:380] = CAT[::8, ::8]
    assert named(pipeline.stream().process(paper, 0), "cat").any()


def noisy(image, seed):
    return cv2.add(image, np.random.default_rng(seed).integers(2, size=image.shape, dtype=np.uint8))


def with_clock(frame):
    return cv2.putText(CAT.copy(), f"12:00:{frame:02}", (5, 25), 0, 0.8, (255, 255, 255), 2)


@pytest.mark.parametrize(
    ("camera", "hints", "trouble"),
    [
        pytest.param(lambda _: CAT, Hints(), "frozen", id="one frame"),
        pytest.param(lambda n: noisy(CAT, n % 3), Hints(), "frozen", id="a ring of buffers"),
        pytest.param(with_clock, Hints(), "frozen", id="a printed clock"),
        pytest.param(lambda n: noisy(CAT, n), Hints(), "", id="a still scene"),
        pytest.param(lambda _: CAT, Hints(may_repeat=True), "", id="a simulator at rest"),
    ],
)
def test_a_frozen_camera_says_so_within_two_seconds(pipeline, camera, hints, trouble):
    stream = pipeline.stream()
    stream.hint(hints)
    troubles = [stream.process(camera(n), n / 10).trouble for n in range(20)]
    assert (troubles[10], troubles[19], stream.status.troubles[""]) == ("", trouble, trouble)
    assert stream.process(noisy(CAT, 99), 2).trouble == ""


def test_labels_are_outdated_while_keyframes_fail_to_follow_a_moving_view(pipeline, monkeypatch):
    now, released = [0.0], threading.Event()
    clock = SimpleNamespace(monotonic=lambda: now[0], perf_counter=time.perf_counter)
    monkeypatch.setattr("vfss_ros.streaming.stream.time", clock)

    def trouble_at(moment, left):
        now[0] = moment
        return stream.process(noisy(GARAGE[:480, left : left + 640], int(moment)), moment).trouble

    with pipeline.stream(live=True) as stream:
        until(stream, GARAGE[:480, :640], lambda result: result)
        with monkeypatch.context() as patch:
            patch.setattr(LexiconTagger, "tag", lambda *_: released.wait(60) and [])
            troubles = [trouble_at(*frame) for frame in ((20, 0), (22, 20), (24, 40))]
            released.set()
        assert troubles == ["", "", "outdated"]
        now[0] = 25
        until(stream, GARAGE[:480, 60:700], lambda result: not result.trouble)


def test_keyframes_run_at_the_priority_of_other_programs(pipeline):
    priorities = []
    tagger = SimpleNamespace(slow=False, tag=lambda _: priorities.append(os.nice(0)) or [])
    with pipeline.stream(live=True, tagger=tagger) as stream:
        until(stream, CAT, lambda _: priorities)
    assert priorities[0] == os.nice(0)


def test_a_keyframe_that_is_running_does_not_undo_a_reset(pipeline):
    running, released = threading.Event(), threading.Event()

    def tag(_):
        running.set()
        return released.wait(60) and [Tag("cat")]

    with pipeline.stream(live=True, tagger=SimpleNamespace(slow=False, tag=tag)) as stream:
        stream.settings = Settings(pins=["anvil"])
        stream.process(CAT, 0)
        assert running.wait(60)
        stream.settings = Settings()
        stream.reset()
        released.set()
    assert stream.vocabulary.classes == ()


def test_masks_depend_on_the_tags_and_not_on_who_gave_them(pipeline):
    at_home = pipeline.stream().process(GARAGE, 0)
    tags = [Tag(known.name) for known in at_home.vocabulary.classes]
    remote = pipeline.stream(tagger=SimpleNamespace(slow=True, tag=lambda _: tags))
    np.testing.assert_array_equal(remote.process(GARAGE, 0).mask, at_home.mask)


def test_a_mask_with_more_names_than_it_holds_says_so(engine, caplog, monkeypatch):
    pipeline = Pipeline(Settings(rotation=0), engine=engine)
    stream, space = pipeline.stream(classes=pipeline.space.names[:200]), pipeline.space

    def show(names, stamp):
        cells = 200 * space.vectors[np.arange(24 * 32) % names]
        monkeypatch.setattr(View, "cells", cells)
        stream.process(noisy(CAT if stamp else GARAGE, 0), stamp)
        return stream.status.limit_reached

    assert show(40, 0) == ""
    assert show(60, 9) == "some names are left out, since a mask of realtime holds 46"
    assert caplog.messages[-1] == stream.status.limit_reached
