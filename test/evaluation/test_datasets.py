import json

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from vfss_ros.errors import VfssError
from vfss_ros.evaluation.class_lists import read_class_names
from vfss_ros.evaluation.datasets import IGNORE, load_dataset


def put(path, content):
    """Write lines of text, a row of label values, or for None an image to match."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        Image.new("RGB", (4, 1)).save(path)
    elif path.suffix == ".txt":
        path.write_text("\n".join(content))
    elif path.suffix == ".mat":
        savemat(path, {"LabelMap": np.array([content], np.uint16)})
    else:
        Image.fromarray(np.array([content], np.uint16)).save(path)


def numbered(first, last, form="{0}: c{0}"):
    return [form.format(number) for number in range(first, last + 1)]


def names_of_pixels(dataset):
    (sample,) = dataset.samples
    return [None if i == IGNORE else dataset.class_names[i] for i in sample.read()[1][0]]


FOLDER = {"images/a.jpg": None, "labels/a.png": [0, 1, 1, 255], "classes.txt": ["cat", "dog"]}
CONTEXT = {
    "JPEGImages/a.jpg": None,
    "JPEGImages/unlisted.jpg": None,
    "trainval/a.mat": [1, 301, 359, 459],
    "ImageSets/Main/val.txt": ["a"],
    "labels.txt": numbered(1, 459),
    "59_labels.txt": [f"{i + 1}: c{359 - i}" for i in range(59)],
}
PUBLISHED = {
    "folder": (".", FOLDER, 2, ["cat", "dog", "dog", None]),
    "pc59": ("VOCdevkit/VOC2010", CONTEXT, 59, [None, "c301", "c359", None]),
    "pc459": ("VOCdevkit/VOC2010", CONTEXT, 459, ["c1", "c301", "c359", "c459"]),
    "ade150": (
        "ADEChallengeData2016",
        {
            "images/validation/a.jpg": None,
            "annotations/validation/a.png": [0, 1, 2, 150],
            "objectInfo150.txt": ["Idx\tRatio\tName", *numbered(1, 150, "{0}\t0.1\tc{0}, other ")],
        },
        150,
        [None, "c1", "c2", "c150"],
    ),
    "ade847": (
        "ADE20K_2021_17_01",
        {
            "images_detectron2/validation/a.jpg": None,
            "annotations_detectron2/validation/a.tif": [0, 255, 846, 65535],
            "classes.txt": numbered(0, 846, "c{0}"),
        },
        847,
        ["c0", "c255", "c846", None],
    ),
    "voc20": (
        "VOCdevkit/VOC2012",
        {
            "JPEGImages/a.jpg": None,
            "SegmentationClass/a.png": [0, 1, 20, 255],
            "ImageSets/Segmentation/val.txt": ["a"],
            "ImageSets/Main/trainval.txt": [],
            **{name: [] for name in numbered(1, 20, "ImageSets/Main/c{0:02}_trainval.txt")},
        },
        20,
        [None, "c01", "c20", None],
    ),
    "cocostuff": (
        ".",
        {
            "images/val2017/a.jpg": None,
            "annotations/val2017/a.png": [0, 12, 181, 255],
            "labels.txt": numbered(0, 182),
        },
        171,
        ["c1", "c13", "c182", None],
    ),
}


@pytest.mark.parametrize("layout", PUBLISHED)
def test_published_layouts_are_read_from_their_folder_or_its_parent(tmp_path, layout):
    home, files, count, expected = PUBLISHED[layout]
    for name, content in files.items():
        put(tmp_path / home / name, content)
    for root in (tmp_path, tmp_path / home):
        dataset = load_dataset(layout, root)
        assert len(dataset.class_names) == count
        assert names_of_pixels(dataset) == expected


@pytest.fixture
def folder(tmp_path):
    for name, content in FOLDER.items():
        put(tmp_path / name, content)
    return tmp_path


def test_options_override_the_layout(folder):
    put(folder / "mine.txt", ["ant", "bee", "cow"])
    put(folder / "labels/a.png", [0, 1, 2, 3])
    dataset = load_dataset(
        "folder", folder, class_names=folder / "mine.txt", first_id=1, ignore=[0, 2]
    )
    assert dataset.class_names == ("ant", "cow")
    assert names_of_pixels(dataset) == [None, "ant", None, "cow"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("images/b.jpg", None, r"labels/b\.\* is missing"),
        ("labels/b.png", [0], r"images/b\.\* is missing"),
        ("images/a.png", None, r"a\.jpg and .*a\.png have one stem"),
        ("labels/a.png", [0, 1], r"a\.png is 2x1, but .*a\.jpg is 4x1"),
        ("labels/a.png", [0, 1, 2, 0], r"a\.png: the value 2 is neither"),
        ("labels/a.png", None, r"a\.png: a label map has one channel"),
        ("classes.txt", ["cat", "", "dog"], r"classes\.txt, entry 2"),
        ("classes.txt", ["1: cat", "3: dog"], r"classes\.txt, entry 2: the numbers"),
        ("classes.txt", [], r"classes\.txt: holds no names"),
    ],
)
def test_a_missing_or_mismatched_file_is_named(folder, name, content, message):
    put(folder / name, content)
    with pytest.raises(VfssError, match=message):
        names_of_pixels(load_dataset("folder", folder))


def test_a_benchmark_needs_its_whole_class_list(folder):
    with pytest.raises(VfssError, match=r"classes\.txt: expected 11 classes, found 2"):
        load_dataset("camvid", folder)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", "Café\r\ndining  table \r\n\r\n".encode("utf-8-sig")),
        ("a.txt", "café\ndining table".encode("utf-16")),
        ("a.json", json.dumps(["café, bar", "dining table"]).encode()),
    ],
)
def test_class_lists_are_read_as_people_save_them(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert read_class_names(tmp_path / name) == ("café", "dining table")


@pytest.mark.parametrize(
    ("layout", "name", "classes", "last"),
    [
        ("ade150", "ade20k", 150, "flag"),
        ("voc20", "voc2012", 20, "tvmonitor"),
        ("cocostuff", "cocostuff", 171, "wood"),
        ("nyuv2", "nyuv2", 37, "bag"),
        ("camvid", "camvid", 11, "bicyclist"),
        ("kitti", "kitti", 19, "bicycle"),
    ],
)
def test_real_datasets_need_no_options(shared_data, layout, name, classes, last):
    dataset = load_dataset(layout, shared_data / name)
    assert (len(dataset.class_names), dataset.class_names[-1]) == (classes, last)
    assert 0 <= dataset.samples[0].read()[1].max() < classes
