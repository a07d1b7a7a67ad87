"""How long a thing that enters a moving view goes without its name."""

import math
import random
import statistics
import time
from collections.abc import Iterator
from itertools import cycle, islice

import cv2
import numpy as np
from skimage import data

from vfss_ros.benchmark.cases import Job
from vfss_ros.benchmark.library import await_first_mask
from vfss_ros.benchmark.timing import WARM_UP, Figures, TimedFrame, camera, time_calls
from vfss_ros.images.arrays import Image
from vfss_ros.pipeline import Pipeline, Stream

TIMEOUT = 4.0
"""Seconds after which a trial is a miss."""
SIDE = 200
PLACE = np.s_[140 : 140 + SIDE, 220 : 220 + SIDE]
COVER = 0.1
"""The share of `PLACE` that must bear the name."""


def time_naming(job: Job) -> Figures:
    """Run one trial for each of the job's seconds, each in a stream that has not met the thing."""
    things = {"cat": data.chelsea()[:, 75:375], "cup": data.coffee()[:330, 125:455]}
    pipeline, feed = Pipeline(job.settings), camera(np.load(job.footage), paced=True)
    trials = []
    for name, photo in islice(cycle(things.items()), math.ceil(job.seconds)):
        thing = np.asarray(cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)
        with pipeline.stream(live=True) as stream:
            await_first_mask(stream, feed)
            time_calls(stream.process, feed, WARM_UP + random.random() / job.settings.tag_rate)
            trials.append((name, wait_for_name(stream, feed, name, thing)))
    return summarise(trials)


def wait_for_name(stream: Stream, feed: Iterator[TimedFrame], name: str, thing: Image) -> float:
    """Paste `thing` into each frame. Return the seconds until it is named, or infinity."""
    entered = math.inf
    while time.monotonic() - entered < TIMEOUT:
        frame, taken = next(feed)
        frame, entered = frame.copy(), min(entered, taken)
        frame[PLACE] = thing
        result = stream.process(frame, taken)
        assert result is not None
        stream.status.checked()
        ids = [known.id for known in result.vocabulary.classes if known.name == name]
        if np.isin(result.mask[PLACE], ids).mean() >= COVER:
            return time.monotonic() - entered
    return math.inf


def summarise(trials: list[tuple[str, float]]) -> Figures:
    """A miss counts as an endless wait, which is written as None."""
    waits = [wait for _, wait in trials]
    return {
        "trials": [{"name": name, "seconds": _finite(wait)} for name, wait in trials],
        "misses": waits.count(math.inf),
        "median_s": _finite(statistics.median(waits)),
        "worst_s": _finite(max(waits)),
    }


def _finite(wait: float) -> float | None:
    return wait if math.isfinite(wait) else None
