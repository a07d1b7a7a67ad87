"""Which names are looked for: from what taggers see and operators ask for, to ids and a query."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vfss_ros.lexicon.wording import Wording
from vfss_ros.models import Models
from vfss_ros.profiles import TABLE_ROWS
from vfss_ros.segmentation.segmenter import Query, Request, Scores, Segmenter
from vfss_ros.settings import Settings
from vfss_ros.tagging.tagger import Tagger
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag
from vfss_ros.vocabulary.shared import SharedVocabulary


@dataclass(frozen=True)
class Sighting:
    """What the tagger and the describer said of the frame at `stamp`."""

    stamp: float
    tags: Sequence[Tag] = ()
    wording: Wording = field(default_factory=Wording)


class ActiveNames:
    """One vocabulary, for one still or for all the cameras of a stream. Any thread may call.

    Attributes:
        settings: those in force now. A stream's may be replaced while it runs.
        limit_reached: the last limit that cost a mask some names, and when, on the steady clock.
    """

    def __init__(
        self,
        models: Models,
        listed: Sequence[str],
        tagger: Tagger | None = None,
        file: Path | None = None,
    ) -> None:
        self.settings, self.vocabulary = models.settings, SharedVocabulary(file)
        self.limit_reached = "", -math.inf
        self._models, self._listed = models, listed
        self._segmenter: Segmenter = models.plugin("segmenter", self.settings.chosen_segmenter)
        self._tagger: Tagger | None = (
            None if listed else tagger or models.plugin("tagger", self.settings.chosen_tagger)
        )
        self._describer = None
        if self.settings.text != "plain":
            from vfss_ros.tagging.describer import Describer

            self._describer = models.shared(Describer)
        self._prepared: tuple[Request, Query] | None = None

    def fresh_copy(self) -> "ActiveNames":
        """Return names from the same sources, with an empty vocabulary of their own."""
        names = ActiveNames(self._models, self._listed, self._tagger)
        names.settings = self.settings
        return names

    @property
    def is_slow(self) -> bool:
        """Whether `tag` takes longer than a keyframe."""
        tagger = self._tagger if self.settings.discover else None
        return bool(self._describer or (tagger and tagger.slow))

    def tag(self, view: View, stamp: float) -> Sighting:
        """Ask the tagger and the describer about `view`."""
        tags = self._tagger.tag(view) if self._tagger and self.settings.discover else []
        if not self._describer:
            return Sighting(stamp, tags)
        names = [tag.name for tag in self._wanted(tags, self.settings)]
        return Sighting(stamp, tags, self._describer.describe(view.image, names))

    def observe(self, sighting: Sighting) -> Request:
        """Take `sighting` into the vocabulary, and return a request for all that is active."""
        wanted = self._wanted(sighting.tags, settings := self.settings)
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
            self._report_limit(f"only {TABLE_ROWS} names can be looked for at once")
        ids = {known.name: known.id for known in sorted(ranked[:TABLE_ROWS], key=lambda k: k.id)}
        return Request(ids, discovers, settings.pins, settings.blocks, sighting.wording)

    def prepare(self, request: Request) -> Query:
        """Return the segmenter's query for `request`. The last one is kept."""
        prepared, profile = self._prepared, self._models.profile
        if prepared is None or prepared[0] != request:
            prepared = self._prepared = request, self._segmenter.prepare(request)

        def query(view: View, earlier: Scores | None = None) -> Scores:
            if (scores := prepared[1](view, earlier)).overflow:
                self._report_limit(f"a mask of {profile.name} holds {profile.max_names}")
            return scores

        return query

    def _wanted(self, tags: Sequence[Tag], settings: Settings) -> list[Tag]:
        """Return the listed names, the pins and then `tags`, less what is blocked."""
        fixed = {name: Tag(name) for name in (*self._listed, *settings.pins)}
        found = {tag.name: tag for tag in tags if settings.discover}
        return [tag for name, tag in (fixed | found).items() if name not in settings.blocks]

    def _report_limit(self, limit: str) -> None:
        text = f"some names are left out, since {limit}"
        if text != self.limit_reached[0]:
            logging.getLogger(__name__).warning(text)
        self.limit_reached = text, time.monotonic()
