"""What is asked of a single image, whether or not a stream runs beside it."""

from vfss_ros.images.arrays import Image
from vfss_ros.models import Models
from vfss_ros.result import Segmentation
from vfss_ros.segmentation.masks import blank_result, enlarge, refine
from vfss_ros.settings import Settings
from vfss_ros.streaming.active_names import ActiveNames, Sighting
from vfss_ros.streaming.rotation import RotationFinder
from vfss_ros.view import View


def upright_view(models: Models, image: Image, settings: Settings) -> View:
    """Return `image` the right way up: as `rotation` says, or else as it looks."""
    view = models.view(image)
    if settings.turns is not None or view.thumbnail.blankness:
        return view.turned(settings.turns or 0)
    return RotationFinder(models).set_upright(view)


def segment_still(models: Models, names: ActiveNames, view: View) -> Segmentation:
    """Name and label `view`."""
    if view.thumbnail.blankness:
        names.observe(Sighting(0.0))  # A list has its ids in any image.
        return blank_result(view, names.vocabulary.current)
    query = names.prepare(names.observe(names.tag(view, 0.0)))
    coarse = refine(models, view, query(view), names.settings.min_confidence, outline=True)
    return enlarge(models, view, coarse, names.vocabulary.current)
