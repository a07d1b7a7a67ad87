import json
import subprocess
import sys

import pytest

from vfss_ros.benchmark.soak.rounds import WARM_UP, Round, drift
from vfss_ros.errors import VfssError


def rounds(megabytes, rates):
    cold = [Round(0, 100, 1, 0, 0, 0)] * WARM_UP
    return cold + [Round(0, mb, rate, 0, 0, 0) for mb, rate in zip(megabytes, rates, strict=True)]


def test_the_worst_round_after_warm_up_counts_in_either_direction():
    strayed = drift(rounds([1000, 1030, 1000], [30, 30, 27]))
    assert strayed == pytest.approx({"megabytes": 3, "rate": 10})


def test_a_run_that_is_too_short_gets_no_verdict():
    with pytest.raises(VfssError, match="takes 8 rounds, but there was time for 7"):
        drift(rounds([1000], [30]))


def test_the_node_comes_through_a_round(tmp_path):
    command = [sys.executable, "-m", "vfss_ros.cli.main", "soak", "--out", tmp_path]
    command += ["--minutes", "0.001", "--seconds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)
    assert "there was time for 1" in done.stderr
    (only,) = json.loads((tmp_path / "soak.json").read_text())
    assert only["rate"] > 0
    assert only["names"] > 5
    assert 100 < only["megabytes"] < only["resident"]
