"""The sizes of CAT-Seg on each backbone."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from vfss_ros.profiles import DIMENSIONS

BackboneName = Literal["base", "large", "default"]


class Stage(NamedTuple):
    """The channels of one doubling in the decoder.

    Attributes:
        enlarged: of the backbone's features, once they have the stage's size.
        guide: of what is made of those.
        out: of the result.
    """

    enlarged: int
    guide: int
    out: int


@dataclass(frozen=True)
class Architecture:
    """An aggregator. The defaults are the published ones.

    Attributes:
        dimensions: of the space that cells and names share.
        inner: of the features that guide the decoder.
        width: the channels of each name in each cell.
        heads: of every attention.
        layers: each is a spatial and a class aggregation.
        window: the side of the squares of cells that attend to one another.
        names: how many are aggregated. Fewer are padded, and of more the best are taken.
        pooling: the side of the squares of cells that share a class aggregation in training.
        stages: of the decoder.
    """

    dimensions: int
    inner: int
    width: int = 128
    heads: int = 4
    layers: int = 2
    window: int = 12
    names: int = 256
    pooling: int = 2
    stages: tuple[Stage, ...] = (Stage(256, 32, 64), Stage(128, 16, 32))


ARCHITECTURES: dict[BackboneName, Architecture] = {
    "base": Architecture(512, 768),
    "large": Architecture(768, 1024),
    # A window of 8 divides the cells of both profiles, and the painter finds the edges.
    "default": Architecture(
        DIMENSIONS,
        DIMENSIONS,
        width=32,
        heads=2,
        window=8,
        names=16,
        pooling=1,
        stages=(Stage(16, 8, 16),),
    ),
}
