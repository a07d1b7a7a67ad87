"""What is asked of a single image, whether or not a stream runs beside it."""

from vfss_ros.parts import Parts
from vfss_ros.result import Segmentation
from vfss_ros.runtime.engine import Image
from vfss_ros.runtime.view import View
from vfss_ros.settings import Settings
from vfss_ros.streaming.names import Names, Sighting
from vfss_ros.streaming.rotation import RotationFinder


def upright_view(parts: Parts, image: Image, settings: Settings) -> View:
    """Return `image` the right way up: as `rotation` says, or else as it looks."""
    view = parts.kit.view(image)
    if settings.turns is not None or view.glance.blankness:
        return view.turned(settings.turns or 0)
    return RotationFinder(parts).set_upright(view)


def segment(parts: Parts, names: Names, view: View, settings: Settings) -> Segmentation:
    """Name and label `view`."""
    if view.glance.blankness:
        names.observe(Sighting(0.0), settings)  # A list has its ids in any image.
        return parts.blank(view, names.vocabulary.current)
    query = names.prepare(names.observe(names.sight(view, 0.0, settings), settings))
    picture = parts.label(view, query, settings.min_confidence)
    return parts.finish(view, picture, names.vocabulary.current)
