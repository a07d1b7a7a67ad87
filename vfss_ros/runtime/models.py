"""The pretrained models, and their files on disk."""

from dataclasses import dataclass
from pathlib import Path

from vfss_ros.errors import VfssError


@dataclass(frozen=True)
class Model:
    """A model on the Hugging Face Hub, at the commit that the shipped weights were fitted to."""

    repository: str
    commit: str
    files: tuple[str, ...] = ("config.json", "model.safetensors")

    def folder(self) -> Path:
        """Return the model's folder. Only a file that is not on disk opens a connection."""
        from huggingface_hub import constants, hf_hub_download

        # Its usage reports call the Hub even for a file on disk. This holds for our process alone.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        try:
            paths = [
                hf_hub_download(self.repository, name, revision=self.commit) for name in self.files
            ]
        except OSError as error:
            raise VfssError(
                f"{self.repository} is not on disk and could not be downloaded from huggingface.co:"
                " run `vfss prepare` once with a connection"
            ) from error
        return Path(paths[0]).parent


SIGLIP = Model(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    ("config.json", "model.safetensors", "tokenizer.model"),
)
DINO = Model("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
