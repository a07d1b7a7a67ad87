"""COCO-Stuff's class names in plain words. Both tables are model-written."""

from vfss_ros.lexicon.space import EmbeddingSpace

_PHRASES = {"window-blind": "window blind", "playingfield": "playing field"}
_EVERYDAY = {
    "branch": "tree",
    "clouds": "sky",
    "mat": "rug",
    "pavement": "sidewalk",
    "playing field": "field",
    "railroad": "railroad track",
    "remote": "remote control",
    "sports ball": "ball",
    "straw": "hay",
    "window blind": "blinds",
    "wine glass": "glass",
}


def phrase(label: str) -> str:
    """Turn `wall-brick` into `brick wall`, and `wall-other` into `wall`."""
    noun, _, sort = _PHRASES.get(label, label).partition("-")
    return noun if sort in ("", "other", "stuff") else f"{sort} {noun}"


def everyday_name(label: str, space: EmbeddingSpace) -> str | None:
    """Return the name that the lexicon has for `label`, or None for one as vague as `plastic`."""
    name = _EVERYDAY.get(phrase(label), label.partition("-")[0])
    return space.everyday_name(name)
