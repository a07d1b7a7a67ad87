"""Convert a graph for OpenVINO once. A child process does it, so that a node holds no torch."""

import gc
import logging
import os
import platform
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, cast

from filelock import FileLock

from vfss_ros.engines.engine import Graph
from vfss_ros.engines.int8 import quantise
from vfss_ros.engines.quiet_openvino import openvino
from vfss_ros.errors import VfssError
from vfss_ros.files import PACKAGE_DATA, atomic_path
from vfss_ros.model_store.cache import cache_dir, find, gathering, has_files
from vfss_ros.model_store.checksums import write_checksum
from vfss_ros.model_store.versions import hold, prune, version_folder

_FILES = ("model.xml", "model.bin")
_SPARE_VERSIONS = 2  # Other installations may share the cache.
KEYFRAME_ENCODER = Graph("encoder.Encoder", "realtime")
"""The one graph that has an int8 form: a keyframe gains more by being early than exact."""
_in_child = ContextVar("in_child", default=True)


@contextmanager
def converting_in_this_process() -> Iterator[None]:
    """Import torch once for many graphs, in a process that will end soon."""
    token = _in_child.set(False)
    try:
        yield
    finally:
        _in_child.reset(token)


def in_int8(graph: Graph) -> bool:
    """Return whether this processor runs `graph` in int8, which is made for x86's instructions."""
    return graph == KEYFRAME_ENCODER and platform.machine() == "x86_64"


def exported(graph: Graph, *, int8: bool = False) -> Path:
    """Return the file of `graph`, converting it first if need be. Any machine makes either form."""
    words = [graph.factory, graph.profile, str(graph.batch)]
    suffix = "-float" if graph == KEYFRAME_ENCODER and not int8 else ""
    folder = version_folder() / ("-".join(filter(None, words)) + suffix)
    words.append("int8" if int8 else "float")
    find(str(folder.relative_to(cache_dir())), _FILES, lambda: _convert(folder, words))
    hold(folder.parent)
    return folder / _FILES[0]


def _convert(folder: Path, words: list[str]) -> Path:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not has_files(folder, _FILES):
                prune(spare=_SPARE_VERSIONS)
                logging.getLogger(__name__).warning("Preparing %s, once", folder.name)
                with atomic_path(folder) as partial:
                    (_export_in_child if _in_child.get() else _export)(str(partial), *words)
    except OSError as error:
        raise VfssError(
            f"{folder} is missing and cannot be written ({error.strerror}): set VFSS_CACHE to a "
            "folder that can, or to one from `vfss prepare --to` with these settings and this "
            "version of vfss_ros"
        ) from error
    return folder


def _export_in_child(folder: str, *words: str) -> None:
    child = subprocess.run(
        [sys.executable, "-m", __name__, folder, *words],
        cwd=PACKAGE_DATA.parents[1],
        env=os.environ | {"VFSS_CACHE": str(cache_dir())},
        capture_output=True,
        text=True,
        check=False,
    )
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2] or f"exit code {child.returncode}"
        raise VfssError(f"cannot prepare {Path(folder).name}: {cause}")


def _export(folder: str, factory: str, profile: str, batch: str, precision: str) -> None:
    import torch

    gc.collect()  # The trace of an earlier graph holds gigabytes.
    graph = Graph(factory, profile, int(batch))
    with gathering():  # Or a damaged weight would live on, under a checksum that is right.
        network, examples = graph.build()
    shapes = [example.shape for example in examples]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Tracing warns that shapes are fixed, as they are.
        # OpenVINO's own trace would be checked by two more, which takes four times as long.
        traced = cast(Any, torch.jit).trace(network, examples, check_trace=False, strict=False)
        model = openvino.convert_model(traced, example_input=examples, input=shapes)
    if precision == "int8":
        quantise(model)
    openvino.save_model(model, Path(folder, _FILES[0]))
    for file in _FILES:
        write_checksum(Path(folder, file))


if __name__ == "__main__":
    try:
        _export(*sys.argv[1:])
    except VfssError as refusal:
        sys.exit(str(refusal))
