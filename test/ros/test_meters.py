import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.ros.faults import Faults
from vfss_ros.ros.meters import WINDOW, Throttle


@given(st.floats(0.5, 60))
def test_a_throttle_meets_any_rate_below_the_cameras(rate):
    throttle = Throttle()
    admitted = sum(throttle.admits(frame / 30, rate) for frame in range(300))
    assert admitted == pytest.approx(10 * min(rate, 30), abs=1)


def test_a_pause_earns_no_burst():
    throttle = Throttle()
    assert [throttle.admits(now, 1) for now in (0, 60, 60.1, 61)] == [True, True, False, True]


def test_faults_are_all_counted_logged_once_and_then_forgotten(monkeypatch):
    logged = []
    faults = Faults("bad frame", logged.append)
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    faults.report("too short")
    faults.report("too long")
    assert (faults.total, faults.problem()) == (2, "bad frame: too long")
    assert logged == ["bad frame: too short"]
    monkeypatch.setattr("time.monotonic", lambda: 100.0 + WINDOW)
    assert (faults.total, faults.problem()) == (2, "")
