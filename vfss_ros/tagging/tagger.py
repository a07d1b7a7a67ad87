"""What a tagger is."""

from typing import Protocol

from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag


class Tagger(Protocol):
    """Finds names.

    Attributes:
        slow: it takes longer than a keyframe, so a live stream's keyframes do not wait for it.
    """

    slow: bool

    def tag(self, view: View) -> list[Tag]:
        """Return the names in `view`, each once, spelt as by `clean_name`."""
