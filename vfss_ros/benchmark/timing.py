"""Paced frames, and timing of calls. The peers use these too, with only NumPy and psutil."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil
from numpy.typing import NDArray

RATE = 30.0
WARM_UP = 1.0
"""Seconds that run before any are counted."""

Figures = dict[str, Any]
Frame = TypeVar("Frame")
TimedFrame = tuple[NDArray[np.uint8], float]
"""A frame, and when it was taken."""


def forth_and_back(frames: Sequence[Frame]) -> list[Frame]:
    """Return a loop of `frames` that has neither a cut nor a repeat."""
    return [*frames, *frames[-2:0:-1]]


def camera(frames: Iterable[NDArray[np.uint8]], *, paced: bool) -> Iterator[TimedFrame]:
    """Yield frames for ever. A `paced` camera keeps to `RATE`, and a slow reader misses some."""
    loop, start, index = forth_and_back(list(frames)), time.monotonic(), -1
    for turn in count():
        now = time.monotonic()
        if paced:
            index = max(index + 1, int((now - start) * RATE))
            taken = start + index / RATE
            time.sleep(max(0.0, taken - now))
            yield loop[index % len(loop)], taken
        else:
            yield loop[turn % len(loop)], now


def time_calls(step: Callable[..., object], feed: Iterator[TimedFrame], seconds: float) -> Figures:
    """Call `step(frame, taken)` for `seconds`, and at least once. Every thread's CPU counts."""
    ages: list[float] = []
    start, cpu = time.monotonic(), time.process_time()
    while not ages or time.monotonic() < start + seconds:
        frame, taken = next(feed)
        step(frame, taken)
        ages.append(time.monotonic() - taken)
    return throughput(len(ages), time.monotonic() - start, time.process_time() - cpu) | age(ages)


def throughput(masks: int, seconds: float, cpu: float) -> Figures:
    """Sum up `masks` that took `seconds` on the clock and `cpu` seconds of the processor."""
    cpu_ms, cores = 1000 * cpu / masks, len(psutil.Process().cpu_affinity())
    return {"masks": masks, "rate": masks / seconds, "cpu_ms": cpu_ms, "core_ms": cpu_ms / cores}


def age(ages: Sequence[float]) -> Figures:
    """Sum up the seconds from each frame to its mask."""
    median, p95 = np.percentile(ages, [50, 95]).tolist()
    return {"median_ms": 1000 * median, "p95_ms": 1000 * p95}


def medians(samples: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Return the median of each key, over the samples that have it."""
    keys = dict.fromkeys(key for sample in samples for key in sample)
    return {key: float(np.median([s[key] for s in samples if key in s])) for key in keys}


def cpu_seconds(pid: int) -> float:
    """Return the processor time that a process has used."""
    used = psutil.Process(pid).cpu_times()
    return float(used.user + used.system)


def peak_megabytes(pid: int) -> float:
    """Return a process's peak resident memory, or 0 as it ends. `getrusage` adds its parent's."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0
