"""The tagger `vlm`: the things that an image-text-to-text model says it sees."""

from vfss_ros.lexicon.nouns import as_tag, find_nouns
from vfss_ros.models import Models
from vfss_ros.tagging.language_model import language_model
from vfss_ros.view import View
from vfss_ros.vocabulary.registry import Tag

MAX_TAGS = 32
ANSWER_TOKENS = 96
_QUESTION = "Describe this image."
# A small model goes on from here to the background. Asked for a list, it dwells on one thing.
_OPENING = "In the foreground of this image, there is"


class VlmTagger:
    """Asks `vlm_model` what is in view, and keeps the nouns of its answer."""

    slow = True

    def __init__(self, models: Models) -> None:
        self._lexicon = models.space.entry
        self._seconds = models.settings.vlm_seconds
        self._model = language_model(models.settings.vlm_model, models.engine)

    def tag(self, view: View) -> list[Tag]:
        """Return the names in `view`, in the order in which the model says them."""
        said = self._model.answer(
            view.image, _QUESTION, opening=_OPENING, tokens=ANSWER_TOKENS, seconds=self._seconds
        )
        tags: dict[str, Tag] = {}
        for noun in find_nouns(said, self._lexicon):
            tag = as_tag(noun, self._lexicon)
            tags.setdefault(tag.name, tag)
        return list(tags.values())[:MAX_TAGS]
