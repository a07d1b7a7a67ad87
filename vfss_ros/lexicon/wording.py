"""Words that go with an image's names to the segmenter."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Wording:
    """A caption of the image, and adjectives for some names, best first. Plain text has neither."""

    caption: str = ""
    adjectives: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def phrase(self, name: str, rng: np.random.Generator | None = None) -> str:
        """Return `name` behind its first adjective, or in training behind one that `rng` draws."""
        if not (choices := self.adjectives.get(name)):
            return name
        return f"{choices[rng.integers(len(choices)) if rng else 0]} {name}"
