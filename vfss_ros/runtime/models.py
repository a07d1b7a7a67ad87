"""The pretrained models, and their files on disk."""

from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from vfss_ros.errors import VfssError
from vfss_ros.runtime.checksums import CURE
from vfss_ros.runtime.store import find

_PLAIN_FILES = ("*.json", "*.jinja", "*.model", "*.safetensors", "*.txt")  # No code or pickles.


@dataclass(frozen=True)
class Model:
    """A model on the Hugging Face Hub, at the commit that the shipped weights were fitted to."""

    repository: str
    commit: str
    files: tuple[str, ...] = ("config.json", "model.safetensors")

    def folder(self, *, download: bool = True) -> Path:
        """Return the model's folder. Only a file that is not on disk opens a connection."""
        return find(
            f"models/{self.repository}/{self.commit}",
            self.files,
            lambda: from_hub(self.repository, self.files, download=download, revision=self.commit),
        )


def from_hub(
    repository: str,
    files: tuple[str, ...],
    *,
    extras: tuple[str, ...] = (),
    download: bool = True,
    cure: str = CURE,
    **version: Any,
) -> Path:
    """Return the folder of Hugging Face's cache that has `files`, and what matches `extras`."""
    import huggingface_hub as hub
    from huggingface_hub import constants

    # Its usage reports call the Hub even for a file on disk. This holds for our process alone.
    constants.HF_HUB_DISABLE_TELEMETRY = True

    def fetch(**options: Any) -> Path:
        paths = [Path(hub.hf_hub_download(repository, file, **options)) for file in files]
        return paths[0].parents[files[0].count("/")]

    try:
        return fetch(local_files_only=True, **version)
    except (OSError, ValueError):
        if not download:
            raise VfssError(f"{repository} is not on disk: {cure}") from None
    try:
        # With no connection this fails at once, where a download would retry for half a minute.
        patience = constants.HF_HUB_ETAG_TIMEOUT
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, files[0], **version), timeout=patience)
        if extras:  # `snapshot_download` would wait for ever for the list of files.
            for sibling in hub.model_info(repository, timeout=patience).siblings or ():
                name = sibling.rfilename
                if name not in files and any(fnmatch(name, pattern) for pattern in extras):
                    hub.hf_hub_download(repository, name, **version)
        return fetch(**version)  # Last, so that an interrupted download is not taken for whole.
    except Exception as error:  # The errors of its HTTP client have no other base.
        cause = error.strerror if isinstance(error, OSError) else None
        raise VfssError(
            f"{repository} is not on disk and could not be downloaded from huggingface.co "
            f"({cause or type(error).__name__}): {cure}"
        ) from error


def published_folder(repository: str) -> Path:
    """Return the folder of any model for transformers, in the version that is on disk, if any."""
    files = ("config.json",)
    cure = f"{CURE}, or name a folder with the files of https://huggingface.co/{repository}"
    return find(
        f"checkpoints/{repository}",
        files,
        lambda: from_hub(repository, files, extras=_PLAIN_FILES, cure=cure),
        extras=_PLAIN_FILES,
    )


SIGLIP = Model(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    ("config.json", "model.safetensors", "tokenizer.model"),
)
DINO = Model("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
