"""What the processor is, and how to keep the libraries to its AVX2."""

import re

import cv2
import numpy as np

from vfss_ros.benchmark.cases import Job
from vfss_ros.benchmark.timing import Figures
from vfss_ros.engines.devices import available_cores, open_engine
from vfss_ros.engines.quiet_openvino import openvino
from vfss_ros.errors import VfssError

_BEYOND_AVX2 = re.compile(r"512|vnni|amx|avx10|x86_v4", re.IGNORECASE)


def describe(job: Job) -> Figures:
    """Name the processor and the device, and the instructions that each library says it uses."""
    device = open_engine(job.settings.device).device
    return {
        "processor": openvino.Core().get_property("CPU", "FULL_DEVICE_NAME").strip(),
        "cores": available_cores(),
        "device": str(device),
        "precision": device.precision,
        "instructions": {
            "openvino": [_convolution_kernel()],
            "opencv": _opencv_features(),
            "ipp": [cv2.ipp.getIppVersion()],
            "numpy": _numpy_features(),
        },
    }


def avx2_environment() -> dict[str, str]:
    """Return the variables that cap a new process."""
    return {
        # OpenVINO picks its precision by the first and its kernels by the second. It needs both.
        "OV_CPU_MAX_ISA": "AVX2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "OPENCV_CPU_DISABLE": ",".join(filter(_BEYOND_AVX2.search, _opencv_features())),
        "OPENCV_IPP": "avx2",
        "NPY_DISABLE_CPU_FEATURES": ",".join(filter(_BEYOND_AVX2.search, _numpy_features())),
        "OPENBLAS_CORETYPE": "Haswell",
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    }


def require_avx2(machine: Figures) -> None:
    """Refuse a machine, as `describe` gave it, on which the cap has not taken effect."""
    used = [each for features in machine["instructions"].values() for each in features]
    beyond = list(filter(_BEYOND_AVX2.search, used))
    if beyond or machine["precision"] == "bf16" or "avx2" not in str(used).lower():
        raise VfssError(
            f"cannot keep to AVX2: {machine['device']} uses {', '.join(beyond or used)}"
        )


def _convolution_kernel() -> str:
    ops, ones = openvino.opset13, [1, 1]
    image = ops.parameter([1, 64, 32, 32], np.float32)
    convolution = ops.convolution(
        image, np.ones((64, 64, 3, 3), np.float32), ones, ones, ones, ones
    )
    compiled = openvino.Core().compile_model(openvino.Model([convolution], [image]), "CPU")
    layers = (layer.get_rt_info() for layer in compiled.get_runtime_model().get_ops())
    layer = next(each for each in layers if each["layerType"].astype(str) == "Convolution")
    return str(layer["primitiveType"].astype(str))


def _opencv_features() -> list[str]:
    return [word.lstrip("*") for word in cv2.getCPUFeaturesLine().split() if "?" not in word]


def _numpy_features() -> list[str]:
    return list(np.show_config("dicts")["SIMD Extensions"].get("found", []))
