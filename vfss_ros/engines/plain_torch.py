"""Graphs in plain torch, and where the networks go that have no fixed shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from vfss_ros.engines.engine import Device, Engine, Graph, Network, oversampling


class TorchEngine(Engine[Tensor]):
    """An `Engine` on plain torch. On a CPU in fp32, it is the reference that others are held to."""

    def __init__(self, device: str = "cpu", dtype: torch.dtype = torch.float32) -> None:
        self._target, self._dtype = torch.device(device), dtype
        self.device = Device(device, str(dtype).removeprefix("torch."), "torch")

    def load(self, graph: Graph, *, threads: int) -> Network:  # noqa: ARG002
        return self._build(graph)[0]

    def put(self, array: NDArray[Any]) -> Tensor:
        return self._cast(torch.from_numpy(array.copy()))

    def get(self, array: Tensor) -> NDArray[Any]:
        return array.cpu().numpy()

    def join(self, arrays: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(arrays))

    def resize(self, image: Tensor, size_wh: tuple[int, int]) -> Tensor:
        """Resize an image as `CpuEngine` does, to within a level."""
        factor = oversampling(image.shape, size_wh)
        batch = image[None].permute(0, 3, 1, 2).float()
        large = F.interpolate(batch, (factor * size_wh[1], factor * size_wh[0]), mode="bilinear")
        small = F.avg_pool2d(large, factor) if factor > 1 else large
        return small[0].permute(1, 2, 0).add_(0.5).to(torch.uint8)

    def turn(self, image: Tensor, turns: int) -> Tensor:
        return image.rot90(-turns).contiguous()

    def enlarge(
        self, slots: Tensor, confidence: Tensor, ids: NDArray[np.uint16], size_wh: tuple[int, int]
    ) -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
        size = size_wh[::-1]
        slots = F.interpolate(slots[None, None], size, mode="nearest-exact")[0, 0]
        mask = self.put(ids.view(np.int16))[slots.int()]  # torch cannot index uint16.
        smooth = F.interpolate(confidence[None, None].float(), size, mode="bilinear")[0, 0]
        return self.get(mask).view(np.uint16), self.get(smooth.add_(0.5).to(torch.uint8))

    def _cast(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._target, self._dtype if tensor.is_floating_point() else None)

    def _build(self, graph: Graph) -> tuple[torch.nn.Module, list[Tensor]]:
        network, examples = graph.build()
        return network.to(self._target, self._dtype), [self._cast(each) for each in examples]


def placement(device: Device) -> tuple[torch.device, torch.dtype]:
    """Return `device` and its precision in torch's terms."""
    on_cpu = torch.bfloat16 if device.precision == "bf16" else torch.float32
    return torch.device(device.kind), torch.float16 if device.kind == "cuda" else on_cpu
