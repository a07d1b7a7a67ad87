"""`vfss segment` on a video, with its decoding, its PNGs and its overlay."""

import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from vfss_ros.benchmark.cases import Job
from vfss_ros.benchmark.timing import (
    RATE,
    Figures,
    cpu_seconds,
    forth_and_back,
    peak_megabytes,
    throughput,
)
from vfss_ros.recordings.video_writer import write_video


def time_command(job: Job) -> Figures:
    """Time the command from outside: each mask's file says when it was written."""
    with TemporaryDirectory() as folder:
        video = Path(folder, "clip.mp4")
        _write_clip(job, video)
        command = [sys.executable, "-m", "vfss_ros.cli.main", "segment", str(video)]
        for name, value in job.settings.model_dump(exclude_defaults=True).items():
            text = ",".join(value) if isinstance(value, tuple) else value
            command.append(f"--{name.replace('_', '-')}={text}")
        start, samples = time.time(), []
        with subprocess.Popen([*command, "--out", folder]) as process:
            while process.poll() is None:
                samples.append((time.time(), cpu_seconds(process.pid), peak_megabytes(process.pid)))
                time.sleep(0.02)
        if process.returncode:
            sys.exit(process.returncode)  # It has said why.
        written = sorted(mask.stat().st_mtime for mask in Path(folder).glob("clip.masks/*"))
    moments, cpu, peaks = zip(*samples, strict=True)
    first, last = written[0], written[-1]
    used = float(np.ptp(np.interp([first, last], moments, cpu)))
    figures = throughput(len(written) - 1, last - first, used)
    return figures | {"start_s": first - start, "peak_mb": max(peaks)}


def _write_clip(job: Job, path: Path) -> None:
    frames = np.load(job.footage)
    with write_video(path, RATE, (frames.shape[2], frames.shape[1])) as write:
        for frame in islice(cycle(forth_and_back(frames)), 2 + int(job.seconds * RATE)):
            write(frame)
