"""The cases that call the pipeline from Python."""

import os
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from vfss_ros.benchmark.cases import Job
from vfss_ros.benchmark.timing import (
    WARM_UP,
    Figures,
    TimedFrame,
    camera,
    medians,
    peak_megabytes,
    time_calls,
)
from vfss_ros.images.arrays import Image
from vfss_ros.pipeline import Pipeline, Stream
from vfss_ros.result import StreamStatus


def _time_stream(job: Job, *, paced: bool) -> Figures:
    """Time a live stream. The footage's loading and its memory are not the pipeline's."""
    launch = time.monotonic() - job.started
    frames = np.load(job.footage)
    loaded, feed = time.monotonic(), camera(frames, paced=paced)
    statuses: list[StreamStatus] = []
    with Pipeline(job.settings).stream(live=True) as stream:

        def step(frame: Image, taken: float) -> None:
            stream.process(frame, taken)
            statuses.append(stream.status.checked())

        await_first_mask(stream, camera(frames, paced=True))
        start_up = launch + time.monotonic() - loaded
        time_calls(stream.process, feed, WARM_UP)
        before = stream.status.keyframes
        figures = time_calls(step, feed, job.seconds)
    stages = medians([status.stage_seconds for status in statuses])
    return figures | {
        "keyframes": statuses[-1].keyframes - before,
        "start_s": start_up,
        "peak_mb": peak_megabytes(os.getpid()) - frames.nbytes / 1e6,
        "stage_ms": {stage: 1000 * seconds for stage, seconds in stages.items()},
        "profile": stream.status.profile,
        "device": stream.status.device,
    }


time_paced = partial(_time_stream, paced=True)
time_flat_out = partial(_time_stream, paced=False)


def time_stills(job: Job) -> Figures:
    """Time `Pipeline.segment`. No image follows itself, so none is answered from the cache."""
    frames, pipeline = np.load(job.footage), Pipeline(job.settings)
    feed = camera(frames, paced=False)
    pipeline.segment(next(feed)[0])
    figures = time_calls(lambda frame, _: pipeline.segment(frame), feed, job.seconds)
    return figures | {"peak_mb": peak_megabytes(os.getpid()) - frames.nbytes / 1e6}


def await_first_mask(stream: Stream, feed: Iterator[TimedFrame]) -> None:
    """Feed a live stream until it answers."""
    while stream.process(*next(feed)) is None:
        stream.status.checked()
