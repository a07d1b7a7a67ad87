"""Taggers and segmenters by name: our own, and those that other packages register."""

from importlib.metadata import entry_points

from vfss_ros.errors import VfssError

# As text, since all but the defaults import torch. Each is built from `Models`.
BUILT_IN = {
    "tagger": {
        "lexicon": "vfss_ros.tagging.lexicon:LexiconTagger",
        "ram": "vfss_ros.tagging.ram:RamTagger",
        "cased": "vfss_ros.tagging.cased:CasedTagger",
        "vlm": "vfss_ros.tagging.vlm:VlmTagger",
    },
    "segmenter": {
        "dense": "vfss_ros.segmentation.dense:DenseSegmenter",
        "catseg": "vfss_ros.segmentation.catseg:CatSegSegmenter",
    },
}


def find_plugin(kind: str, name: str) -> str:
    """Return `module:Class` for the `tagger` or the `segmenter` that is called `name`."""
    if name in BUILT_IN[kind]:
        return BUILT_IN[kind][name]
    others = {each.name.lower(): each.value for each in entry_points(group=f"vfss_ros.{kind}s")}
    if name not in others:
        raise VfssError(f"use auto or one of {', '.join([*BUILT_IN[kind], *others])}")
    return others[name]
