"""Photos in which each pixel is ground, a thing or other stuff: by COCO, or by our own pipeline."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from vfss_ros.evaluation.datasets import Dataset
from vfss_ros.files import atomic_path
from vfss_ros.pipeline import Pipeline, Settings
from vfss_ros.recordings.photos import read_image
from vfss_ros.spatial.groups import Grouping

GROUND, THING, STUFF, NO_GROUND, IGNORE = 0, 1, 2, 3, 255
"""`NO_GROUND` is either of the two before it."""

_LONGER_SIDE = 512
_COCO_THINGS = 80  # They come first among COCO-Stuff's classes.
_COCO_GROUND = (
    "carpet", "dirt", "floor", "grass", "gravel", "ground", "mat", "pavement", "platform",
    "playingfield", "road", "rug", "sand", "snow",
)  # fmt: skip
_COCO_PLAIN = ("bed", "dining table")  # Or a plain carpet would look like a thing.
_COCO_VAGUE = ("leaves", "moss", "mud", "railroad", "straw")
_LEAST_CONFIDENCE = 0.55


class Photo(NamedTuple):
    """An RGB image, and one of the labels above for each pixel."""

    image: NDArray[np.uint8]
    labels: NDArray[np.uint8]


def coco_photos(dataset: Dataset) -> Iterator[Photo]:
    """Sort the classes of COCO-Stuff."""
    nouns = [name.partition("-")[0] for name in dataset.class_names]
    table = np.full(len(nouns) + 1, STUFF, np.uint8)
    table[np.isin([*nouns, ""], _COCO_GROUND)] = GROUND
    table[np.isin([*nouns, ""], (*_COCO_VAGUE, ""))] = IGNORE
    table[:_COCO_THINGS] = THING
    table[np.isin([*nouns, ""], _COCO_PLAIN)] = STUFF
    for sample in dataset.samples:
        image, labels = sample.read()
        yield _shrunk(image, table[labels])


def model_labelled_photos(paths: Sequence[Path], cache: Path) -> Iterator[Photo]:
    """Keep what `realtime` is sure of, away from its borders. The labels are stored in `cache`."""
    pipeline = Pipeline(Settings(profile="realtime"))
    grouping = Grouping(pipeline.space)
    by_group = {"traversable": GROUND, "rough": GROUND, "living": THING, "unknown": IGNORE}
    table = np.array([by_group.get(name, NO_GROUND) for name in grouping.names], np.uint8)
    for path in tqdm(paths, "labelling photos"):
        image, stored = read_image(path), cache / f"{path.name}.png"
        if not stored.exists():
            result = pipeline.segment(image)
            labels = table[grouping.table(result.vocabulary)][result.mask]
            labels[result.confidence < 255 * _LEAST_CONFIDENCE] = IGNORE
            labels = _shrunk(image, labels).labels
            borders = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((11, 11), np.uint8))
            labels[borders > 0] = IGNORE
            with atomic_path(stored) as partial:
                partial.write_bytes(cv2.imencode(".png", labels)[1].tobytes())
        yield _shrunk(image, np.asarray(cv2.imread(str(stored), cv2.IMREAD_GRAYSCALE), np.uint8))


def _shrunk(image: NDArray[np.uint8], labels: NDArray[np.uint8]) -> Photo:
    scale = _LONGER_SIDE / max(image.shape)
    size = round(scale * image.shape[1]), round(scale * image.shape[0])
    return Photo(
        np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8),
        np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8),
    )
