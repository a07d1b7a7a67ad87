"""The order in which `CudaEngine` captures, copies and waits, with a stand-in for the device."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from vfss_ros.engines.cuda import CudaEngine


class FakeCuda(threading.local):
    """As much of `torch.cuda` as the engine uses. Each thread has its own stream and `events`."""

    def __init__(self, capturing):
        self.events, self.capturing, self.current, self.recording = [], capturing, "default", None

    def get_device_name(self):
        return "stand-in"

    def Stream(self, priority=0):  # noqa: N802
        return "side" if priority else "own"

    def set_stream(self, stream):
        self.current = stream

    def current_stream(self):
        return SimpleNamespace(synchronize=lambda: self.events.append(f"wait {self.current}"))

    def CUDAGraph(self):  # noqa: N802
        return SimpleNamespace()

    @contextmanager
    def stream(self, stream):
        before, self.current = self.current, stream
        yield
        self.current = before

    @contextmanager
    def graph(self, recording, stream, capture_error_mode):
        assert capture_error_mode == "thread_local"  # Other threads go on using the device.
        assert self.capturing.acquire(blocking=False), "two captures overlap"
        self.events.append("capture")
        self.recording = recording
        with self.stream(stream):
            yield
        threading.Event().wait(0.02)  # Long enough for another capture to begin, if it may.
        self.recording = None
        self.capturing.release()


class Double(torch.nn.Module):
    """As in a CUDA graph, a replay reads and writes the very arrays that were captured."""

    def forward(self, values):
        cuda, output = torch.cuda, 2 * values
        cuda.events.append(f"run {cuda.current}")

        def replay():
            cuda.events.append(f"replay {cuda.current}")
            threading.Event().wait(0.001)  # Another thread would now overwrite the input.
            output.copy_(2 * values)

        if cuda.recording is not None:
            cuda.recording.replay = replay
        return (output,)


GRAPH = SimpleNamespace(build=lambda: (Double(), (torch.zeros(3),)))


@pytest.fixture
def cuda(monkeypatch):
    empty = torch.empty
    monkeypatch.setattr(torch, "cuda", FakeCuda(threading.Lock()))
    monkeypatch.setattr(torch, "empty", lambda *size, dtype, **_: empty(*size, dtype=dtype))
    engine = CudaEngine()
    engine._target = torch.device("cpu")
    return engine


def test_a_graph_is_warmed_up_on_a_side_stream_and_then_captured_there(cuda):
    cuda.load(GRAPH, threads=1)
    warm_up = ["run side", "wait side"]
    assert torch.cuda.events == ["wait default", *warm_up, *warm_up, "capture", "run side"]


def test_a_result_is_finished_and_outlasts_the_next_run(cuda):
    network = cuda.load(GRAPH, threads=1)
    torch.cuda.events.clear()
    first, second = (network(torch.full((3,), value))[0] for value in (1.0, 5.0))
    assert (first.tolist(), second.tolist()) == ([2] * 3, [10] * 3)
    assert torch.cuda.events == ["replay default", "wait default"] * 2


def test_every_array_is_finished_on_its_threads_own_stream_before_it_is_handed_on(cuda):
    cuda.use_own_queue()
    image = cuda.put(pixels := np.full((4, 6, 3), 7, np.uint8))
    pixels[:] = 0
    joined = cuda.join([cuda.turn(cuda.resize(image, (2, 2)), 1)] * 2)
    assert cuda.get(joined).tolist() == np.full((4, 2, 3), 7).tolist()
    assert torch.cuda.events == ["wait own"] * 5


def test_threads_capture_one_at_a_time_and_take_turns_at_a_shared_graph(cuda):
    shared = cuda.load(GRAPH, threads=1)

    def work(value):
        networks = (cuda.load(GRAPH, threads=1), shared) * 5
        return {network(torch.full((3,), float(value)))[0][0].item() for network in networks}

    with ThreadPoolExecutor(4, initializer=cuda.use_own_queue) as threads:
        assert list(threads.map(work, range(8))) == [{2 * value} for value in range(8)]
