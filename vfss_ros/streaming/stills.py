"""What is asked of a single image, whether or not a stream runs beside it."""

from collections.abc import Callable

from vfss_ros.parts import Parts, Picture
from vfss_ros.result import Segmentation
from vfss_ros.runtime.engine import Image
from vfss_ros.runtime.view import View
from vfss_ros.segmentation.segmenter import Query
from vfss_ros.settings import Settings
from vfss_ros.streaming.names import Names, Sighting
from vfss_ros.streaming.rotation import RotationFinder
from vfss_ros.vocabulary.names import clean_name
from vfss_ros.vocabulary.registry import Tag, Vocabulary

_LEAST_OF_A_PHRASE = 0.45


def upright_view(parts: Parts, image: Image, settings: Settings) -> View:
    """Return `image` the right way up: as `rotation` says, or else as it looks."""
    view = parts.kit.view(image)
    if settings.turns is not None or view.glance.blankness:
        return view.turned(settings.turns or 0)
    return RotationFinder(parts).set_upright(view)


def segment(parts: Parts, names: Names, view: View, settings: Settings) -> Segmentation:
    """Name and label `view`."""
    if view.glance.blankness:
        names.look_for(Sighting(0.0), settings)  # A list has its ids in any image.
        return parts.blank(view, names.vocabulary)
    query = names.look_for(names.sight(view, 0.0, settings), settings)
    return parts.finish(view, parts.label(view, query, settings.min_confidence), names.vocabulary)


def locate(
    parts: Parts, phrase: str, view: View, label: Callable[[View, Query, float], Picture]
) -> Segmentation:
    """Mark `phrase` with id 1 in `view`, by way of `label`."""
    phrase = clean_name(phrase)
    vocabulary = Vocabulary().observe([Tag(phrase)], 0.0, forget_after=0.0)
    if view.glance.blankness:
        return parts.blank(view, vocabulary)
    picture = label(view, parts.finder.prepare(phrase), _LEAST_OF_A_PHRASE)
    return parts.finish(view, picture, vocabulary)
