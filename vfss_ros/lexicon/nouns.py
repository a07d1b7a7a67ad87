"""The things that an English text says are there, be it prose, a list or JSON.

Every noun returned is spelt from the lexicon or from the word table, never from the text. So
nothing that a text holds can reach a name.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vfss_ros.lexicon.entries import Entry
from vfss_ros.lexicon.words import META_WORDS, english
from vfss_ros.vocabulary.registry import Tag
from vfss_ros.vocabulary.spelling import lower_case

Lookup = Callable[[str], Entry | None]
"""As `EmbeddingSpace.entry`."""

WORD = r"[^\W_]+(?:-[^\W_]+)*"
_TOKEN = re.compile(rf"{WORD}|[^\w \t*\"`]")
_LONGEST_COMPOUND = 3
_PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("men", "man"))

_DENIAL = re.compile(
    r"""
    \b(?:no|not|cannot|without|neither|nor|\w+n['\u2019]t)\b(?!-)
    (?:(?:[\w -]+,){1,9}(?=[\w -]*\bn?or\b))?  # no cats, dogs or birds
    [\w -]*?(?=\b(?:but|only|just|while|(?:and|\w+ing)\ (?:an?|the)|in|on|at|near|under|behind)\b
        |[^\w -]|$)
    | \b\w+[*"]*:[ *"]*(?:none|no|false|0)\b(?![ .]\w)
    | \b\w+\ (?:is|are)\ (?:not\ (?:visible|present)|absent)
    """,
    re.VERBOSE,
)
_ARTICLES = frozenset(["a", "an", "the"])
_OBJECT_OPENERS = _ARTICLES | {"his", "her", "its", "their", "some", "be"}
_VERB_OPENERS = frozenset(
    ["i", "we", "you", "they", "which", "that", "who", "to", "can", "may", "is", "are", "also"]
)
_LINKS = frozenset(
    ["and", "or", "of", "in", "on", "at", "with", "near", "by", "behind", "under", "is", "are"]
)
FUNCTION_WORDS = _OBJECT_OPENERS | _LINKS | {"no", "not", "to", "it", "this", "that"}


class _Word(NamedTuple):
    """A word or a compound as written, or "" for punctuation; and the noun that it can be."""

    text: str
    noun: str = ""


def find_nouns(text: str, lexicon: Lookup) -> list[str]:
    """Return each mention of a thing, in order, in the singular unless the lexicon differs."""
    plain = _DENIAL.sub(",", lower_case(text))
    words = [_Word(""), *_read(_TOKEN.findall(plain), lexicon), _Word("")]
    nouns: list[str] = []
    follows_noun = False
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        is_noun = bool(word.noun) and _is_noun(before, word, after, follows_noun=follows_noun)
        if is_noun and word.noun in META_WORDS:
            is_noun = lexicon(word.noun) is not None and _is_meant(before, word, after)
        if is_noun:
            if follows_noun and before.noun not in english().people:
                nouns.pop()  # It only modifies this one, as in `leather glove`.
            nouns.append(word.noun)
        follows_noun = is_noun
    return nouns


def noun_of(phrase: str, lexicon: Lookup) -> str:
    """Return the noun that the whole of `phrase` can be, or ""."""
    words = english()
    start, space, last = phrase.rpartition(" ")
    stems = [last, words.singulars.get(last, last)]
    if not last.endswith("ss"):
        stems += [last.removesuffix(a) + b for a, b in _PLURAL_ENDINGS if last.endswith(a)]
    forms = [start + space + stem for stem in stems]
    forms += [form.replace("-", " ") for form in forms]
    closed = [form.replace(" ", "") for form in forms]  # The lexicon has `streetlight`.
    if listed := next(filter(lexicon, forms + closed), ""):
        return listed
    kinds = META_WORDS, words.things, words.people, words.seldom
    for form in reversed(forms):  # WordNet has some plurals as words of their own.
        if any(form in kind for kind in kinds) and (form == phrase or form not in words.adjectives):
            return f"{form}s" if lexicon(f"{form}s") else form
    return ""


def as_tag(noun: str, lexicon: Lookup, score: float = 1.0) -> Tag:
    """Put `noun` under its everyday name. As in the lexicon, a person's role is not reported."""
    if entry := lexicon(noun):
        return Tag(entry.parent, score, noun if entry.relation == "kind" else "")
    return Tag("person" if noun in english().people else noun, score)


def _read(tokens: list[str], lexicon: Lookup) -> Iterator[_Word]:
    """Join the longest compounds, from the left."""
    start = 0
    while start < len(tokens):
        for length in range(min(_LONGEST_COMPOUND, len(tokens) - start), 0, -1):
            phrase = " ".join(tokens[start : start + length])
            if noun := noun_of(phrase, lexicon):
                break
        yield _Word(phrase if phrase[0].isalnum() or phrase == ":" else "", noun)
        start += length


def _is_noun(before: _Word, word: _Word, after: _Word, *, follows_noun: bool) -> bool:
    """Tell `a sink` from `boats sink`, and `an orange` from `an orange cat`."""
    words, ends = english(), after.text in _LINKS or not after.text.isalpha()
    ends &= not after.noun
    if word.text in words.adjectives:
        return ends and (before.text in _ARTICLES or not (before.text or after.text))
    if after.text in _OBJECT_OPENERS and (follows_noun or before.text in _VERB_OPENERS):
        return False
    if " " in word.noun or word.noun in words.things or word.noun in words.people:
        return True
    if follows_noun:  # After a noun, a verb differs from it in number: `dogs run`, `a dog runs`.
        return ends and before.text == before.noun and word.text == word.noun
    return before.text not in _VERB_OPENERS or word.text != word.noun


def _is_meant(before: _Word, word: _Word, after: _Word) -> bool:
    """Tell `a picture on the wall` from `the picture shows`, `a picture of` and a JSON key."""
    alone = not (before.text or after.text)
    placed = before.text in ("a", "framed") and after.text in _LINKS - {"of"} | {""}
    return alone or placed or (word.text != word.noun and after.text != ":")
