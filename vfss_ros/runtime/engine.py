"""What the rest of the package needs from a device, and the choice of one."""

import ctypes.util
import importlib
import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError

if TYPE_CHECKING:
    import torch

Image = NDArray[np.uint8]
"""`(height, width, 3)` red, green and blue."""
Held = Any
"""An array in an engine's own memory: NumPy's on a CPU, torch's on a GPU."""
Network = Callable[..., tuple[Held, ...]]
"""A compiled `Graph`. Threads may share it, and take turns."""


@dataclass(frozen=True)
class Graph:
    """A network of fixed shapes, described without importing torch.

    Attributes:
        factory: a class in `vfss_ros.networks`, as `module.Class`, with an `examples()` method.
        profile: the name that its constructor takes, if any.
        batch: the images that one run takes, if its `examples` accept that number.
    """

    factory: str
    profile: str = ""
    batch: int = 1

    def build(self) -> tuple["torch.nn.Module", tuple["torch.Tensor", ...]]:
        """Return the torch module, and inputs of the right shapes and types."""
        module, name = f"vfss_ros.networks.{self.factory}".rsplit(".", 1)
        factory = getattr(importlib.import_module(module), name)
        network = factory(self.profile) if self.profile else factory()
        examples = network.examples(self.batch) if self.batch > 1 else network.examples()
        return network.eval().requires_grad_(requires_grad=False), examples


class Engine(Protocol):
    """Runs graphs on one device, and moves pixels to and from it."""

    device: str
    """In words, such as `cpu (bf16)`."""

    def load(self, graph: Graph, *, threads: int) -> Network:
        """Compile `graph`, to run on at most `threads` CPU threads."""

    def put(self, array: NDArray[Any]) -> Held:
        """Copy `array` to the device."""

    def get(self, held: Held) -> NDArray[Any]:
        """Bring an array back."""

    def join(self, arrays: Sequence[Held]) -> Held:
        """Concatenate along the first axis."""

    def resize(self, image: Held, size_wh: tuple[int, int]) -> Held:
        """Resize an image bilinearly to `oversampling` times the size, then average it down."""

    def turn(self, image: Held, turns: int) -> Held:
        """Turn an image clockwise by quarter turns."""

    def enlarge(
        self, slots: Held, confidence: Held, ids: NDArray[np.uint16], size_wh: tuple[int, int]
    ) -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
        """Return `ids[slots]` and `confidence` at a new size."""

    def give_way(self) -> None:
        """From now on, keep the calling thread's work from holding up other threads'."""


def oversampling(image_shape: tuple[int, ...], size_wh: tuple[int, int]) -> int:
    """Return the least factor at which bilinear sampling reads every pixel of the image."""
    return math.ceil(max(image_shape[1] / size_wh[0], image_shape[0] / size_wh[1]) / 2)


def turned(image: NDArray[Any], turns: int) -> NDArray[Any]:
    """Return `image` after clockwise quarter turns, which may be negative."""
    codes = cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE
    return cv2.rotate(image, codes[turns % 4 - 1]) if turns % 4 else image


def available_cores() -> int:
    """Return how many cores this process may run on."""
    return len(os.sched_getaffinity(0))


def confine(cores: int) -> None:
    """Keep every thread of this process, and those to come, on its last `cores` cores.

    0 keeps all. Only a program that owns its process may call this: the library never does.
    """
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    for thread in Path("/proc/self/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), allowed)


def resolve_device(device: str) -> str:
    """Turn `auto` into `cpu` or `cuda`, and refuse a `cuda` that is absent."""
    if device == "cpu":
        return device
    fault = _cuda_fault()
    if fault and device == "cuda":
        raise VfssError(f"device is cuda, but {fault}; set device to cpu or auto")
    return "cpu" if fault else "cuda"


def _cuda_fault() -> str:
    # Importing torch takes seconds and 500 MB, so look for the driver first.
    if not ctypes.util.find_library("cuda"):
        return "there is no NVIDIA driver"
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no usable GPU"
    try:  # A build without kernels for this GPU lists it all the same.
        ones = torch.ones(8, 8, dtype=torch.float16, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot run on this GPU ({str(error).splitlines()[0]})"
    return ""


def open_engine(device: str) -> Engine:
    """Return the engine for `auto`, `cpu` or `cuda`."""
    if resolve_device(device) == "cuda":
        from vfss_ros.runtime.torch_engines import CudaEngine

        return CudaEngine()
    from vfss_ros.runtime.cpu import CpuEngine

    return CpuEngine()
