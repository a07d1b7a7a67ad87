"""Graphs on an NVIDIA GPU: half precision, each replayed as one CUDA graph."""

import threading
from collections.abc import Sequence
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray
from torch import Tensor

from vfss_ros.engines.engine import Device, Graph, Network
from vfss_ros.engines.plain_torch import TorchEngine

Result = TypeVar("Result")

_capturing = threading.Lock()
"""A capture begins by waiting for the whole device, which would break another that is under way."""


class CudaEngine(TorchEngine):
    """Adds CUDA graphs, which spare the host a launch for each kernel, and pinned transfers.

    Each method returns only once its work on the GPU is done. So an array may be handed to a
    thread that has another CUDA stream, or be freed there, with no further ordering.
    """

    def __init__(self) -> None:
        super().__init__("cuda", torch.float16)
        self.device = Device("cuda", "fp16", torch.cuda.get_device_name())

    def load(self, graph: Graph, *, threads: int) -> Network:  # noqa: ARG002
        network, inputs = _finished(self._build(graph))
        # Torch hands out streams in turn from a pool for each priority. One of the usual priority
        # could be another thread's too, and that thread's work would be captured.
        side, recording = torch.cuda.Stream(priority=-1), torch.cuda.CUDAGraph()
        with _capturing:
            with torch.cuda.stream(side):
                for _ in range(2):  # Libraries choose their kernels and make their workspaces.
                    _finished(network(*inputs))
            with torch.cuda.graph(recording, stream=side, capture_error_mode="thread_local"):
                outputs = network(*inputs)
        lock = threading.Lock()

        def run(*values: Tensor, _weights: torch.nn.Module = network) -> tuple[Tensor, ...]:
            with lock:
                for buffer, value in zip(inputs, values, strict=True):
                    buffer.copy_(value)
                recording.replay()
                return _finished(tuple(output.clone() for output in outputs))

        return run

    def put(self, array: NDArray[Any]) -> Tensor:
        """Copy `array` through pinned memory."""
        staged = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), pin_memory=True)
        staged.numpy()[...] = array
        return _finished(self._cast(staged.to(self._target, non_blocking=True)))

    def get(self, array: Tensor) -> NDArray[Any]:
        """Bring an array back through pinned memory, which the caller must not be left holding."""
        return _finished(array.to("cpu", non_blocking=True)).numpy().copy()

    def join(self, arrays: Sequence[Tensor]) -> Tensor:
        return _finished(super().join(arrays))

    def resize(self, image: Tensor, size_wh: tuple[int, int]) -> Tensor:
        return _finished(super().resize(image, size_wh))

    def turn(self, image: Tensor, turns: int) -> Tensor:
        return _finished(super().turn(image, turns))

    def use_own_queue(self) -> None:
        """Give the calling thread a stream of its own, so that frames never queue behind it."""
        torch.cuda.set_stream(torch.cuda.Stream())


def _finished(result: Result) -> Result:
    """Wait for the calling thread's stream, which is computing `result`."""
    torch.cuda.current_stream().synchronize()
    return result
