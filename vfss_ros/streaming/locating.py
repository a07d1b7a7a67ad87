"""Where a phrase is: as the mask has it, or else by a search of its own."""

from collections.abc import Callable

import numpy as np

from vfss_ros.lexicon.entries import Entry
from vfss_ros.lexicon.nouns import Lookup, as_tag
from vfss_ros.lexicon.phrases import Meaning, understand
from vfss_ros.models import Models
from vfss_ros.result import Location, Segmentation
from vfss_ros.segmentation.masks import CoarseMask, enlarge
from vfss_ros.segmentation.phrase_search import PhraseSearch
from vfss_ros.segmentation.segmenter import Query
from vfss_ros.settings import Settings
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import NamedClass, Tag, Vocabulary
from vfss_ros.vocabulary.spelling import clean_name

_LEAST_OF_A_PHRASE = 0.45


def locate(
    models: Models,
    phrase: str,
    view: View,
    labels: Segmentation,
    settings: Settings,
    search: Callable[[View, Query, float], CoarseMask],
    *,
    up_to_date: bool = True,
) -> Location:
    """Mark `phrase` with id 1 in `view`, which the segmenter gave `labels`.

    Only what the segmenter did not look for is searched for, by way of `search`. That includes all
    that is not in the mask, unless its keyframe is `up_to_date`.
    """
    phrase, space, active = clean_name(phrase), models.space, labels.vocabulary.active

    def lexicon(name: str) -> Entry | None:
        return space.entry(name) or space.rivals.entry(name)

    meaning = understand(phrase, lexicon, frozenset(known.name for known in active))
    vocabulary = Vocabulary().observe([Tag(phrase)], 0.0, forget_after=0.0)
    shown = [known.id for known in labels.classes if _is_meant(known, meaning, lexicon)]
    name = _plain_name(meaning.text, lexicon)
    judged = {*settings.blocks, *(known.name for known in active if up_to_date)}
    if shown or view.thumbnail.blankness or name in {_plain_name(each, lexicon) for each in judged}:
        mask = np.isin(labels.mask, shown).astype(np.uint16)
        confidence = labels.confidence * mask.astype(np.uint8)
    else:
        query = models.shared(PhraseSearch).prepare(meaning)
        found = enlarge(models, view, search(view, query, _LEAST_OF_A_PHRASE), vocabulary)
        mask, confidence = found.mask, found.confidence
    parent = as_tag(meaning.noun, lexicon).name
    similar = not mask.any() and any(known.name == parent for known in labels.classes)
    facts = vocabulary, view.turns, labels.trouble
    return Location(mask, confidence, *facts, meaning=meaning, similar=parent * similar)


def _plain_name(name: str, lexicon: Lookup) -> str:
    """Give one spelling to `sofa` and `couch`, but not to `husky` and `dog`."""
    entry = lexicon(name)
    return entry.parent if entry and entry.relation == "synonym" else name


def _is_meant(known: NamedClass, meaning: Meaning, lexicon: Lookup) -> bool:
    """Tell whether `meaning` is the name of a class, a broader word for it, or its finer name."""
    names = {known.name, known.fine_name, as_tag(known.name, lexicon).name}
    return not names.isdisjoint({meaning.text, _plain_name(meaning.text, lexicon), *meaning.names})
