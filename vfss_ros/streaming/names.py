"""From what taggers see and operators ask for, to ids and a query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vfss_ros.parts import Parts
from vfss_ros.runtime.profiles import TABLE_ROWS
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query, Request
from vfss_ros.settings import Settings
from vfss_ros.tagging.tagger import Tagger
from vfss_ros.vocabulary.registry import Tag
from vfss_ros.vocabulary.shared import SharedVocabulary
from vfss_ros.vocabulary.wording import Wording


@dataclass(frozen=True)
class Sighting:
    """What the tagger and the describer said of the frame at `stamp`."""

    stamp: float
    tags: Sequence[Tag] = ()
    wording: Wording = field(default_factory=Wording)

    @property
    def names(self) -> set[str]:
        """The tags' names."""
        return {tag.name for tag in self.tags}


class Names:
    """One vocabulary, for one still or for all the cameras of a stream. Any thread may call."""

    def __init__(
        self,
        parts: Parts,
        listed: Sequence[str],
        tagger: Tagger | None = None,
        file: Path | None = None,
    ) -> None:
        self.vocabulary = SharedVocabulary(file)
        self._parts, self._listed, self._segmenter = parts, listed, parts.segmenter
        self._tagger = None if listed else tagger or parts.tagger
        self._describer = parts.describer
        self._prepared: tuple[Request, Query] | None = None

    def apart(self) -> "Names":
        """Return names from the same sources, with an empty vocabulary of their own."""
        return Names(self._parts, self._listed, self._tagger)

    def is_slow(self, settings: Settings) -> bool:
        """Tell whether `sight` takes longer than a keyframe."""
        return bool(self._describer or (self._tagger and self._tagger.slow and settings.discover))

    def sight(self, view: View, stamp: float, settings: Settings) -> Sighting:
        """Ask the tagger and the describer about `view`."""
        tags = self._tagger.tag(view) if self._tagger and settings.discover else []
        if not self._describer:
            return Sighting(stamp, tags)
        names = [tag.name for tag in self._wanted(tags, settings)]
        return Sighting(stamp, tags, self._describer.describe(view.image, names))

    def observe(self, sighting: Sighting, settings: Settings) -> Request:
        """Take `sighting` into the vocabulary, and return a request for all that is active."""
        wanted = self._wanted(sighting.tags, settings)
        discovers = self._tagger is not None and settings.discover
        dropped = settings.blocks if discovers else [k.name for k in self.vocabulary.current.active]
        vocabulary = self.vocabulary.observe(
            wanted, sighting.stamp, forget_after=settings.forget_after, dropped=dropped
        )
        place = {tag.name: index for index, tag in enumerate(wanted)}
        ranked = sorted(
            vocabulary.active, key=lambda k: (place.get(k.name, math.inf), -k.last_seen)
        )
        if len(ranked) > TABLE_ROWS:
            self._parts.report_limit(f"only {TABLE_ROWS} names can be looked for at once")
        return Request(
            ids={known.name: known.id for known in sorted(ranked[:TABLE_ROWS], key=lambda k: k.id)},
            discovered=discovers,
            pins=settings.pins,
            blocks=settings.blocks,
            wording=sighting.wording,
        )

    def prepare(self, request: Request) -> Query:
        """Return the segmenter's query for `request`. The last one is kept."""
        prepared = self._prepared
        if prepared is None or prepared[0] != request:
            prepared = self._prepared = request, self._segmenter.prepare(request)
        return prepared[1]

    def _wanted(self, tags: Sequence[Tag], settings: Settings) -> list[Tag]:
        """Return the listed names, the pins and then `tags`, less what is blocked."""
        fixed = {name: Tag(name) for name in (*self._listed, *settings.pins)}
        found = {tag.name: tag for tag in tags if settings.discover}
        return [tag for name, tag in (fixed | found).items() if name not in settings.blocks]
