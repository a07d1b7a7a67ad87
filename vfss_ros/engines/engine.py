"""What the rest of the package needs from a device."""

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

if TYPE_CHECKING:
    import torch


class DeviceArray(Protocol):
    """An array in an engine's own memory: NumPy's on a CPU, torch's on a GPU."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""

    def __getitem__(self, index: Any, /) -> "DeviceArray": ...


Array = TypeVar("Array", default=DeviceArray)
Network = Callable[..., tuple[DeviceArray, ...]]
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


class Device(NamedTuple):
    """Where networks run. As text, it is such as `cpu (bf16)`."""

    kind: str
    precision: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.kind} ({self.name and f'{self.name}, '}{self.precision})"


class Engine(Protocol[Array]):
    """Runs graphs on one device, and moves pixels to and from it."""

    device: Device

    def load(self, graph: Graph, *, threads: int) -> Network:
        """Compile `graph`, to run on at most `threads` CPU threads."""

    def put(self, array: NDArray[Any]) -> Array:
        """Copy `array` to the device."""

    def get(self, array: Array) -> NDArray[Any]:
        """Bring an array back."""

    def join(self, arrays: Sequence[Array]) -> Array:
        """Concatenate along the first axis."""

    def resize(self, image: Array, size_wh: tuple[int, int]) -> Array:
        """Resize an image bilinearly to `oversampling` times the size, then average it down."""

    def turn(self, image: Array, turns: int) -> Array:
        """Turn an image clockwise by quarter turns."""

    def enlarge(
        self, slots: Array, confidence: Array, ids: NDArray[np.uint16], size_wh: tuple[int, int]
    ) -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
        """Return `ids[slots]` and `confidence` at a new size."""

    def use_own_queue(self) -> None:
        """Keep the calling thread's work apart from other threads', if the device has queues."""
        return


def oversampling(image_shape: tuple[int, ...], size_wh: tuple[int, int]) -> int:
    """Return the least factor at which bilinear sampling reads every pixel of the image."""
    return math.ceil(max(image_shape[1] / size_wh[0], image_shape[0] / size_wh[1]) / 2)
