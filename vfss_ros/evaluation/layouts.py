"""Where each benchmark keeps its files, and what its label values mean."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Layout:
    """Paths are relative to `home`, and may hold `{split}`.

    Attributes:
        home: the folder that the download unpacks to.
        images: the folder of images.
        labels: the folder of label maps, which have the images' stems.
        split: the default split, if there are any.
        listing: the file of the split's stems, where splits share the folders.
        names: the class list.
        per_class_files: matches one file `CLASS_*` a class, where no list is published.
        stored_names: the list that the label values follow, where `names` is a subset of it.
        count: the length of the class list, or 0 for any.
        first_id: the label value of the first class.
        ignore: the label values that are not scored.
    """

    home: str = "."
    images: str = "images"
    labels: str = "labels"
    split: str = ""
    listing: str = ""
    names: str = "classes.txt"
    per_class_files: str = ""
    stored_names: str = ""
    count: int = 0
    first_id: int = 0
    ignore: tuple[int, ...] = (255,)


_CONTEXT = Layout(
    home="VOCdevkit/VOC2010",
    images="JPEGImages",
    labels="trainval",
    split="val",
    listing="ImageSets/Main/{split}.txt",
    names="labels.txt",
    count=459,
    first_id=1,
    ignore=(0,),
)

LAYOUTS = {
    "folder": Layout(),
    "ade150": Layout(
        home="ADEChallengeData2016",
        images="images/{split}",
        labels="annotations/{split}",
        split="validation",
        names="objectInfo150.txt",
        count=150,
        first_id=1,
        ignore=(0,),
    ),
    "ade847": Layout(
        home="ADE20K_2021_17_01",
        images="images_detectron2/{split}",
        labels="annotations_detectron2/{split}",
        split="validation",
        count=847,
        ignore=(65535,),
    ),
    "pc59": replace(_CONTEXT, names="59_labels.txt", stored_names="labels.txt", count=59),
    "pc459": _CONTEXT,
    "voc20": Layout(
        home="VOCdevkit/VOC2012",
        images="JPEGImages",
        labels="SegmentationClass",
        split="val",
        listing="ImageSets/Segmentation/{split}.txt",
        per_class_files="ImageSets/Main/*_trainval.txt",
        count=20,
        first_id=1,
        ignore=(0, 255),
    ),
    "cocostuff": Layout(
        images="images/{split}",
        labels="annotations/{split}",
        split="val2017",
        names="labels.txt",
        count=182,
        # COCO never annotated these 11 of its things, which leaves 171 classes.
        ignore=(11, 25, 28, 29, 44, 65, 67, 68, 70, 82, 90, 255),
    ),
    "nyuv2": Layout(count=40, first_id=1, ignore=(0, 38, 39, 40)),
    "camvid": Layout(count=11, ignore=(11,)),
    "kitti": Layout(count=19),
}
