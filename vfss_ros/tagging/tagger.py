"""What a tagger is."""

from typing import Protocol

from vfss_ros.runtime.view import View
from vfss_ros.vocabulary.registry import Tag


class Tagger(Protocol):
    """Finds names. It may be slow: a live stream runs it on a thread of its own."""

    def tag(self, view: View) -> list[Tag]:
        """Return the names of the things and surfaces in `view`, each once."""
