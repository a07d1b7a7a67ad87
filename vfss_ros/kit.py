"""What every tagger and segmenter is built from."""

from dataclasses import dataclass
from functools import cached_property

from vfss_ros.runtime.engine import Engine, Graph, Held, Image, Network
from vfss_ros.runtime.profiles import Profile
from vfss_ros.runtime.view import View
from vfss_ros.settings import Settings
from vfss_ros.vocabulary.space import NameSpace


@dataclass(frozen=True)
class Kit:
    """The settings, the device and the lexicon. A keyframe may take `threads` CPU threads."""

    settings: Settings
    profile: Profile
    engine: Engine
    space: NameSpace
    threads: int

    @cached_property
    def encoder(self) -> Network:
        """The default backbone, which gives `View.cells`."""
        return self.engine.load(Graph("encoder.Encoder", self.profile.name), threads=self.threads)

    def view(self, image: Image) -> View:
        """Check `image` and put it on the device."""
        return View(image, self.engine, self._encode)

    def _encode(self, pixels: Held) -> Held:
        return self.encoder(self.engine.resize(pixels, self.profile.encoder_size))[0]
