"""A bounded cache for what is computed from texts, in batches."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from cachetools import LRUCache

Answer = TypeVar("Answer")


class TextCache(Generic[Answer]):
    """Keeps the answers to the `size` texts that were asked last. Threads take turns."""

    def __init__(self, size: int) -> None:
        self._kept: LRUCache[str, Answer] = LRUCache(size)
        self._lock = threading.Lock()

    def get(
        self, texts: Sequence[str], compute: Callable[[list[str]], Mapping[str, Answer]]
    ) -> dict[str, Answer]:
        """Return the answers to `texts`. `compute` gets the new ones, and may leave some open."""
        with self._lock:
            known = {text: self._kept[text] for text in texts if text in self._kept}
            fresh = compute([text for text in dict.fromkeys(texts) if text not in known])
            self._kept.update(fresh)
            return {**known, **fresh}
