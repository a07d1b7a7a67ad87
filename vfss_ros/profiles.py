"""The fixed shapes of each profile's networks. Sizes are (width, height)."""

import math
from dataclasses import dataclass

DIMENSIONS = 768
"""Of the space that text and image cells share."""
TABLE_ROWS = 1024
"""Names that the scorer compares at once. A fixed table means that no new name recompiles it."""
TEXT_TOKENS = 64
STRIDE = 8
"""Pixels along the side of a place, the unit that the tracker matches between frames."""
KEY_CHANNELS = 47
GROUND_SIZES = {"tall": (288, 384), "usual": (384, 288), "wide": (640, 192)}
"""The ground network takes an image at the size that distorts it least."""
ROTATION_SIZE = (168, 168)
PROMPT_POINTS = 3
"""Inside a region, which SAM gets beside its box."""


@dataclass(frozen=True)
class Profile:
    """How finely an image is looked at.

    Attributes:
        name: as in the `profile` setting.
        encoder_size: the image that the encoder takes.
        tilings: SigLIP sees the image cut into n x n tiles, for each n.
        cells: the grid of DINOv2 patches, and of scores.
        tracker_size: the image that the tracker takes.
        max_names: the names that a single mask can hold.
        outlined: how many of a mask's largest regions get their outlines from SAM.
        halved_from: the ratio of its sides from which an image is encoded in two halves.
    """

    name: str
    encoder_size: tuple[int, int]
    tilings: tuple[int, ...]
    cells: tuple[int, int]
    tracker_size: tuple[int, int]
    max_names: int
    outlined: int = 0
    halved_from: float = math.inf

    @property
    def slots(self) -> int:
        """The channels of scores: what is new to a keyframe, each name, and what is not listed."""
        return self.max_names + 2

    @property
    def places(self) -> tuple[int, int]:
        """The tracker's grid."""
        return self.tracker_size[0] // STRIDE, self.tracker_size[1] // STRIDE


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("realtime", (448, 336), (1,), (32, 24), (320, 240), max_names=46),
        Profile(
            "accurate",
            (672, 672),
            (1, 2, 3),
            (48, 48),
            (512, 512),
            max_names=126,
            outlined=24,
            halved_from=2,
        ),
    )
}
