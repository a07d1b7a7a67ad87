"""This machine's cores and GPU, and the engine for the setting `device`."""

import ctypes.util
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from vfss_ros.engines.engine import Engine
from vfss_ros.errors import VfssError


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


def open_engine(device: str) -> Engine[Any]:
    """Return the engine for `auto`, `cpu` or `cuda`."""
    if resolve_device(device) == "cuda":
        from vfss_ros.engines.cuda import CudaEngine

        return CudaEngine()
    from vfss_ros.engines.cpu import CpuEngine

    return CpuEngine()
