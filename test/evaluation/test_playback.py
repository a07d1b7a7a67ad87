import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.errors import VfssError
from vfss_ros.evaluation import playback
from vfss_ros.result import StreamStatus


class SlowStream:
    """Answers a frame with the frame itself after `cost` seconds on its own clock."""

    def __init__(self, cost, silent_calls=0, errors=0):
        self.now, self.cost, self.silent_calls, self.stamps = 0.0, cost, silent_calls, []
        self.status = StreamStatus("realtime", "cpu", 0, errors, "out of memory", {}, {})

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def process(self, frame, stamp):
        self.now += self.cost
        self.stamps.append(stamp)
        return frame if len(self.stamps) > self.silent_calls else None

    def play(self, play, frames, fps=1):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(playback, "time", self)
            return list(play(self, range(frames), fps))


def test_a_stream_answers_every_frame_under_its_stamp():
    stream = SlowStream(cost=3)
    assert [a.segmentation for a in stream.play(playback.play_stream, 3, fps=4)] == [0, 1, 2]
    assert stream.stamps == [0, 0.25, 0.5]


def test_a_fast_live_stream_waits_for_each_frame_and_its_start_is_free():
    stream = SlowStream(cost=0.25, silent_calls=40)
    answers = stream.play(playback.play_live, 4)
    assert [(a.segmentation, a.age) for a in answers] == [(0, 0), (1, 0), (2, 0), (3, 0)]
    assert stream.now == pytest.approx(40 * 0.3 + 0.25 + 3.25)


def test_a_slow_live_stream_is_scored_with_stale_masks():
    # Frame 1 is done at 3.25 s, frame 3 at 5.5 s, and frame 5 at 7.75 s.
    answers = SlowStream(cost=2.25).play(playback.play_live, 8)
    assert [answer.segmentation for answer in answers] == [0, 0, 0, 1, 1, 3, 3, 5]
    assert [answer.age for answer in answers] == [0, 1, 2, 2, 3, 2, 3, 2]
    assert [answer.seconds for answer in answers] == [None, 2.25] * 4


@given(st.floats(0.001, 20), st.integers(1, 30))
def test_no_frame_gets_a_mask_that_could_not_exist_yet(cost, frames):
    sources = [answer.segmentation for answer in SlowStream(cost).play(playback.play_live, frames)]
    assert len(sources) == frames
    assert sources == sorted(sources)
    assert all(source + cost <= index + 1.0001 for index, source in enumerate(sources) if source)


def test_a_failing_tagger_ends_the_wait():
    with pytest.raises(VfssError, match="out of memory"):
        SlowStream(1, silent_calls=99, errors=1).play(playback.play_live, 2)
