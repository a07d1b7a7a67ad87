"""Graphs on an NVIDIA GPU: half precision, each replayed as one CUDA graph."""

import threading
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from vfss_ros.runtime.engine import Graph, Network, oversampling

Result = TypeVar("Result")

_capturing = threading.Lock()
"""A capture begins by waiting for the whole device, which would break another that is under way."""


class TorchEngine:
    """An `Engine` on plain torch. On a CPU in fp32, it is the reference that others are held to."""

    def __init__(self, device: str = "cpu", dtype: torch.dtype = torch.float32) -> None:
        self._target, self._dtype = torch.device(device), dtype
        self.device = f"{device} (torch, {str(dtype).removeprefix('torch.')})"

    def load(self, graph: Graph, *, threads: int) -> Network:  # noqa: ARG002
        """Build `graph`."""
        return self._build(graph)[0]

    def put(self, array: NDArray[Any]) -> Tensor:
        """Copy `array` to the device."""
        return self._cast(torch.from_numpy(array.copy()))

    def get(self, held: Tensor) -> NDArray[Any]:
        """Bring an array back."""
        return held.cpu().numpy()

    def join(self, arrays: Sequence[Tensor]) -> Tensor:
        """Concatenate along the first axis."""
        return torch.cat(list(arrays))

    def resize(self, image: Tensor, size_wh: tuple[int, int]) -> Tensor:
        """Resize an image as `CpuEngine` does, to within a level."""
        factor = oversampling(image.shape, size_wh)
        batch = image[None].permute(0, 3, 1, 2).float()
        large = F.interpolate(batch, (factor * size_wh[1], factor * size_wh[0]), mode="bilinear")
        small = F.avg_pool2d(large, factor) if factor > 1 else large
        return small[0].permute(1, 2, 0).add_(0.5).to(torch.uint8)

    def turn(self, image: Tensor, turns: int) -> Tensor:
        """Turn an image clockwise by quarter turns."""
        return image.rot90(-turns).contiguous()

    def enlarge(
        self, slots: Tensor, confidence: Tensor, ids: NDArray[np.uint16], size_wh: tuple[int, int]
    ) -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
        """Return `ids[slots]` and `confidence` at a new size."""
        size = size_wh[::-1]
        slots = F.interpolate(slots[None, None], size, mode="nearest-exact")[0, 0]
        mask = self.put(ids.view(np.int16))[slots.int()]  # torch cannot index uint16.
        smooth = F.interpolate(confidence[None, None].float(), size, mode="bilinear")[0, 0]
        return self.get(mask).view(np.uint16), self.get(smooth.add_(0.5).to(torch.uint8))

    def give_way(self) -> None:
        """Do nothing."""

    def _cast(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._target, self._dtype if tensor.is_floating_point() else None)

    def _build(self, graph: Graph) -> tuple[torch.nn.Module, list[Tensor]]:
        network, examples = graph.build()
        return network.to(self._target, self._dtype), [self._cast(each) for each in examples]


class CudaEngine(TorchEngine):
    """Adds CUDA graphs, which spare the host a launch for each kernel, and pinned transfers.

    Each method returns only once its work on the GPU is done. So an array may be handed to a
    thread that has another CUDA stream, or be freed there, with no further ordering.
    """

    def __init__(self) -> None:
        super().__init__("cuda", torch.float16)
        self.device = f"cuda ({torch.cuda.get_device_name()}, fp16)"

    def load(self, graph: Graph, *, threads: int) -> Network:  # noqa: ARG002
        """Capture `graph`."""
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

    def get(self, held: Tensor) -> NDArray[Any]:
        """Bring an array back through pinned memory, which the caller must not be left holding."""
        return _finished(held.to("cpu", non_blocking=True)).numpy().copy()

    def join(self, arrays: Sequence[Tensor]) -> Tensor:
        """Concatenate along the first axis."""
        return _finished(super().join(arrays))

    def resize(self, image: Tensor, size_wh: tuple[int, int]) -> Tensor:
        """Resize an image as `CpuEngine` does, to within a level."""
        return _finished(super().resize(image, size_wh))

    def turn(self, image: Tensor, turns: int) -> Tensor:
        """Turn an image clockwise by quarter turns."""
        return _finished(super().turn(image, turns))

    def give_way(self) -> None:
        """Give the calling thread a stream of its own, so that frames never queue behind it."""
        torch.cuda.set_stream(torch.cuda.Stream())


def _finished(result: Result) -> Result:
    """Wait for the calling thread's stream, which is computing `result`."""
    torch.cuda.current_stream().synchronize()
    return result
