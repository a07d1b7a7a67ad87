"""The whole command, on the real models. Nothing here depends on how fast they are."""

import json
import sys
from pathlib import Path

import pytest

from vfss_ros.benchmark import processor
from vfss_ros.cli.main import main
from vfss_ros.errors import VfssError


@pytest.fixture
def benchmark(tmp_path, capsys):
    def run(*arguments):
        code = main(["benchmark", "--out", str(tmp_path), "--device=cpu", *arguments])
        result = tmp_path / "benchmark.json"
        return code, result.exists() and json.loads(result.read_text()), *capsys.readouterr()

    return run


def test_each_interface_is_timed(benchmark):
    names = ["node-5-names", "python-320x240", "cli-5-names"]
    code, result, printed, error = benchmark("--seconds=1", "--cases", *names)
    assert code == 0, error
    assert set(result["cases"]) == set(names)
    for name, figures in result["cases"].items():
        assert name in printed
        assert figures["core_ms"] == pytest.approx(figures["cpu_ms"] / result["machine"]["cores"])
        assert figures["peak_mb"] > 200  # The networks alone take more.
        assert "cli" in name or set(figures["stage_ms"]) == {"segment", "keyframe", "enlarge"}


def test_the_cpu_engine_names_pixels_as_torch_does(benchmark):
    code, result, _, error = benchmark("--seconds=0.4", "--cases", "agreement-realtime")
    assert code == 0, error
    figures = result["cases"]["agreement-realtime"]
    assert figures["frames"] == 2
    assert figures["same_name_percent"] > 90
    assert figures["named_percent"] > 20


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX2")
def test_the_cap_holds_and_reaches_a_peer_whose_failure_is_reported(benchmark, tmp_path):
    peer = tmp_path / "python"
    peer.write_text('#!/bin/sh\necho "broken under $ONEDNN_MAX_CPU_ISA" >&2\nexit 1\n')
    peer.chmod(0o755)
    code, result, _, error = benchmark("--avx2", f"--peers={peer}", "--cases", "peer-yoloe")
    assert (code, error) == (1, "vfss: peer-yoloe: broken under AVX2\n")
    assert result["machine"]["device"] == "cpu (f32)"
    assert "avx2" in result["machine"]["instructions"]["openvino"][0]


def test_a_cap_that_does_not_hold_is_refused():
    machine = {"device": "cpu (f32)", "instructions": {"a": ["AVX2"], "b": ["brgconv_avx512_f32"]}}
    with pytest.raises(VfssError, match="uses brgconv_avx512_f32"):
        processor.require_avx2(machine)


@pytest.mark.parametrize(
    ("case", "fix"), [("node-idle", "--skip 'node-*'"), ("peer-yoloe", "make peers")]
)
def test_a_case_that_cannot_run_is_refused_with_the_fix(benchmark, monkeypatch, case, fix):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    code, result, _, error = benchmark("--cases", case)
    assert (code, result) == (1, False)
    assert fix in error
