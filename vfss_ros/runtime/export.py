"""Convert a graph for OpenVINO once, in a child process, so that the node never holds torch."""

import functools
import hashlib
import logging
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from vfss_ros.errors import VfssError
from vfss_ros.runtime.engine import Graph
from vfss_ros.runtime.files import PACKAGE_DATA, atomic_path, cache_dir
from vfss_ros.runtime.quiet_openvino import openvino

_MODEL = "model.xml"
_SOURCES = (
    "data/*.safetensors",
    "networks/*.py",
    "runtime/export.py",
    "runtime/models.py",
    "runtime/profiles.py",
)


def exported(graph: Graph) -> Path:
    """Return the file of `graph`, converting it first if need be. It suits any processor."""
    words = [graph.factory, graph.profile, str(graph.batch)]
    folder = cache_dir() / "networks" / _fingerprint() / "-".join(filter(None, words))
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                logging.getLogger(__name__).warning("Preparing %s, once", folder.name)
                _export_in_child(folder, words)
    return folder / _MODEL


def _export_in_child(folder: Path, words: list[str]) -> None:
    with atomic_path(folder) as partial:
        command = [sys.executable, "-m", __name__, str(partial), *words]
        child = subprocess.run(
            command, cwd=PACKAGE_DATA.parents[1], capture_output=True, text=True, check=False
        )
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2] or f"exit code {child.returncode}"
            raise VfssError(f"cannot prepare {folder.name}: {cause}")


@functools.cache
def _fingerprint() -> str:
    """Digest all that a conversion depends on, so that an upgrade never runs a stale network."""
    digest = hashlib.sha256(openvino.get_version().encode())
    for path in sorted(path for glob in _SOURCES for path in PACKAGE_DATA.parent.glob(glob)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _export(folder: str, factory: str, profile: str, batch: str) -> None:
    network, examples = Graph(factory, profile, int(batch)).build()
    shapes = [example.shape for example in examples]
    model = openvino.convert_model(network, example_input=examples, input=shapes)
    openvino.save_model(model, Path(folder, _MODEL))


if __name__ == "__main__":
    _export(*sys.argv[1:])
