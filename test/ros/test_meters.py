import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfss_ros.ros.meters import WINDOW, FailureCounter, Throttle


@given(st.floats(0.5, 60))
def test_a_throttle_meets_any_rate_below_the_cameras(rate):
    throttle = Throttle()
    admitted = sum(throttle.admits(frame / 30, rate) for frame in range(300))
    assert admitted == pytest.approx(10 * min(rate, 30), abs=1)


def test_a_pause_earns_no_burst():
    throttle = Throttle()
    assert [throttle.admits(now, 1) for now in (0, 60, 60.1, 61)] == [True, True, False, True]


def test_failures_are_all_counted_logged_once_for_each_kind_and_then_forgotten(
    client, monkeypatch, capfd
):
    failures, others = FailureCounter("bad frame", client), FailureCounter("no grid", client)
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    failures.report("too short")
    failures.report("too long")
    others.report("no TF")
    assert (failures.total, failures.problem()) == (2, "bad frame: too long")
    logged = [line.partition("[test]: ")[2] for line in capfd.readouterr().err.splitlines()]
    assert logged == ["bad frame: too short", "no grid: no TF"]
    monkeypatch.setattr("time.monotonic", lambda: 100.0 + WINDOW)
    assert (failures.total, failures.problem()) == (2, "")
