"""The loaded networks of one profile, with the tagger and the segmenter built on them."""

from functools import cached_property

import numpy as np

from vfss_ros.runtime.engine import Engine, Graph, Held, Image, Network, available_cores
from vfss_ros.runtime.profiles import Profile
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.dense import DenseSegmenter
from vfss_ros.segmentation.segmenter import Segmenter
from vfss_ros.settings import Settings
from vfss_ros.tagging.lexicon import LexiconTagger
from vfss_ros.tagging.tagger import Tagger
from vfss_ros.vocabulary.space import NameSpace

TAGGERS = {"lexicon": LexiconTagger}
SEGMENTERS = {"dense": DenseSegmenter}


class Parts:
    """What stills and streams are made from. With `overlapping`, keyframes run beside frames."""

    def __init__(
        self,
        settings: Settings,
        profile: Profile,
        engine: Engine,
        space: NameSpace,
        *,
        overlapping: bool,
    ) -> None:
        self.profile, self.engine = profile, engine
        cores = available_cores()
        self._frame_threads = max(1, cores // 3) if overlapping else cores
        threads = max(1, cores - self._frame_threads) if overlapping else cores
        self._encoder = engine.load(Graph("encoder.Encoder", profile.name), threads=threads)
        self.tagger: Tagger = TAGGERS[settings.tagger](space, engine)
        self.segmenter: Segmenter = SEGMENTERS[settings.segmenter](space, engine, profile, threads)

    @cached_property
    def still_painter(self) -> Network:
        """See `vfss_ros.networks.painters`."""
        return self._load_painter("painters.StillPainter")

    @cached_property
    def moving_painter(self) -> Network:
        """See `vfss_ros.networks.painters`."""
        return self._load_painter("painters.MovingPainter")

    @cached_property
    def memoriser(self) -> Network:
        """See `vfss_ros.networks.painters`."""
        return self._load_painter("painters.Memoriser")

    def view(self, image: Image) -> View:
        """Check `image` and put it on the device."""
        return View(image, self.engine, self._encode)

    def paint(self, painter: Network, view: View, *memory: Held, least: float) -> tuple[Held, ...]:
        """Run one of the painters on `view`, leaving out what is less confident than `least`."""
        return painter(self.shrink(view), *memory, self.engine.put(np.array([least], np.float32)))

    def shrink(self, view: View) -> Held:
        """Return the image that the tracker takes."""
        return self.engine.resize(view.pixels, self.profile.tracker_size)

    def _encode(self, pixels: Held) -> Held:
        return self._encoder(self.engine.resize(pixels, self.profile.encoder_size))[0]

    def _load_painter(self, factory: str) -> Network:
        return self.engine.load(Graph(factory, self.profile.name), threads=self._frame_threads)
