"""What a phrase asks for, by rules for English: `go to the nearest beds` asks for `bed`."""

import re
from dataclasses import dataclass, replace

from vfss_ros.errors import VfssError
from vfss_ros.lexicon.nouns import WORD, Lookup, find_nouns, noun_of
from vfss_ros.lexicon.uses import PLACES, names_for_noun, names_for_use
from vfss_ros.lexicon.words import english

ORDERS = {
    "nearest": "nearest|closest",
    "farthest": "farthest|furthest",
    "largest": "largest|biggest",
    "smallest": "smallest",
    "leftmost": "left-?most",
    "rightmost": "right-?most",
}
"""How regions can be sorted, and the words that ask for it."""

_ASKING = re.compile(
    r"""
    ^(hey[ ]robot,?[ ])?(please,?[ ])?((can|could|would|will|do)[ ]you[ ](please[ ])?)?
    ((tell|show)[ ]me[ ](?=where))?
    ((where(['\u2019]s|[ ]is|[ ]are)|where(?=[ ](an?|the|my)[ ])|(is|are)([ ]there)?|how[ ]many
      |(go|drive|move|walk|head|navigate|point|come|(take|bring|lead|guide)[ ]me)([ ]over)?
       [ ](to|towards?|at)
      |(find|show|bring|fetch|get|give)([ ]me)?|(look|search)[ ](for|at)|pick[ ]up
      |locate|see|follow|approach|grab|count|detect|i[ ](need|want))[ ])?
    (all[ ](of[ ])?)?((an?|the|my|our|your|some|any|every|each|this|that|these|those)[ ])?
    |([ ](is|are))?(,?[ ](please|here|there|in[ ]view|nearby|for[ ]me))?[ ?.!]*$
    """,
    re.VERBOSE,
)
_ORDER = re.compile(
    "|".join(rf"(?P<{order}>\b(?:{words})(?: to me| to you)?\b)" for order, words in ORDERS.items())
)
_WHEREABOUTS = re.compile(
    r" (on|in|at|by|near|next to|beside|behind|under|above|in front of|(to the )?(left|right) of)"
    r" (the|my|an?|me|you)\b.*"
)
_CLAUSE = re.compile(r" (that|which|for|to|with) .*")
_NEGATION = re.compile(r"\b(not|no|without|except|other than|but|\w+n['\u2019]t)\b(?!-)")
_VAGUE = {*PLACES, "something", "anything", "thing", "things", "object", "objects", "what", "way"}


@dataclass(frozen=True)
class Meaning:
    """A phrase as it was understood.

    Attributes:
        text: the thing alone: `cup`, of `are my cups on the desk?`
        names: the everyday names that it stands for, if it is a use or a category.
        vague: it describes a thing, and does not name it.
        noun: the thing that it names last, such as `cup` of `red cup`, or "".
        order: one of `ORDERS`, or "".
        ignored: its words of whereabouts.
    """

    text: str
    names: frozenset[str] = frozenset()
    vague: bool = False
    noun: str = ""
    order: str = ""
    ignored: str = ""

    @property
    def understood(self) -> bool:
        """Whether any word of it is known to name or describe a thing."""
        return self.vague or bool(self.noun)


def understand(phrase: str, lexicon: Lookup, own_names: frozenset[str] = frozenset()) -> Meaning:
    """Read a phrase that `clean_name` has cleaned. A known name is taken as it stands."""

    def is_name(text: str) -> bool:
        return text in own_names or ((entry := lexicon(text)) is not None and entry.parent == text)

    if is_name(phrase):
        return Meaning(phrase, noun=phrase)
    text = _ASKING.sub("", phrase) or phrase
    if is_name(text):
        return Meaning(text, noun=text)
    if (negation := _NEGATION.search(text)) and not re.match(r"no \w+ sign", text):
        raise VfssError(f"{negation[0]!r} is not understood: name the thing that you want")
    order, whereabouts = _ORDER.search(text), _WHEREABOUTS.search(text)
    text = " ".join(_ORDER.sub("", _WHEREABOUTS.sub("", text)).split()) or text
    text = next((name for name in own_names if text in (f"{name}s", f"{name}es")), text)
    meaning = Meaning(text, noun=text) if is_name(text) else _describe(text, lexicon)
    ignored = whereabouts[0].strip() if whereabouts else ""
    return replace(meaning, order=(order and order.lastgroup) or "", ignored=ignored)


def _describe(text: str, lexicon: Lookup) -> Meaning:
    """Read what is no everyday name: a category, a use, a finer name or a description."""
    singular = noun_of(text, lexicon)
    if (entry := lexicon(singular)) and entry.parent == singular:
        return Meaning(singular, noun=singular)
    if names := names_for_noun(text):
        return Meaning(text, names, vague=True)
    subject = _CLAUSE.sub("", text)
    last = subject.rpartition(" ")[2]
    is_category = bool(names_for_noun(last)) and not lexicon(noun_of(last, lexicon))
    if entry or (singular and not is_category):
        return Meaning(singular, noun=singular)
    words = re.findall(WORD, text)
    if not _VAGUE.isdisjoint(words[:1]):
        return Meaning(text, names_for_use(words), vague=True)
    described = last if len(words) > 1 and words[0] in english().adjectives else ""
    nouns = find_nouns(subject, lexicon) or find_nouns(text, lexicon) or [described]
    return Meaning(text, vague=is_category, noun=nouns[-1])
