"""An image, or a stream of them, in; named masks out."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vfss_ros.parts import Parts
from vfss_ros.result import Segmentation
from vfss_ros.runtime.engine import Engine, Image, confine, open_engine
from vfss_ros.runtime.profiles import PROFILES
from vfss_ros.runtime.view import View
from vfss_ros.settings import Settings
from vfss_ros.streaming.stream import Stream
from vfss_ros.vocabulary.lexicon import DEFAULT_LEXICON, read_lexicon
from vfss_ros.vocabulary.registry import Tag, Vocabulary
from vfss_ros.vocabulary.space import NameSpace

__all__ = ["Pipeline", "Segmentation", "Settings", "Stream", "segment"]


class Pipeline:
    """Holds the models, which load when first needed. `engine` overrides the `device` setting."""

    def __init__(self, settings: Settings | None = None, *, engine: Engine | None = None) -> None:
        self.settings = settings = settings or Settings()
        if settings.cores:
            confine(settings.cores)
        files = filter(None, (settings.lexicon or DEFAULT_LEXICON, settings.extra_names))
        self._entries = read_lexicon(*(Path(file).expanduser() for file in files))
        self._engine = engine or open_engine(settings.device)
        self._loaded: dict[tuple[str, bool], Parts] = {}
        self._last_still: tuple[Image, View] | None = None

    def segment(self, image: Image, classes: Sequence[str] | None = None) -> Segmentation:
        """Label an RGB image on its own. `classes` overrides the setting, and `()` discovers."""
        listed = self._listed(classes)
        parts = self._parts("accurate", live=False)
        view = self._still_view(parts, image)
        tags = [Tag(name) for name in listed] or parts.tagger.tag(view)
        vocabulary = Vocabulary().observe(tags, 0.0, forget_after=0.0)
        scores = parts.segmenter.prepare(vocabulary.classes, discovered=not listed)(view)
        least = self.settings.min_confidence
        slots, confidence = parts.paint(parts.still_painter, view, scores.grid, least=least)
        mask, confidence = parts.engine.enlarge(slots, confidence, scores.ids, view.size_wh)
        return Segmentation(mask, confidence, vocabulary)

    def stream(self, *, live: bool = False, classes: Sequence[str] | None = None) -> Stream:
        """Open a stream.

        A `live` one tags on a thread of its own, as the node does. Otherwise keyframes run in
        line, chosen by their stamps, and the same frames always give the same masks.
        """
        listed = self._listed(classes)
        usual = "realtime" if self._engine.device.startswith("cpu") else "accurate"
        return Stream(self._parts(usual, live=live), self.settings, listed, live=live)

    def _listed(self, classes: Sequence[str] | None) -> tuple[str, ...]:
        return (self.settings if classes is None else Settings(classes=classes)).classes

    @functools.cached_property
    def _space(self) -> NameSpace:
        custom = self.settings.lexicon or self.settings.extra_names
        built_in = NameSpace(read_lexicon(DEFAULT_LEXICON), self._engine) if custom else None
        return NameSpace(self._entries, self._engine, built_in)

    def _parts(self, usual_profile: str, *, live: bool) -> Parts:
        name = usual_profile if self.settings.profile == "auto" else self.settings.profile
        overlapping = live and name == "realtime"
        key = name, overlapping
        if key not in self._loaded:
            self._loaded[key] = Parts(
                self.settings, PROFILES[name], self._engine, self._space, overlapping=overlapping
            )
        return self._loaded[key]

    def _still_view(self, parts: Parts, image: Image) -> View:
        """Keep the last image's features, so that asking it about other classes is quick."""
        last = self._last_still
        if last is None or not np.array_equal(last[0], image):
            view = parts.view(image)
            last = self._last_still = image.copy(), view
        return last[1]


def segment(image: Image, classes: Sequence[str] | None = None, **settings: Any) -> Segmentation:
    """Label an RGB image. The models stay loaded for the next call with the same `settings`."""
    return _pipeline(Settings(**settings).model_dump_json()).segment(image, classes)


@functools.lru_cache(maxsize=1)
def _pipeline(settings: str) -> Pipeline:
    return Pipeline(Settings.model_validate_json(settings))
