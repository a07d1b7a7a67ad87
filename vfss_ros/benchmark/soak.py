"""A long run of the real node, through all that befalls one on a robot."""

import os
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from skimage import data

from vfss_ros.benchmark import clock
from vfss_ros.benchmark.footage import resized
from vfss_ros.benchmark.rounds import Round
from vfss_ros.errors import VfssError
from vfss_ros.ros import rig
from vfss_ros.ros.console import Console
from vfss_ros.runtime.engine import Image
from vfss_ros.settings import Settings
from vfss_ros.spatial.lens import Lens

RELOAD_EVERY = 4
"""Rounds. In between, the models stay loaded, so that a leak has time to show."""
_PHOTOS = ("astronaut", "chelsea", "coffee", "rocket")
_SIZES = ((1920, 1080), (322, 241), (848, 480))


def soak(
    footage: Sequence[Image], settings: Settings, seconds: float
) -> Generator[Round, None, None]:
    """Yield rounds for ever. Each upsets the node, then times it on `footage` for `seconds`."""
    space = f"/soak_{os.getpid()}"
    frames = clock.forth_and_back(rig.camera_frames(resized(footage, (640, 480))))
    with TemporaryDirectory() as scratch:
        values = settings.model_dump(exclude_defaults=True)
        arguments = rig.ros_arguments(space, values | {"vocabulary_file": f"{scratch}/ids.json"})
        with rig.client_node("soak") as client, rig.node_process(*arguments) as process:
            robot, start = _Robot(client, space, process), time.monotonic()
            for number in count():
                slowest = robot.upset(number, Path(scratch))
                rate, megabytes, resident = robot.measure(frames, seconds)
                report = robot.reports[-1]
                if int(report["failures"]) or int(report["keyframe_errors"]):
                    raise VfssError(f"the node reports failures: {report}")
                minutes = (time.monotonic() - start) / 60
                yield Round(minutes, megabytes, rate, int(report["names"]), slowest, resident)


class _Robot:
    """The cameras, the consumers and the operator around one node."""

    def __init__(self, client: Any, space: str, process: Any) -> None:
        self._client, self._space, self._process = client, space, process
        self._name = f"{space}/vfss"
        self._console = Console(client, self._name)
        self._await = partial(rig.await_node, client, process)
        self._rng = np.random.default_rng(0)
        self.reports = rig.collect_diagnostics(client, source=self._name)
        self._await(lambda: any("keyframes" in each for each in self.reports), "a first report")

    def upset(self, number: int, scratch: Path) -> float:
        """Cycle the node, and restart its camera in other ways. Return the slowest answer."""
        reload = ("cleanup", "configure") if number % RELOAD_EVERY == 1 else ()
        self._console.transit("deactivate", *reload, "activate")
        slowest = 0.0
        with closing(rig.Listener(self._client, rig.TOPICS, source=self._name)) as listener:
            for size_wh in _SIZES:
                frames = rig.camera_frames(self._new_scene(size_wh))
                with closing(self._depth_camera(frames, size_wh)) as camera:
                    for jump in (0.0, -1000.0, 1000.0):
                        camera.clock_offset = jump
                        self._hear(listener, masks=10)
                    if size_wh == _SIZES[-1]:
                        slowest = self._operate(number, frames[0], scratch)
        return slowest

    def measure(self, frames: list[Any], seconds: float) -> tuple[float, float, float]:
        """Return the masks a second of an undisturbed camera, and the megabytes of a `Round`."""
        with (
            closing(rig.Player(self._client, f"{self._space}/image", frames, rate=clock.RATE)),
            closing(rig.Listener(self._client, ["mask"], source=self._name)) as listener,
        ):
            self._hear(listener, masks=30)
            heard, start = len(listener.ages), time.monotonic()
            sizes = []
            while time.monotonic() < start + seconds:
                rig.spin_for(self._client, 0.2)
                memory = psutil.Process(self._process.pid).memory_info()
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

    def _depth_camera(self, frames: list[Any], size_wh: tuple[int, int]) -> rig.Player:
        width, height = size_wh
        slope = np.linspace(4000, 1000, height).astype(np.uint16)[:, None].repeat(width, 1)
        lens = Lens(size_wh, (width, width), (width / 2, height / 2))
        beside = {
            f"{self._space}/depth": rig.depth_frames([slope]),
            f"{self._space}/camera_info": rig.info_frames([lens]),
        }
        return rig.Player(self._client, f"{self._space}/image", frames, beside=beside, rate=15)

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
            self._console.ask(service, **fields)
            slowest = max(slowest, time.monotonic() - start)
            rig.spin_for(self._client, 0.5)
        return slowest

    def _hear(self, listener: rig.Listener, masks: int) -> None:
        wanted = len(listener.ages) + masks
        self._await(lambda: len(listener.ages) >= wanted, "masks")
