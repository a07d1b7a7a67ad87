"""Labelled images, in the layouts in which the benchmarks are published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from vfss_ros.errors import VfssError
from vfss_ros.evaluation.class_lists import read_class_names, read_lines
from vfss_ros.evaluation.layouts import LAYOUTS, Layout
from vfss_ros.recordings.photos import IMAGE_SUFFIXES, list_files, open_image, read_image

IGNORE = -1


@dataclass(frozen=True)
class Sample:
    """An image and its label map. Each access reads the file, so a dataset takes no memory."""

    image_path: Path
    label_path: Path
    value_to_index: Mapping[int, int] = field(repr=False, compare=False)

    @property
    def image(self) -> NDArray[np.uint8]:
        """(height, width, 3) RGB."""
        return read_image(self.image_path)

    @property
    def labels(self) -> NDArray[np.int32]:
        """(height, width) indices into the dataset's `class_names`, or `IGNORE`."""
        stored = _read_label_map(self.label_path)
        values = np.unique(stored)
        if unknown := [value for value in values.tolist() if value not in self.value_to_index]:
            raise VfssError(
                f"{self.label_path}: the value {unknown[0]} is neither a class nor ignored; "
                "check the class names, the first id and the ignored values"
            )
        indices = np.array([self.value_to_index[value] for value in values.tolist()], np.int32)
        return indices[np.searchsorted(values, stored)]

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
        """Return the image and the labels, checked to be of one size."""
        image, labels = self.image, self.labels
        if image.shape[:2] != labels.shape:
            raise VfssError(
                f"{self.label_path} is {labels.shape[1]}x{labels.shape[0]}, "
                f"but {self.image_path} is {image.shape[1]}x{image.shape[0]}"
            )
        return image, labels


@dataclass(frozen=True)
class Dataset:
    """The classes that are scored, and the samples in the order of their file names."""

    name: str
    class_names: tuple[str, ...]
    samples: tuple[Sample, ...]


def load_dataset(
    name: str,
    root: Path,
    *,
    split: str | None = None,
    class_names: Path | None = None,
    first_id: int | None = None,
    ignore: Sequence[int] | None = None,
) -> Dataset:
    """Find the dataset that has the layout `name` in `root`. The options override the layout's."""
    layout = LAYOUTS[name]
    if not root.is_dir():
        raise VfssError(f"{root}: no such folder")
    if split and not layout.split:
        raise VfssError(f"the layout {name} has no splits")
    homes = (root / layout.home, root / Path(layout.home).name, root)
    home = next(folder for folder in homes if folder.is_dir())

    names = _find_names(layout, root, home, class_names)
    stored = read_class_names(home / layout.stored_names) if layout.stored_names else names
    if strangers := [name for name in names if name not in stored]:
        raise VfssError(f"{home / layout.stored_names} has no class {strangers[0]!r}")
    ignored = layout.ignore if ignore is None else ignore
    values = dict(enumerate(stored, start=layout.first_id if first_id is None else first_id))
    scored = [value for value in values if value not in ignored and values[value] in names]
    if not scored:
        raise VfssError("every class is ignored; check the first id and the ignored values")
    value_to_index = dict.fromkeys([*values, *ignored], IGNORE)
    value_to_index.update({value: index for index, value in enumerate(scored)})

    pairs = _find_pairs(layout, home, split or layout.split)
    samples = tuple(Sample(image, labels, value_to_index) for image, labels in pairs)
    return Dataset(name, tuple(values[value] for value in scored), samples)


def _find_names(layout: Layout, root: Path, home: Path, given: Path | None) -> tuple[str, ...]:
    """Read the class list, less the header or `background` that may precede a benchmark's."""
    candidates = [home / layout.names, home / "classes.txt", root / "classes.txt"]
    if path := given or next(filter(Path.is_file, candidates), None):
        names = read_class_names(path)
    elif layout.per_class_files and (files := sorted(home.glob(layout.per_class_files))):
        path, names = files[0].parent, tuple(file.name.split("_")[0] for file in files)
    else:
        raise VfssError(f"{candidates[0]} is missing; list the classes there or in --class-names")
    if layout.count and len(names) - layout.count not in (0, 1):
        raise VfssError(f"{path}: expected {layout.count} classes, found {len(names)}")
    return names[-layout.count :]


def _find_pairs(layout: Layout, home: Path, split: str) -> list[tuple[Path, Path]]:
    image_folder = home / layout.images.format(split=split)
    label_folder = home / layout.labels.format(split=split)
    images = _files_by_stem(image_folder, IMAGE_SUFFIXES)
    labels = _files_by_stem(label_folder, {".png", ".tif", ".tiff", ".mat"})
    stems = images.keys() | labels.keys()
    if layout.listing:
        listing = home / layout.listing.format(split=split)
        if not (stems := {line.strip() for line in read_lines(listing)} - {""}):
            raise VfssError(f"{listing}: lists no images")
    for folder, files in ((image_folder, images), (label_folder, labels)):
        if missing := sorted(stems - files.keys()):
            raise VfssError(f"{folder / missing[0]}.* is missing ({len(missing)} in all)")
    return [(images[stem], labels[stem]) for stem in sorted(stems)]


def _files_by_stem(folder: Path, suffixes: set[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in list_files(folder, suffixes):
        first = files.setdefault(str(path.relative_to(folder).with_suffix("")), path)
        if first != path:
            raise VfssError(f"{first} and {path} have one stem, so they cannot be paired")
    if not files:
        raise VfssError(f"{folder} is missing or holds no images")
    return files


def _read_label_map(path: Path) -> NDArray[np.integer]:
    if path.suffix.lower() == ".mat":
        try:
            return np.asarray(loadmat(path)["LabelMap"])
        except (MatReadError, OSError, ValueError, KeyError, IndexError) as error:
            raise VfssError(f"{path}: cannot read its LabelMap: {error}") from None
    with open_image(path) as image:
        if len(image.getbands()) > 1:
            raise VfssError(f"a label map has one channel of class values, not {image.mode}")
        return np.asarray(image).astype(np.int32)
