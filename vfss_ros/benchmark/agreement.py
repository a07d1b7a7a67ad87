"""Whether the fast engine names pixels as plain torch does in fp32 on the CPU."""

import numpy as np
from numpy.typing import NDArray

from vfss_ros.benchmark.cases import Job
from vfss_ros.benchmark.timing import RATE, Figures
from vfss_ros.engines.devices import resolve_device
from vfss_ros.engines.plain_torch import TorchEngine
from vfss_ros.errors import VfssError
from vfss_ros.pipeline import Pipeline
from vfss_ros.result import Segmentation

LEAST_ON_CUDA = 99.0
_STEPS = {"realtime": 6, "accurate": 30}
"""Every how many frames one is compared. The reference takes seconds over an `accurate` one."""


def check_agreement(job: Job) -> Figures:
    """Play the same frames through both engines, with keyframes in line so that they coincide."""
    frames = np.load(job.footage)[: round(job.seconds * RATE / 2) + 1]
    indices = range(0, len(frames), _STEPS[job.settings.profile])
    streams = [Pipeline(job.settings, engine=each).stream() for each in (None, TorchEngine())]
    same, named = [], []
    for index in indices:
        ours, reference = (stream.process(frames[index], index / RATE) for stream in streams)
        assert ours is not None
        assert reference is not None
        same.append(same_name(ours, reference))
        named.append(np.mean(reference.mask > 0))
    percent, device = 100 * float(np.mean(same)), streams[0].status.device
    if resolve_device(job.settings.device) == "cuda" and percent < LEAST_ON_CUDA:
        raise VfssError(f"{percent:.2f}% of pixels agree with fp32, expected {LEAST_ON_CUDA:g}%")
    return {
        "frames": len(indices),
        "same_name_percent": percent,
        "named_percent": 100 * float(np.mean(named)),
        "device": device,
    }


def same_name(first: Segmentation, second: Segmentation) -> float:
    """Return the share of pixels that have the same name, or none, whatever their ids."""
    return float(np.mean(_names(first) == _names(second)))


def _names(result: Segmentation) -> NDArray[np.str_]:
    return np.array(["", *(known.name for known in result.vocabulary.classes)])[result.mask]
