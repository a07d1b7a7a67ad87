"""Graphs on a CPU, through OpenVINO, which takes bf16 only where the processor has it."""

import mmap
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.errors import VfssError
from vfss_ros.runtime.engine import Graph, Held, Network, oversampling
from vfss_ros.runtime.export import exported
from vfss_ros.runtime.quiet_openvino import openvino


class CpuEngine:
    """An `Engine` whose arrays are NumPy's."""

    def __init__(self) -> None:
        self._core = openvino.Core()
        precision = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT")
        self.device = f"cpu ({precision.get_type_name()})"

    def load(self, graph: Graph, *, threads: int) -> Network:
        """Compile `graph`, to run on at most `threads` threads."""
        model, weights = self._read(exported(graph))
        options = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        request = self._core.compile_model(model, "CPU", options).create_infer_request()
        weights.madvise(mmap.MADV_DONTNEED)  # OpenVINO has repacked them, but holds on to the file.
        lock = threading.Lock()

        def run(*inputs: Held, _alive: mmap.mmap = weights) -> tuple[Held, ...]:
            with lock:
                return tuple(request.infer(inputs).to_tuple())

        return run

    def put(self, array: NDArray[Any]) -> Held:
        """Copy `array`."""
        return array.copy()

    def get(self, held: Held) -> NDArray[Any]:
        """Return `held` itself."""
        return np.asarray(held)

    def join(self, arrays: Sequence[Held]) -> Held:
        """Concatenate along the first axis."""
        return np.concatenate(arrays)

    def resize(self, image: Held, size_wh: tuple[int, int]) -> Held:
        """Resize an image. A whole-number area step is many times faster than a fractional one."""
        factor = oversampling(image.shape, size_wh)
        large = cv2.resize(image, (factor * size_wh[0], factor * size_wh[1]))
        return cv2.resize(large, size_wh, interpolation=cv2.INTER_AREA)

    def enlarge(
        self, slots: Held, confidence: Held, ids: Held, size_wh: tuple[int, int]
    ) -> tuple[Held, Held]:
        """Return `ids[slots]` and `confidence` at a new size."""
        mask = cv2.LUT(slots, np.pad(ids, (0, 256 - len(ids))))
        mask = cv2.resize(mask, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
        return mask, cv2.resize(confidence, size_wh)

    def give_way(self) -> None:
        """Lower the calling thread's priority. On Linux, each thread has its own."""
        os.nice(10)

    def _read(self, path: Path) -> tuple[openvino.Model, mmap.mmap]:
        try:
            with path.with_suffix(".bin").open("rb") as file:
                weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            tensor = openvino.Tensor(np.frombuffer(weights, np.uint8), shared_memory=True)
            return self._core.read_model(path.read_text(), tensor), weights
        except (OSError, RuntimeError, ValueError) as error:
            raise VfssError(
                f"{path.parent} is damaged, or too new for OpenVINO {openvino.get_version()}: "
                "delete it, and it is made anew"
            ) from error
