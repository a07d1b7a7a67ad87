"""What a name is: its one spelling, and its colour."""

import colorsys
import hashlib
import unicodedata

from vfss_ros.errors import VfssError

MAX_NAME_LENGTH = 200

Colour = tuple[int, int, int]

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\xad\x1a"))

# The names that fill most views lie side by side, so their colours are not left to chance.
_COLOURS: dict[str, Colour] = {
    "person": (240, 30, 50),
    "floor": (150, 90, 220),
    "road": (150, 90, 220),
    "wall": (225, 205, 150),
    "building": (225, 160, 90),
    "ceiling": (170, 225, 255),
    "sky": (90, 180, 255),
    "sidewalk": (255, 130, 200),
    "grass": (160, 235, 60),
    "tree": (20, 180, 70),
    "plant": (20, 180, 70),
    "car": (30, 70, 255),
    "chair": (30, 110, 255),
    "table": (255, 140, 0),
    "cabinet": (0, 200, 180),
    "door": (255, 225, 0),
    "window": (0, 220, 255),
}


def visible(text: str) -> str:
    """Drop the marks that ride along unseen when text is pasted, or files are joined."""
    return text.translate(_INVISIBLE)


def lower_case(text: str) -> str:
    """Return `text` in lower case, with its accents composed."""
    return unicodedata.normalize("NFC", text.lower())


def clean_name(text: str) -> str:
    """Return the spelling under which `text` is known: lower case, single spaces, composed."""
    return stored_name(visible(text))


def stored_name(text: str) -> str:
    """As `clean_name`, but names that have ids of their own stay apart, if only by such a mark."""
    name = " ".join(lower_case(text).split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise VfssError(
            f"a name has 1 to {MAX_NAME_LENGTH} characters, but {name[:40]!r} has {len(name)}"
        )
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise VfssError(f"the name {name!r} holds a character that is not text")
    return name


def name_to_rgb(name: str) -> Colour:
    """Return a bright colour that depends on the name alone, the same in every run."""
    if name in _COLOURS:
        return _COLOURS[name]
    hue, saturation, value = (byte / 255 for byte in hashlib.sha256(name.encode()).digest()[:3])
    red, green, blue = colorsys.hsv_to_rgb(hue, 0.55 + 0.45 * saturation, 0.7 + 0.3 * value)
    return round(255 * red), round(255 * green), round(255 * blue)
