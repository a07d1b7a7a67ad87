"""The models of one profile on one device. Taggers and segmenters are built from this."""

from collections.abc import Callable
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numpy as np

from vfss_ros.engines.devices import available_cores
from vfss_ros.engines.engine import DeviceArray, Engine, Graph, Network
from vfss_ros.images.arrays import Image
from vfss_ros.lexicon.space import EmbeddingSpace
from vfss_ros.plugins import find_plugin
from vfss_ros.profiles import Profile
from vfss_ros.settings import Settings
from vfss_ros.view import View

Built = TypeVar("Built")


class Models:
    """Loads each network when it is first needed, and only once.

    Attributes:
        settings: those of the pipeline.
        profile: the shapes of the networks.
        engine: what runs them.
        space: the lexicon as vectors.
    """

    def __init__(
        self,
        settings: Settings,
        profile: Profile,
        engine: Engine,
        space: EmbeddingSpace,
        *,
        overlapping: bool = False,
    ) -> None:
        """With `overlapping`, keyframes run beside frames, and the two share out the cores."""
        self.settings, self.profile, self.engine, self.space = settings, profile, engine, space
        cores = min(settings.cores or available_cores(), available_cores())
        self._frame_threads = max(1, cores // 3) if overlapping else cores
        self._keyframe_threads = max(1, cores - self._frame_threads) if overlapping else cores
        self._load, self._built = cache(engine.load), dict[object, Any]()

    def network(self, graph: Graph, *, every_frame: bool = False) -> Network:
        """Return `graph`, compiled for the cores of keyframes or for those of frames."""
        threads = self._frame_threads if every_frame else self._keyframe_threads
        return self._load(graph, threads=threads)

    def shared(self, build: Callable[["Models"], Built]) -> Built:
        """Return `build(self)`, which is made once for all stills and streams."""
        if build not in self._built:
            self._built[build] = build(self)
        return cast(Built, self._built[build])

    def plugin(self, kind: str, name: str) -> Any:
        """Return the `tagger` or the `segmenter` that is called `name`."""
        return self.shared(resolve_name(find_plugin(kind, name)))

    @cached_property
    def encoder(self) -> Network:
        """The default backbone, which gives `View.cells`."""
        return self.network(Graph("encoder.Encoder", self.profile.name))

    def view(self, image: Image) -> View:
        """Check `image` and put it on the device."""
        return View(image, self.engine, self._encode)

    def _encode(self, pixels: DeviceArray) -> DeviceArray:
        """Take a long image in two halves, so that it is squashed less, and join their cells."""
        (height, width), profile = pixels.shape[:2], self.profile
        if max(width / height, height / width) < profile.halved_from:
            return self._encode_whole(pixels)
        wide = width > height
        middle = max(width, height) // 2
        halves = [
            self.engine.get(self._encode_whole(pixels[:, part] if wide else pixels[part]))
            for part in (slice(middle), slice(middle, None))
        ]
        grids = np.stack(halves).reshape(2, *profile.cells[::-1], -1)
        both = np.hstack(list(grids)) if wide else np.vstack(list(grids))
        cells = both[:, ::2] + both[:, 1::2] if wide else both[::2] + both[1::2]
        return self.engine.put(cells.reshape(halves[0].shape) / 2)

    def _encode_whole(self, pixels: DeviceArray) -> DeviceArray:
        return self.encoder(self.engine.resize(pixels, self.profile.encoder_size))[0]
