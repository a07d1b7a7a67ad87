from itertools import islice
from types import SimpleNamespace

import pytest

from vfss_ros.benchmark import timing


@pytest.fixture
def time(monkeypatch):
    """A clock that only sleeping moves, and a processor whose time a test adds to."""
    fake = SimpleNamespace(now=0.0, cpu=0.0)
    fake.monotonic, fake.process_time = lambda: fake.now, lambda: fake.cpu
    fake.sleep = lambda seconds: setattr(fake, "now", fake.now + seconds)
    monkeypatch.setattr(timing, "time", fake)
    return fake


def test_frames_go_forth_and_back_without_a_repeat():
    feed = islice(timing.camera("abcd", paced=False), 8)
    assert "".join(frame for frame, _ in feed) == "abcdcbab"


def test_a_paced_camera_makes_a_quick_reader_wait_and_a_slow_one_miss_frames(time):
    feed = timing.camera(range(20), paced=True)
    assert [next(feed)[0], next(feed)[0], time.now] == [0, 1, pytest.approx(1 / 30)]
    time.sleep(3.5 / 30)
    assert next(feed) == (4, pytest.approx(4 / 30))


def test_calls_are_summed_up_by_the_clock_and_by_the_processor(time):
    def step(*_):
        time.sleep(0.125)
        time.cpu += 0.2

    figures = timing.time_calls(step, timing.camera("ab", paced=False), 1.0)
    expected = {"masks": 8, "rate": 8, "median_ms": 125, "p95_ms": 125, "cpu_ms": 200}
    assert {key: figures[key] for key in expected} == pytest.approx(expected)


def test_a_stage_that_some_samples_lack_has_the_median_of_the_rest():
    assert timing.medians([{"a": 1}, {"a": 2, "b": 5}, {"a": 9}]) == {"a": 2, "b": 5}
