"""Graphs on a CPU, through OpenVINO, which takes bf16 only where the processor has it."""

import functools
import mmap
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vfss_ros.engines.engine import Device, Engine, Graph, Network, oversampling
from vfss_ros.engines.export import exported, in_int8
from vfss_ros.engines.quiet_openvino import openvino
from vfss_ros.errors import VfssError
from vfss_ros.files import atomic_path
from vfss_ros.images.arrays import turned
from vfss_ros.model_store.checksums import verify, write_checksum

_PROCESSOR_TRAITS = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
_Compiled = tuple[openvino.CompiledModel, mmap.mmap]
"""A network, and the mapped file that must outlive it."""


class CpuEngine(Engine[NDArray[Any]]):
    """An `Engine` whose arrays are NumPy's."""

    def __init__(self) -> None:
        self._core = openvino.Core()
        precision = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT")
        self.device = Device("cpu", precision.get_type_name())

    def load(self, graph: Graph, *, threads: int) -> Network:
        options = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        int8 = in_int8(graph)
        compile_file = self._compile_once if int8 else self._compile
        compiled, weights = compile_file(exported(graph, int8=int8), options)
        request = compiled.create_infer_request()
        lock = threading.Lock()

        @functools.cache
        def release_file() -> None:
            """After a run, OpenVINO has repacked the weights, but still holds on to their file."""
            weights.madvise(mmap.MADV_DONTNEED)

        def run(*inputs: Any) -> tuple[Any, ...]:
            with lock:
                outputs = tuple(request.infer(inputs, share_inputs=True).to_tuple())
                release_file()
            return outputs

        weights.madvise(mmap.MADV_DONTNEED)
        return run

    def put(self, array: NDArray[Any]) -> NDArray[Any]:
        return array.copy()

    def get(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(array)

    def join(self, arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(arrays)

    def resize(self, image: NDArray[Any], size_wh: tuple[int, int]) -> NDArray[Any]:
        """Resize an image. A whole-number area step is many times faster than a fractional one."""
        factor = oversampling(image.shape, size_wh)
        large = cv2.resize(image, (factor * size_wh[0], factor * size_wh[1]))
        return cv2.resize(large, size_wh, interpolation=cv2.INTER_AREA)

    def turn(self, image: NDArray[Any], turns: int) -> NDArray[Any]:
        return turned(image, turns)

    def enlarge(
        self,
        slots: NDArray[Any],
        confidence: NDArray[Any],
        ids: NDArray[Any],
        size_wh: tuple[int, int],
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        mask = cv2.LUT(slots, np.pad(ids, (0, 256 - len(ids))))
        mask = cv2.resize(mask, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
        return mask, cv2.resize(confidence, size_wh)

    def _compile(self, path: Path, options: dict[str, Any]) -> _Compiled:
        with _reading(path.with_suffix(".bin")) as (weights, mapping):
            model = self._core.read_model(path.read_text(), weights)
        return self._core.compile_model(model, "CPU", options), mapping

    def _compile_once(self, path: Path, options: dict[str, Any]) -> _Compiled:
        """Keep the result for this OpenVINO and processor, since int8 takes seconds to compile."""
        traits = [self._core.get_property("CPU", name) for name in _PROCESSOR_TRAITS]
        kind = zlib.crc32(f"{openvino.get_version()} {traits}".encode())
        kept = path.parent / f"compiled-{kind:08x}" / "model.blob"
        if kept.exists():
            verify(kept, thorough=False)
            with _reading(kept) as (blob, mapping):
                return self._core.import_model(blob, "CPU", options), mapping
        compiled, mapping = self._compile(path, options)
        with suppress(OSError), atomic_path(kept.parent) as partial:  # The cache may be read-only.
            partial.mkdir()
            (partial / kept.name).write_bytes(compiled.export_model().getbuffer())
            write_checksum(partial / kept.name)
        return compiled, mapping


@contextmanager
def _reading(path: Path) -> Iterator[tuple[openvino.Tensor, mmap.mmap]]:
    """Map a file of the cache, and blame it for whatever fails meanwhile."""
    try:
        with path.open("rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        yield openvino.Tensor(np.frombuffer(mapping, np.uint8), shared_memory=True), mapping
    except (OSError, RuntimeError, ValueError) as error:
        raise VfssError(
            f"{path.parent} is damaged, or too new for OpenVINO {openvino.get_version()}: "
            "delete it, and it is made anew"
        ) from error
