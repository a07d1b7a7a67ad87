import numpy as np

from vfss_ros.images.thumbnail import Thumbnail
from vfss_ros.settings import Settings
from vfss_ros.streaming.keyframe_schedule import KeyframeSchedule


def keyframe_times(frame_at, novelty=0.0, seconds=12, **settings):
    schedule, settings = KeyframeSchedule(), Settings(**{"tag_rate": 1, **settings})
    times = np.arange(8 * seconds) / 8
    return [t for t in times if schedule.claim(Thumbnail(frame_at(t)), novelty, settings, t)]


def still(t):
    noise = np.random.default_rng(int(8 * t)).normal(0, 4, (120, 160, 3))
    return (100 + noise).astype(np.uint8)


def moving(t):
    frame = still(t)
    frame[:8, int(48 * t) % 150 :][:, :8] = 255
    return frame


def test_a_moving_view_is_tagged_at_the_rate():
    assert keyframe_times(moving, seconds=5, tag_rate=0.5) == [0, 2, 4]


def test_a_noisy_still_view_lets_the_tagger_rest():
    assert keyframe_times(still) == [0, 10]


def test_a_small_thing_ends_the_rest_at_once():
    assert keyframe_times(lambda t: moving(0) if t >= 2.5 else still(t), seconds=4) == [0, 2.5]


def test_a_new_scene_does_not_wait():
    assert keyframe_times(moving, novelty=0.5, seconds=1) == [0, 0.25, 0.5, 0.75]


def test_time_may_jump_back():
    schedule = KeyframeSchedule()
    assert schedule.claim(Thumbnail(still(0)), 0, Settings(), 1000)
    assert schedule.claim(Thumbnail(still(0)), 0, Settings(), 0)


def test_a_failed_keyframe_is_tried_again_after_one_period():
    schedule, settings = KeyframeSchedule(), Settings(tag_rate=1)
    schedule.claim(Thumbnail(still(0)), 0, settings, 0)
    schedule.forget_view()
    assert [schedule.claim(Thumbnail(still(0)), 0, settings, t) for t in (0.5, 1)] == [False, True]
