"""Where the segmenter's names come from, and the errors that are made in them on purpose."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Mode:
    """The names of one run.

    Attributes:
        source: the pipeline's `own`, the dataset's `list`, or the `true` classes.
        dropped: the chance that a true class is left out.
        added: how many absent classes join the true ones, if the dataset has so many.
        seed: of those errors. Under one seed, a higher level makes every error of a lower one.
    """

    source: str
    dropped: float = 0.0
    added: int = 0
    seed: int = 0

    def __str__(self) -> str:
        dropped = f", {self.dropped:.0%} dropped" if self.dropped else ""
        return self.source + dropped + (f", {self.added} added" if self.added else "")

    def classes(
        self, names: Sequence[str], present: Collection[int], image: int = 0
    ) -> Sequence[str] | None:
        """Return those of `names` to look for in image number `image`, or None to discover."""
        if self.source != "true":
            return names if self.source == "list" else None
        draws = np.random.default_rng([self.seed % 2**64, image]).random(len(names))
        kept = [index for index in present if draws[index] >= self.dropped]
        absent = [index for index in draws.argsort().tolist() if index not in present]
        return [names[index] for index in sorted(kept + absent[: self.added])]
