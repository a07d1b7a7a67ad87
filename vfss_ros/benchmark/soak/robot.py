"""A long run of the real node, through restarts, clock jumps and service calls as on a robot."""

import os
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from skimage import data

from vfss_ros.benchmark import timing
from vfss_ros.benchmark.footage import resized
from vfss_ros.benchmark.soak.rounds import Round
from vfss_ros.errors import VfssError
from vfss_ros.images.arrays import Image
from vfss_ros.ros.testing.listener import ALL_TOPICS, Listener
from vfss_ros.ros.testing.player import Player, camera_frames, depth_frames, info_frames
from vfss_ros.ros.testing.process import spin_for
from vfss_ros.ros.testing.running_node import RunningNode, start_node
from vfss_ros.settings import Settings
from vfss_ros.spatial.lens import Lens

RELOAD_EVERY = 4
"""Rounds. In between, the models stay loaded, so that a leak has time to show."""
_PHOTOS = ("astronaut", "chelsea", "coffee", "rocket")
_SIZES = ((1920, 1080), (322, 241), (848, 480))


def soak(
    footage: Sequence[Image], settings: Settings, seconds: float
) -> Generator[Round, None, None]:
    """Yield rounds for ever. Each disturbs the node, then times it on `footage` for `seconds`."""
    frames = timing.forth_and_back(camera_frames(resized(footage, (640, 480))))
    with (
        start_node("soak", **settings.model_dump(exclude_defaults=True)) as node,
        TemporaryDirectory() as scratch,
    ):
        node.wait_for(lambda: node.reports, "a first report")
        robot, start = _Robot(node), time.monotonic()
        for number in count():
            slowest = robot.disturb(number, Path(scratch))
            rate, megabytes, resident = robot.measure(frames, seconds)
            report = node.reports[-1]
            if int(report["failures"]) or int(report["keyframe_errors"]):
                raise VfssError(f"the node reports failures: {report}")
            minutes = (time.monotonic() - start) / 60
            yield Round(minutes, megabytes, rate, int(report["names"]), slowest, resident)


class _Robot:
    """The cameras, the consumers and the operator around one node."""

    def __init__(self, node: RunningNode) -> None:
        self._node, self._rng = node, np.random.default_rng(0)

    def disturb(self, number: int, scratch: Path) -> float:
        """Cycle the node, and restart its camera in other ways. Return the slowest answer."""
        reload = ("cleanup", "configure") if number % RELOAD_EVERY == 1 else ()
        self._node.change_state("deactivate", *reload, "activate")
        slowest = 0.0
        with closing(self._node.listen(ALL_TOPICS)) as listener:
            for size_wh in _SIZES:
                frames = camera_frames(self._new_scene(size_wh))
                with closing(self._depth_camera(frames, size_wh)) as camera:
                    for jump in (0.0, -1000.0, 1000.0):
                        camera.clock_offset = jump
                        self._hear(listener, masks=10)
                    if size_wh == _SIZES[-1]:
                        slowest = self._operate(number, frames[0], scratch)
        return slowest

    def measure(self, frames: list[Any], seconds: float) -> tuple[float, float, float]:
        """Return the masks a second of an undisturbed camera, and the megabytes of a `Round`."""
        with closing(self._node.play(frames, {})), closing(self._node.listen(["mask"])) as listener:
            self._hear(listener, masks=30)
            heard, start = len(listener.ages), time.monotonic()
            sizes = []
            while time.monotonic() < start + seconds:
                spin_for(self._node.client, 0.2)
                memory = psutil.Process(self._node.process.pid).memory_info()
                sizes.append((memory.rss - memory.shared, memory.rss))
            rate = (len(listener.ages) - heard) / (time.monotonic() - start)
        own, resident = (np.median(sizes, axis=0) / 1e6).tolist()
        return rate, own, resident

    def _new_scene(self, size_wh: tuple[int, int]) -> list[Image]:
        """Return a pan over a part of a photo that has not been shown before, and a black frame."""
        (photo,) = resized([getattr(data, self._rng.choice(_PHOTOS))()], (600, 500))
        left, top = self._rng.integers(200, size=2)
        pan = [photo[top : top + 270, x : x + 360] for x in range(left, left + 40, 4)]
        return list(resized([*pan, np.zeros_like(photo)], size_wh))

    def _depth_camera(self, frames: list[Any], size_wh: tuple[int, int]) -> Player:
        width, height = size_wh
        slope = np.linspace(4000, 1000, height).astype(np.uint16)[:, None].repeat(width, 1)
        lens = Lens(size_wh, (width, width), (width / 2, height / 2))
        beside = {"depth": depth_frames([slope]), "camera_info": info_frames([lens])}
        return self._node.play(frames, beside, rate=15)

    def _operate(self, number: int, image: Any, scratch: Path) -> float:
        number += os.getpid() * 1000  # An earlier run's words would come from the cache.
        saved = str(scratch / "saved.json")
        requests: dict[str, dict[str, Any]] = {
            "locate": {"phrase": f"box number {number}"},
            "pin": {"names": [f"crate {number}"]},
            "block": {"names": ["wall"]},
            "segment": {"image": image},
            "save_vocabulary": {"path": saved},
            "load_vocabulary": {"path": saved},
            "reset": {},
        }
        slowest = 0.0
        for service, fields in requests.items():
            start = time.monotonic()
            self._node.call(service, **fields)
            slowest = max(slowest, time.monotonic() - start)
            spin_for(self._node.client, 0.5)
        return slowest

    def _hear(self, listener: Listener, masks: int) -> None:
        wanted = len(listener.ages) + masks
        self._node.wait_for(lambda: len(listener.ages) >= wanted, "masks")
