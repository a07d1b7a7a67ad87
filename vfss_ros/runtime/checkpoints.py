"""Checkpoints as their authors published them: found, and read without running their code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file

from vfss_ros.errors import VfssError
from vfss_ros.runtime.files import cache_dir
from vfss_ros.runtime.models import from_hub
from vfss_ros.runtime.store import find

_HUB_NAME = re.compile(r"(?P<space>spaces/)?(?P<repository>\w[\w.-]*/[\w.-]+)(/(?P<file>.+))?")


@dataclass(frozen=True)
class Checkpoint:
    """A file on the Hugging Face Hub.

    Attributes:
        published: `OWNER/REPOSITORY/FILE`, behind `spaces/` if it lies in a Space.
        setting: the one that names another file, if any does.
    """

    published: str
    setting: str = ""

    def path(self, given: str = "") -> Path:
        """Find `given`, a path or a name like `published`, or else the published file."""
        if given and (local := Path(given).expanduser()).is_file():
            return local
        if not (name := _HUB_NAME.fullmatch(given or self.published)):
            raise VfssError(f"{self.setting}: {given} is neither a file nor OWNER/REPOSITORY/FILE")
        file = name["file"] or Path(self.published).name
        repository, kind = name["repository"], "space" if name["space"] else "model"
        kept = f"checkpoints/{repository}"
        cure = (
            f"get {file} from https://huggingface.co/{name['space'] or ''}{repository} "
            f"and save it as {cache_dir() / kept / file}"
        ) + (self.setting and f", or set {self.setting} to its path")
        fetch = partial(from_hub, repository, (file,), cure=cure, repo_type=kind)
        return find(kept, (file,), fetch) / file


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
