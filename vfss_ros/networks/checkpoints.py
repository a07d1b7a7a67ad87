"""Checkpoints as their authors published them, read without running their code."""

import re
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file

from vfss_ros.errors import VfssError


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    """Return the state dict in a safetensors or torch file. Pickled code is refused, never run."""
    # Before 2.6, `weights_only` could be made to run code: CVE-2025-32434.
    if path.suffix != ".safetensors" and torch.__version__ < "2.6":
        raise VfssError(
            f"torch {torch.__version__} could run code that is hidden in {path}: install torch 2.6 "
            "or later, or save the weights as .safetensors on another machine"
        )
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        stored = torch.load(path, map_location="cpu", weights_only=True)
        return dict(stored.get("model", stored))
    except Exception as error:
        raise VfssError(
            f"{path} is damaged, or holds code as well as weights ({type(error).__name__})"
        ) from error


def rename(key: str, replacements: Mapping[str, str]) -> str:
    """Turn the authors' name of a weight into ours, by each regular expression in turn."""
    for theirs, ours in replacements.items():
        key = re.sub(theirs, ours, key)
    return key
