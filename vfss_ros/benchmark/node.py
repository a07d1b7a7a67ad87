"""The installed node, in its own process, fed and heard over DDS."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vfss_ros.benchmark import timing
from vfss_ros.benchmark.cases import Job
from vfss_ros.benchmark.timing import RATE, WARM_UP, Figures
from vfss_ros.errors import VfssError
from vfss_ros.ros.testing.listener import ALL_TOPICS, Listener
from vfss_ros.ros.testing.player import (
    Player,
    camera_frames,
    depth_frames,
    info_frames,
    transform_frames,
)
from vfss_ros.ros.testing.process import spin_for
from vfss_ros.ros.testing.running_node import RunningNode, start_node
from vfss_ros.spatial.ground.plane import GroundPlane
from vfss_ros.spatial.lens import Lens


def time_node(job: Job) -> Figures:
    """Time the masks of a camera at `RATE`. Stages and keyframes are from the diagnostics."""
    with _warm_node(job) as (node, _, listener):
        planned = listener.counts["planner/obstacles"]
        heard, before = len(listener.ages), len(node.reports) - 1
        seconds, cpu = _spin(node, job.seconds)
        ages, reports = listener.ages[heard:], node.reports[before:]
        planned = listener.counts["planner/obstacles"] - planned
        peak = timing.peak_megabytes(node.process.pid)
    first, last = reports[0], reports[-1]
    if not ages or int(last["failures"]) or int(last["keyframe_errors"]):
        raise VfssError(f"the node gave {len(ages)} masks, and reports {last}")
    stages = [key for key in last if key.endswith("_ms") and key != "mask_age_ms"]
    samples = [{key[:-3]: float(each[key]) for key in stages if key in each} for each in reports]
    return {
        **timing.throughput(len(ages), seconds, cpu),
        **timing.age(ages),
        **({"planner_rate": planned / seconds} if planned else {}),
        "keyframes": int(last["keyframes"]) - int(first["keyframes"]),
        "start_s": listener.arrivals[0],
        "peak_mb": peak,
        "stage_ms": timing.medians(samples),
        "profile": last["profile"],
        "device": last["device"],
    }


def time_idle(job: Job) -> Figures:
    """Measure a node that has been at work, once the camera stops and once the listener goes."""
    with _warm_node(job) as (node, player, listener):

        def percent_of_a_core() -> float:
            _spin(node, WARM_UP)
            passed, cpu = _spin(node, job.seconds)
            return 100 * cpu / passed

        player.pause()
        no_frames = percent_of_a_core()
        player.resume()
        listener.close()
        return {"no_frames_percent": no_frames, "no_subscriber_percent": percent_of_a_core()}


def _spin(node: RunningNode, seconds: float) -> tuple[float, float]:
    """Return the seconds that passed, and those of the processor that the node took."""
    start, cpu = time.monotonic(), timing.cpu_seconds(node.process.pid)
    spin_for(node.client, seconds)
    return time.monotonic() - start, timing.cpu_seconds(node.process.pid) - cpu


@contextmanager
def _warm_node(job: Job) -> Iterator[tuple[RunningNode, Player, Listener]]:
    frames = timing.forth_and_back(camera_frames(np.load(job.footage, mmap_mode="r")))
    with start_node("benchmark", **job.settings.model_dump(exclude_defaults=True)) as node:
        plans = job.kind.startswith("planner")
        topics = [topic for topic in ALL_TOPICS if plans and topic.startswith("planner/")]
        listener = node.listen(["mask", *topics])
        beside = _robot(frames[0], depth=job.kind == "planner-depth") if plans else {}
        player = node.play(frames, beside, RATE)
        node.wait_for(lambda: len(listener.ages) > 1 and node.reports, "a mask")
        node.wait_for(lambda: len(listener.latest) > len(topics), "the planner's topics")
        spin_for(node.client, WARM_UP)
        yield node, player, listener


def _robot(frame: Any, *, depth: bool) -> dict[str, list[Any]]:
    """Return the topics of a camera that is 1 m above a floor, and 4 m before a wall."""
    size = width, height = frame.width, frame.height
    lens, pose = Lens(size, (0.8 * width,) * 2, (width / 2, height / 2)), np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xz", [-110, -90], degrees=True).as_matrix()
    pose[2, 3] = 1
    topics = {"/tf": transform_frames(pose), "camera_info": info_frames([lens])}
    if depth:
        metres = np.fmin(GroundPlane.from_pose(pose, "optical").meet(lens.rays(size))[..., 2], 4)
        topics["depth"] = depth_frames([(1000 * metres).astype(np.uint16)])
    return topics
