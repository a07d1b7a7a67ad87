"""Richer text for the segmenter: a caption of the image, or adjectives for its names."""

import re
from collections.abc import Sequence
from functools import partial

from vfss_ros.images.arrays import Image
from vfss_ros.lexicon.text_cache import TextCache
from vfss_ros.lexicon.wording import Wording
from vfss_ros.lexicon.words import english
from vfss_ros.models import Models
from vfss_ros.tagging.language_model import language_model

MAX_ADJECTIVES = 3
MAX_REMEMBERED = 4096
_LEAST_PROBABILITY = 0.025
_CAPTION_TOKENS = 40

_CAPTION = "Write a short caption for this image."
_OF_A_CLASS = "What colour and texture does a {} usually have?", "A {} is usually"
_OF_AN_INSTANCE = "Describe the colour and texture of the {} in one sentence.", "The {} is"

Adjectives = dict[str, tuple[str, ...]]


class Describer:
    """Asks `vlm_model` for what the setting `text` names. Any thread may call.

    Adjectives are not generated. The answer is begun for the model, and the likeliest next words
    that are adjectives are read off. So a name costs one short step, and nothing needs parsing.
    """

    def __init__(self, models: Models) -> None:
        settings, engine = models.settings, models.engine
        self._text, self._seconds = settings.text, settings.vlm_seconds
        self._model = language_model(settings.vlm_model, engine)
        tokens = self._model.tokens_of(sorted(english().adjectives))
        self._words, self._tokens = list(tokens), list(tokens.values())
        self._of_classes = TextCache[tuple[str, ...]](MAX_REMEMBERED)

    def describe(self, image: Image, names: Sequence[str]) -> Wording:
        """Return the words for `image`. Names that `vlm_seconds` does not reach stay plain."""
        if self._text == "caption":
            said = self._model.answer(
                image, _CAPTION, tokens=_CAPTION_TOKENS, seconds=self._seconds
            )
            return Wording(caption=_first_sentence(said))
        # A colour for a person is read as one of skin, and would hide everyone else.
        names = [name for name in names if name not in english().people]
        if self._text == "class_adjectives":
            found = self._of_classes.get(names, partial(self._ask, None, _OF_A_CLASS))
        else:
            found = self._ask(image, _OF_AN_INSTANCE, names)
        return Wording(adjectives={name: found[name] for name in names if found.get(name)})

    def _ask(
        self, image: Image | None, prompt: tuple[str, str], names: Sequence[str]
    ) -> Adjectives:
        steps = self._model.next_tokens(image, *prompt, names, seconds=self._seconds)
        found = {}
        for name, logits in zip(names, steps, strict=False):
            chances, rows = logits.softmax(0)[self._tokens].sort(descending=True)
            likely = [self._words[row] for row in rows[chances >= _LEAST_PROBABILITY]]
            telling = [word for word in likely if word not in name.split()]
            found[name] = tuple(telling[:MAX_ADJECTIVES])
        return found


def _first_sentence(text: str) -> str:
    """Return it on one line, with nothing but words and their punctuation."""
    plain = " ".join(re.findall(r"[\w.,!?'-]+", text))
    return re.split(r"(?<=[.!?]) ", plain, maxsplit=1)[0]
