"""The colour of each name."""

import colorsys
import hashlib

Colour = tuple[int, int, int]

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


def name_to_rgb(name: str) -> Colour:
    """Return a bright colour that depends on the name alone, the same in every run."""
    if name in _COLOURS:
        return _COLOURS[name]
    hue, saturation, value = (byte / 255 for byte in hashlib.sha256(name.encode()).digest()[:3])
    red, green, blue = colorsys.hsv_to_rgb(hue, 0.55 + 0.45 * saturation, 0.7 + 0.3 * value)
    return round(255 * red), round(255 * green), round(255 * blue)
