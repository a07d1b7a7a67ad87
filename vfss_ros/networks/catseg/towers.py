"""What CAT-Seg needs of a backbone that runs in torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

Features = Sequence[Tensor]
"""An image's cells, then what guides the decoder. Each is `(rows, columns, channels)`."""


class Towers(nn.Module, ABC):
    """A network for images and one for text, frozen until `tune`."""

    @abstractmethod
    def encode_images(self, images: Tensor) -> list[Features]:
        """Describe each of `(images, height, width, 3)`, in levels from 0 to 255."""

    @abstractmethod
    def encode_text(self, phrases: Sequence[str]) -> Tensor:
        """Return a unit vector for each phrase."""

    @abstractmethod
    def tune(self) -> None:
        """Let the weights of queries and values learn, in both towers."""
