"""The installed node, in its own process, fed and heard over DDS."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vfss_ros.benchmark import clock
from vfss_ros.benchmark.cases import Job
from vfss_ros.benchmark.clock import RATE, WARM_UP, Figures
from vfss_ros.errors import VfssError
from vfss_ros.ros import rig
from vfss_ros.spatial.lens import Lens
from vfss_ros.spatial.plane import GroundPlane


@dataclass(frozen=True)
class _Bench:
    """A node that is warm, with what surrounds it."""

    client: Any
    pid: int
    player: rig.Player
    listener: rig.Listener
    reports: list[dict[str, str]]
    start_up: float

    def spin(self, seconds: float) -> tuple[float, float]:
        """Return the seconds that passed, and those of the processor that the node took."""
        start, cpu = time.monotonic(), clock.cpu_seconds(self.pid)
        rig.spin_for(self.client, seconds)
        return time.monotonic() - start, clock.cpu_seconds(self.pid) - cpu

    def idle_percent(self, seconds: float) -> float:
        """Let the node settle, and return its share of one core."""
        self.spin(WARM_UP)
        passed, cpu = self.spin(seconds)
        return 100 * cpu / passed


def time_node(job: Job) -> Figures:
    """Time the masks of a camera at `RATE`. Stages and keyframes are from the diagnostics."""
    with _bench(job) as bench:
        planned = bench.listener.counts["planner/obstacles"]
        heard, before = len(bench.listener.ages), len(bench.reports) - 1
        seconds, cpu = bench.spin(job.seconds)
        ages, reports = bench.listener.ages[heard:], bench.reports[before:]
        planned = bench.listener.counts["planner/obstacles"] - planned
        peak = clock.peak_megabytes(bench.pid)
    first, last = reports[0], reports[-1]
    if not ages or int(last["failures"]) or int(last["keyframe_errors"]):
        raise VfssError(f"the node gave {len(ages)} masks, and reports {last}")
    stages = [key for key in last if key.endswith("_ms") and key != "mask_age_ms"]
    samples = [{key[:-3]: float(each[key]) for key in stages if key in each} for each in reports]
    return {
        **clock.throughput(len(ages), seconds, cpu),
        **clock.age(ages),
        **({"planner_rate": planned / seconds} if planned else {}),
        "keyframes": int(last["keyframes"]) - int(first["keyframes"]),
        "start_s": bench.start_up,
        "peak_mb": peak,
        "stage_ms": clock.medians(samples),
        "profile": last["profile"],
        "device": last["device"],
    }


def time_idle(job: Job) -> Figures:
    """Measure a node that has been at work, once the camera stops and once the listener goes."""
    with _bench(job) as bench:
        bench.player.pause()
        no_frames = bench.idle_percent(job.seconds)
        bench.player.resume()
        bench.listener.close()
        no_subscriber = bench.idle_percent(job.seconds)
    return {"no_frames_percent": no_frames, "no_subscriber_percent": no_subscriber}


@contextmanager
def _bench(job: Job) -> Iterator[_Bench]:
    frames = clock.forth_and_back(rig.camera_frames(np.load(job.footage, mmap_mode="r")))
    space = f"/benchmark_{os.getpid()}"
    arguments = rig.ros_arguments(space, job.settings.model_dump(exclude_defaults=True))
    with rig.client_node("benchmark") as client, rig.node_process(*arguments) as process:
        plans = job.kind.startswith("planner")
        topics = [topic for topic in rig.TOPICS if plans and topic.startswith("planner/")]
        listener = rig.Listener(client, ["mask", *topics], source=f"{space}/vfss")
        beside = _robot(space, frames[0], depth=job.kind == "planner-depth") if plans else {}
        reports = rig.collect_diagnostics(client, source=f"{space}/vfss")
        player = rig.Player(client, f"{space}/image", frames, beside=beside, rate=RATE)

        def is_working() -> bool:
            hears_all = len(listener.ages) > 1 and len(listener.latest) > len(topics)
            return hears_all and any("keyframes" in each for each in reports)

        rig.await_node(client, process, is_working, "a mask")
        rig.spin_for(client, WARM_UP)
        yield _Bench(client, process.pid, player, listener, reports, listener.timing().first_mask)


def _robot(space: str, frame: Any, *, depth: bool) -> dict[str, list[Any]]:
    """Return the topics of a camera that is 1 m above a floor, and 4 m before a wall."""
    size = width, height = frame.width, frame.height
    lens, pose = Lens(size, (0.8 * width,) * 2, (width / 2, height / 2)), np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xz", [-110, -90], degrees=True).as_matrix()
    pose[2, 3] = 1
    topics = {"/tf": rig.transform_frames(pose), f"{space}/camera_info": rig.info_frames([lens])}
    if depth:
        metres = np.fmin(GroundPlane.from_pose(pose, "optical").meet(lens.rays(size))[..., 2], 4)
        topics[f"{space}/depth"] = rig.depth_frames([(1000 * metres).astype(np.uint16)])
    return topics
