"""An image, or a stream of them, in; named masks out."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vfss_ros.engines.devices import open_engine
from vfss_ros.engines.engine import Engine
from vfss_ros.images.arrays import Image
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, built_in_entries, read_lexicon
from vfss_ros.lexicon.space import EmbeddingSpace
from vfss_ros.models import Models
from vfss_ros.profiles import PROFILES
from vfss_ros.result import Location, Segmentation
from vfss_ros.segmentation.masks import CoarseMask, refine
from vfss_ros.segmentation.segmenter import Query
from vfss_ros.settings import Settings
from vfss_ros.streaming.active_names import ActiveNames
from vfss_ros.streaming.locating import locate
from vfss_ros.streaming.stills import segment_still, upright_view
from vfss_ros.streaming.stream import Stream
from vfss_ros.tagging.tagger import Tagger
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag

__all__ = ["Pipeline", "Segmentation", "Settings", "Stream", "segment"]


class Pipeline:
    """Holds the models, which load when first needed. `engine` overrides the `device` setting."""

    def __init__(
        self, settings: Settings | None = None, *, engine: Engine[Any] | None = None
    ) -> None:
        self.settings = settings = settings or Settings()
        files = filter(None, (settings.lexicon or DEFAULT_LEXICON, settings.extra_names))
        paths = [Path(file).expanduser() for file in files]
        self._own_entries = read_lexicon(*paths) if paths != [DEFAULT_LEXICON] else ()
        self._engine = engine or open_engine(settings.device)
        self._loaded: dict[tuple[str, bool], Models] = {}
        self._last_still: tuple[Image, View] | None = None

    def segment(self, image: Image, classes: Sequence[str] | None = None) -> Segmentation:
        """Label an RGB image on its own. `classes` overrides the setting, and `()` discovers."""
        listed, models = self._listed(classes), self._models("accurate")
        return segment_still(models, ActiveNames(models, listed), self._still_view(models, image))

    def tag(self, image: Image) -> list[Tag]:
        """Return the names of what an RGB image shows, without placing them."""
        models = self._models("accurate")
        tagger: Tagger = models.plugin("tagger", self.settings.chosen_tagger)
        view = self._still_view(models, image)
        return [] if view.thumbnail.blankness else tagger.tag(view)

    def locate(self, image: Image, phrase: str) -> Location:
        """Mark what `phrase` describes with id 1. If it is not in view, `classes` is empty."""
        models = self._models("accurate")

        def search(view: View, query: Query, least: float) -> CoarseMask:
            return refine(models, view, query(view), least)

        view = self._still_view(models, image)
        return locate(models, phrase, view, self.segment(image), self.settings, search)

    def stream(
        self,
        *,
        live: bool = False,
        classes: Sequence[str] | None = None,
        cameras: Sequence[str] = ("",),
        tagger: Tagger | None = None,
        vocabulary_file: Path | None = None,
    ) -> Stream:
        """Open a stream, whose `cameras` share one vocabulary. `tagger` overrides the setting.

        A `live` one tags on a thread of its own, as the node does. Otherwise keyframes run in
        line, chosen by their stamps, and the same frames always give the same masks.
        With a `vocabulary_file`, names get the ids stored there, and new ids are stored before use.
        """
        listed = self._listed(classes)
        usual = "realtime" if self._engine.device.kind == "cpu" else "accurate"
        models = self._models(usual, live=live)
        names = ActiveNames(models, listed, tagger, vocabulary_file)
        return Stream(models, names, cameras, live=live)

    def _listed(self, classes: Sequence[str] | None) -> tuple[str, ...]:
        return (self.settings if classes is None else Settings(classes=classes)).classes

    @functools.cached_property
    def space(self) -> EmbeddingSpace:
        """The lexicon as vectors."""
        built_in, own = EmbeddingSpace(built_in_entries(), self._engine), self._own_entries
        return EmbeddingSpace(own, self._engine, built_in) if own else built_in

    def _models(self, usual_profile: str, *, live: bool = False) -> Models:
        chosen = self.settings.profile
        name = {"auto": usual_profile, "paper": "accurate"}.get(chosen, chosen)
        key = name, (overlapping := live and name == "realtime")
        if key not in self._loaded:
            self._loaded[key] = Models(
                self.settings, PROFILES[name], self._engine, self.space, overlapping=overlapping
            )
        return self._loaded[key]

    def _still_view(self, models: Models, image: Image) -> View:
        """Keep the last image's features, so that asking it about other classes is quick."""
        last = self._last_still
        if last is None or not np.array_equal(last[0], image):
            view = upright_view(models, image, self.settings)
            last = self._last_still = image.copy(), view
        return last[1]


def segment(image: Image, classes: Sequence[str] | None = None, **settings: Any) -> Segmentation:
    """Label an RGB image. The models stay loaded for the next call with the same `settings`."""
    return _pipeline(Settings(**settings).model_dump_json()).segment(image, classes)


@functools.lru_cache(maxsize=1)
def _pipeline(settings: str) -> Pipeline:
    return Pipeline(Settings.model_validate_json(settings))
