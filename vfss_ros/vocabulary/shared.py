"""The one vocabulary that the threads of a stream change."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from vfss_ros.errors import VfssError
from vfss_ros.vocabulary.registry import Tag, Vocabulary
from vfss_ros.vocabulary.store import change_vocabulary, save_vocabulary

Change = Callable[[Vocabulary], Vocabulary]


class SharedVocabulary:
    """Makes one change at a time. With a `file`, an id is stored before it is used, or not used.

    Attributes:
        current: the latest revision.
        storage_error: why the last new names got no ids, or "".
    """

    def __init__(self, file: Path | None = None) -> None:
        self.current, self.storage_error = Vocabulary(), ""
        self._file, self._lock = file, threading.RLock()

    def observe(
        self, tags: Sequence[Tag], stamp: float, *, forget_after: float, dropped: Sequence[str]
    ) -> Vocabulary:
        """Stop looking for `dropped`, and note `tags`. Those that can get no id are passed over."""

        def change(known: Vocabulary) -> Vocabulary:
            return known.deactivate(dropped).observe(tags, stamp, forget_after=forget_after)

        with self._lock:
            try:
                self._apply(change)
            except VfssError as error:
                self.storage_error, changed = str(error), change(self.current)
                self.current = replace(
                    changed, classes=changed.classes[: len(self.current.classes)]
                )
            return self.current

    def register(self, names: Sequence[str], stamp: float) -> Vocabulary:
        """Give ids to `names` without looking for them."""

        def change(known: Vocabulary) -> Vocabulary:
            taken = {each.name for each in known.classes}
            new = [name for name in names if name not in taken]
            grown = known.observe(map(Tag, new), stamp, forget_after=math.inf)
            return grown.deactivate(new) if new else known

        return self._apply(change)

    def reset(self) -> None:
        """Stop looking for every name. Ids keep their meanings."""
        self._apply(lambda known: known.observe([], math.inf, forget_after=0))

    def adopt(self, other: Vocabulary) -> None:
        """Take over the ids of `other`, unless that would change what one of ours means."""
        self._apply(lambda known: known.merge(other))

    def save(self, path: Path) -> Vocabulary:
        """Write the latest revision to `path`, and return it."""
        with self._lock:
            save_vocabulary(self.current, path)
            return self.current

    def _apply(self, change: Change) -> Vocabulary:
        def change_with(stored: Vocabulary) -> Vocabulary:
            self.current = self.current.merge(stored)  # From an earlier run, or another node.
            return change(self.current)

        with self._lock:
            changed = change(self.current)
            if self._file and len(changed.classes) > len(self.current.classes):
                changed, self.storage_error = change_vocabulary(self._file, change_with), ""
            self.current = changed
            return changed
