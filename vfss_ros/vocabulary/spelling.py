"""The one spelling under which a name is known."""

import unicodedata

from vfss_ros.errors import VfssError

MAX_NAME_LENGTH = 200

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\xad\x1a"))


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
