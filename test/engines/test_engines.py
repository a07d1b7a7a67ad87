import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from vfss_ros.engines import devices
from vfss_ros.engines.plain_torch import TorchEngine
from vfss_ros.errors import VfssError

SIZES = st.tuples(st.integers(1, 900), st.integers(1, 900))


@settings(max_examples=25)
@given(SIZES)
def test_engines_resize_alike(engine, size):
    image, reference = data.coffee(), TorchEngine()
    expected = reference.get(reference.resize(reference.put(image), size))
    assert np.abs(engine.resize(image, size).astype(int) - expected).max() <= 2


def test_shrinking_reads_every_pixel(engine):
    stripes = np.zeros((960, 1280, 3), np.uint8)
    stripes[:, ::8] = 240
    assert (engine.resize(stripes, (160, 120)) == 30).all()


@settings(max_examples=25)
@given(SIZES)
def test_engines_enlarge_alike_and_invent_no_id(engine, size):
    slots = np.kron([[0, 1], [2, 1]], np.ones((240, 320))).astype(np.uint8)
    confidence, ids = data.camera()[:120, :160], np.array([0, 65534, 300], np.uint16)
    reference = TorchEngine()
    expected = reference.enlarge(reference.put(slots), reference.put(confidence), ids, size)
    mask, smooth = engine.enlarge(slots, confidence, ids, size)
    assert mask.shape == size[::-1]
    assert set(np.unique(mask)) <= set(ids)
    assert (mask != expected[0]).sum() <= sum(size)  # A centre right on an edge may go either way.
    assert np.abs(smooth.astype(int) - expected[1]).max() <= 1


def test_cuda_that_is_absent_is_refused_and_auto_does_without(monkeypatch):
    monkeypatch.setattr(devices.ctypes.util, "find_library", lambda _: None)
    assert devices.resolve_device("auto") == "cpu"
    with pytest.raises(VfssError, match="device is cuda, but there is no NVIDIA driver"):
        devices.resolve_device("cuda")


def test_a_gpu_that_cannot_run_a_kernel_is_passed_over(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nmore")

    monkeypatch.setattr(devices.ctypes.util, "find_library", lambda _: "libcuda.so.1")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", no_kernel)
    assert devices.resolve_device("auto") == "cpu"
    with pytest.raises(VfssError, match=r"cannot run on this GPU \(CUDA error: no kernel image"):
        devices.resolve_device("cuda")


def run_python(code, **environment):
    env = {key: value for key, value in os.environ.items() if key not in ("CI", "HF_HUB_OFFLINE")}
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=env | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_avx2_alone_on_one_core_opens_no_socket_and_imports_no_torch():
    code = """
import os, sys
events = []
outgoing = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in outgoing and events.append(event))
from skimage import data
from vfss_ros.pipeline import Pipeline, Settings
from vfss_ros.engines.devices import confine
from vfss_ros.engines.devices import open_engine
from vfss_ros.lexicon.embedding import run_text_tower
confine(1)
stream = Pipeline(Settings(device="cpu")).stream()
name = stream.process(data.chelsea(), 0).classes[0].name
run_text_tower(["robot"], open_engine("cpu"))
cores = {len(os.sched_getaffinity(int(thread))) for thread in os.listdir("/proc/self/task")}
loaded = [name for name in ("torch", "openvino_telemetry") if sys.modules.get(name)]
print(name, stream.status.device, *cores, *loaded, *events)
"""
    cap = {"ONEDNN_MAX_CPU_ISA": "AVX2", "OV_CPU_MAX_ISA": "AVX2"}
    assert run_python(code, **cap) == ["cat", "cpu", "(f32)", "1"]
