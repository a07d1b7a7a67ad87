"""Checkpoints as their authors published them: found, and read without running their code."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file

from vfss_ros.errors import VfssError
from vfss_ros.runtime.files import cache_dir

_HUB_NAME = re.compile(r"(?P<space>spaces/)?(?P<repository>\w[\w.-]*/[\w.-]+)(/(?P<file>.+))?")


@dataclass(frozen=True)
class Checkpoint:
    """A file on the Hugging Face Hub.

    Attributes:
        published: `OWNER/REPOSITORY/FILE`, behind `spaces/` if it lies in a Space.
        setting: the one that names another file.
    """

    published: str
    setting: str

    def path(self, given: str = "") -> Path:
        """Find `given`, a path or a name like `published`, or else the published file."""
        from huggingface_hub import constants, hf_hub_download

        if given and (local := Path(given).expanduser()).is_file():
            return local
        if not (name := _HUB_NAME.fullmatch(given or self.published)):
            raise VfssError(f"{self.setting}: {given} is neither a file nor OWNER/REPOSITORY/FILE")
        file = name["file"] or Path(self.published).name
        if (kept := cache_dir() / "checkpoints" / name["repository"] / file).is_file():
            return kept
        constants.HF_HUB_DISABLE_TELEMETRY = True
        for on_disk in (True, False):  # The Hub is not even asked about a file that we have.
            with suppress(OSError, ValueError):
                kind = "space" if name["space"] else "model"
                repository = name["repository"]
                return Path(
                    hf_hub_download(repository, file, repo_type=kind, local_files_only=on_disk)
                )
        raise VfssError(
            f"{file} is not on disk and could not be downloaded from https://huggingface.co/"
            f"{name['space'] or ''}{name['repository']}: save it as {kept}, "
            f"or set {self.setting} to its path"
        )


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    """Return the state dict in a safetensors or torch file. Pickled code is refused, never run."""
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        stored = torch.load(path, map_location="cpu", weights_only=True)
        return dict(stored.get("model", stored))
    except Exception as error:
        raise VfssError(
            f"{path} is damaged, or holds code as well as weights ({type(error).__name__})"
        ) from error
