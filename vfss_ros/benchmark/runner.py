"""Run each case in a fresh process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from vfss_ros.benchmark.cases import PEERS, Case, Job
from vfss_ros.benchmark.footage import resized
from vfss_ros.benchmark.timing import Figures
from vfss_ros.files import PACKAGE_DATA
from vfss_ros.images.arrays import Image
from vfss_ros.model_store.cache import cache_dir
from vfss_ros.settings import Settings

CHECKOUT = PACKAGE_DATA.parents[1]
PEER_SCRIPTS = CHECKOUT / "scripts" / "peers"


@dataclass(frozen=True)
class Runner:
    """What the cases of one run share. `peers` is the Python of their environment."""

    settings: Settings
    frames: Sequence[Image]
    seconds: float
    scratch: Path
    environment: Mapping[str, str]
    peers: str | None = None

    def run(self, case: Case) -> Figures:
        """Return the figures, or an `error`. A case that had to convert a model runs again."""
        converted = _converted_models()
        figures = self._run_once(case)
        return figures if _converted_models() == converted else self._run_once(case)

    def _run_once(self, case: Case) -> Figures:
        footage, variables = self._footage(case.size_wh), {**os.environ, **self.environment}
        if case.kind in PEERS:
            script, exports = PEER_SCRIPTS / f"{case.kind}.py", cache_dir() / "peers"
            command = [self.peers, script, footage, self.seconds, exports]
            variables["PYTHONPATH"] = str(CHECKOUT)
        else:
            settings = case.settings(self.settings)
            job = Job(case.kind, settings, footage, self.seconds, time.monotonic())
            command = [sys.executable, "-m", __package__, TypeAdapter(Job).dump_json(job).decode()]
        child = subprocess.run(
            list(map(str, command)), env=variables, capture_output=True, text=True, check=False
        )
        if child.returncode:
            return {"error": child.stderr.strip()[-2000:] or f"exit code {child.returncode}"}
        return dict(json.loads(child.stdout.splitlines()[-1]))

    def _footage(self, size_wh: tuple[int, int]) -> Path:
        path = self.scratch / "{}x{}.npy".format(*size_wh)
        if not path.exists():
            np.save(path, resized(self.frames, size_wh))
        return path


def _converted_models() -> set[Path]:
    return set(cache_dir().rglob("*.xml"))
