"""Where each model is published, and the one way to its files on disk."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from vfss_ros.errors import VfssError
from vfss_ros.model_store.cache import cache_dir, find
from vfss_ros.model_store.checksums import HOW_TO_PREPARE

_HUB_NAME = re.compile(r"(?P<repository>(spaces/)?\w[\w.-]*/[\w.-]+)(/(?P<file>.+))?")
_PLAIN_FILES = ("*.json", "*.jinja", "*.model", "*.safetensors", "*.txt")  # No code or pickles.


@dataclass(frozen=True)
class ModelSource:
    """A model on the Hugging Face Hub.

    Attributes:
        repository: `OWNER/NAME`, behind `spaces/` if it is a Space.
        commit: the one that the shipped weights were fitted to, or "" for any.
        extras: patterns of files that belong to it too, where it has them.
        fix: what a user can do if it is not to be had.
    """

    repository: str
    commit: str = ""
    files: tuple[str, ...] = ("config.json", "model.safetensors")
    extras: tuple[str, ...] = ()
    fix: str = HOW_TO_PREPARE

    @property
    def cache_name(self) -> str:
        """Its folder within the cache."""
        name = self.repository.removeprefix("spaces/")
        return f"models/{name}/{self.commit}" if self.commit else f"checkpoints/{name}"

    def folder(self, *, download: bool = True) -> Path:
        """Return the checked files' folder. Only one that is not on disk opens a connection."""
        fetch = partial(self._fetch, download=download)
        return find(self.cache_name, self.files, fetch, extras=self.extras)

    def _fetch(self, *, download: bool) -> Path:
        name, files, extras = self.repository.removeprefix("spaces/"), self.files, self.extras
        kind = "model" if name == self.repository else "space"
        version: dict[str, Any] = {"revision": self.commit or None, "repo_type": kind}
        import huggingface_hub as hub
        from huggingface_hub import constants

        # Its usage reports call the Hub even for a file on disk. This holds for our process alone.
        constants.HF_HUB_DISABLE_TELEMETRY = True

        def fetch(**options: Any) -> Path:
            paths = [Path(hub.hf_hub_download(name, file, **options)) for file in files]
            return paths[0].parents[files[0].count("/")]

        try:
            return fetch(local_files_only=True, **version)
        except (OSError, ValueError):
            if not download:
                raise VfssError(f"{name} is not on disk: {self.fix}") from None
        try:
            # With no connection this fails at once, where a download would retry for half a minute.
            timeout = constants.HF_HUB_ETAG_TIMEOUT
            hub.get_hf_file_metadata(hub.hf_hub_url(name, files[0], **version), timeout=timeout)
            if extras:  # `snapshot_download` would wait for ever for the list of files.
                for sibling in hub.model_info(name, timeout=timeout).siblings or ():
                    file = sibling.rfilename
                    if file not in files and any(fnmatch(file, pattern) for pattern in extras):
                        hub.hf_hub_download(name, file, **version)
            return fetch(**version)  # Last, so that an interrupted download is not taken for whole.
        except Exception as error:  # The errors of its HTTP client have no other base.
            cause = error.strerror if isinstance(error, OSError) else None
            raise VfssError(
                f"{name} is not on disk and could not be downloaded from huggingface.co "
                f"({cause or type(error).__name__}): {self.fix}"
            ) from error


def find_model(name: str, setting: str = "", usual_file: str = "") -> Path:
    """Find what `setting` names by path or hub name: a checkpoint, or a folder for transformers.

    It is a checkpoint if there is a `usual_file`, which stands in where `name` gives only the
    repository.
    """
    local = Path(name).expanduser()
    if name and (local.is_file() if usual_file else local.is_dir()):
        return local
    if not (match := _HUB_NAME.fullmatch(name)) or (match["file"] and not usual_file):
        kinds = (
            "a file nor OWNER/REPOSITORY/FILE" if usual_file else "a folder nor OWNER/REPOSITORY"
        )
        raise VfssError(f"{setting}: {name!r} is neither {kinds}")
    source, url = ModelSource(match["repository"]), f"https://huggingface.co/{match['repository']}"
    if not usual_file:
        fix = f"{HOW_TO_PREPARE}, or name a folder with the files of {url}"
        return replace(source, files=("config.json",), extras=_PLAIN_FILES, fix=fix).folder()
    file = match["file"] or usual_file
    fix = f"get {file} from {url} and save it as {cache_dir() / source.cache_name / file}"
    fix += setting and f", or set {setting} to its path"
    return replace(source, files=(file,), fix=fix).folder() / file


SIGLIP = ModelSource(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    ("config.json", "model.safetensors", "tokenizer.model"),
)
DINO = ModelSource("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
SAM = ModelSource("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
