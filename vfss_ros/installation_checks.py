"""What `vfss doctor` finds out about Python, torch, the device and the models.

Any library may be missing or broken, so each is imported by the check that needs it.
"""

import importlib
import importlib.util
import platform
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from vfss_ros.errors import VfssError

REINSTALL = "run `scripts/install .` in the source of vfss_ros, with this Python first on PATH"
_LIBRARIES = (
    *("PIL", "av", "cachetools", "cv2", "filelock", "huggingface_hub", "jinja2", "matplotlib"),
    *("mcap", "numpy", "pi_heif", "platformdirs", "pydantic", "rosbags", "safetensors", "scipy"),
    *("sentencepiece", "threadpoolctl", "tqdm", "yaml"),
)


class Finding(NamedTuple):
    """A `fault` stops the package from working. With `advice` it works, but could do more."""

    level: Literal["ok", "advice", "fault"]
    text: str
    fix: str = ""


def check_python() -> Iterator[Finding]:
    """Import the libraries that every run needs."""
    yield Finding("ok", f"Python {platform.python_version()} at {sys.executable}")
    missing = [name for name in _LIBRARIES if not importlib.util.find_spec(name)]
    if missing:
        fix = f"activate the environment that vfss_ros is installed in, or {REINSTALL}"
        yield Finding("fault", f"there is no {', '.join(missing)}", fix)
    for name in _LIBRARIES:
        if name not in missing:
            yield from _import(name, "reinstall it in a virtual environment, apart from apt's")
    version = getattr(sys.modules.get("jinja2"), "__version__", "")
    if version.startswith(("2.", "3.0.")):
        yield Finding("fault", f"jinja2 is {version}, but transformers needs 3.1", REINSTALL)


def check_torch() -> Iterator[Finding]:
    """Import what converts the networks, and runs them on a GPU."""
    for name, fix in (
        ("torch", "install a torch that suits this machine"),
        ("torchvision", "install the torchvision that was released with this torch, in its build"),
        ("timm", REINSTALL),
        ("transformers", REINSTALL),
    ):
        if faults := list(_import(name, fix)):
            yield from faults
            return
    import numpy as np
    import torch
    import torchvision
    import transformers

    pair = f"torch {torch.__version__} with torchvision {torchvision.__version__}"
    if not hasattr(torch.nn, "Buffer"):
        yield Finding("fault", f"{pair} is too old", "install torch 2.5 or later")
    elif not transformers.is_torch_available():
        text = f"transformers {transformers.__version__} needs a later torch than {pair}"
        yield Finding("fault", text, f"for a transformers that fits, {REINSTALL}")
    else:
        faults = list(_import("transformers.modeling_utils", REINSTALL))
        yield from faults or [Finding("ok", f"{pair} and transformers {transformers.__version__}")]
    try:
        torch.zeros(1).numpy()
    except RuntimeError:
        text = f"torch {torch.__version__} was not built for NumPy {np.__version__}"
        yield Finding("fault", text, f"run `pip install 'numpy<2'`, and then {REINSTALL}")


def check_device() -> Iterator[Finding]:
    """Open the engine that `auto` chooses, and look for a GPU that goes unused."""
    import ctypes.util

    from vfss_ros.engines.devices import available_cores, open_engine, resolve_device

    yield Finding("ok", f"{open_engine('auto').device}, {available_cores()} cores")
    if ctypes.util.find_library("cuda") and resolve_device("auto") == "cpu":
        fix = f"uninstall torch and torchvision, and {REINSTALL}; on a Jetson, install NVIDIA's"
        yield Finding("advice", "there is an NVIDIA driver, but torch finds no usable GPU", fix)


def check_models() -> Iterator[Finding]:
    """Hash the pretrained models, the converted networks and all else that was prepared."""
    from vfss_ros.model_store.cache import cache_dir
    from vfss_ros.model_store.checksums import HOW_TO_PREPARE, verify
    from vfss_ros.model_store.receipts import read_receipts
    from vfss_ros.model_store.sources import DINO, SIGLIP
    from vfss_ros.model_store.versions import version_folder

    receipts, faults = read_receipts(), []
    paths: set[Path] = {path for receipt in receipts for path in receipt.paths}
    paths.update(version_folder().glob("[!.]*/model.???"))
    for model in (SIGLIP, DINO):
        try:
            folder = model.folder(download=False)
            paths.update(folder / file for file in model.files)
        except VfssError as error:
            faults.append(str(error))
    for path in sorted(paths):
        try:
            verify(path, thorough=True)
        except OSError as error:
            faults.append(f"{path} cannot be read ({error.strerror}): {HOW_TO_PREPARE}")
        except VfssError as error:
            faults.append(str(error))
    yield from (Finding("fault", *fault.rsplit(": ", 1)) for fault in dict.fromkeys(faults))
    if faults:
        return
    yield Finding("ok", f"{len(paths)} files are whole; the cache is {cache_dir()}")
    yield from (Finding("ok", f"prepared: {receipt.title}") for receipt in receipts)
    if not receipts:
        text = "nothing is prepared for this version, so a first start may take minutes"
        yield Finding("advice", text, "run `vfss prepare`")


def _import(name: str, fix: str) -> Iterator[Finding]:
    try:
        importlib.import_module(name)
    except Exception as error:  # noqa: BLE001
        yield Finding("fault", f"{name} does not load: {type(error).__name__}: {error}", fix)
