import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from skimage import data

from vfss_ros.lexicon.entries import DEFAULT_LEXICON, read_lexicon
from vfss_ros.settings import Settings
from vfss_ros.tagging import vlm
from vfss_ros.vocabulary.registry import Tag
from vfss_ros.vocabulary.spelling import clean_name

ENTRIES = {entry.name: entry for entry in read_lexicon(DEFAULT_LEXICON)}
SPACE = SimpleNamespace(entry=ENTRIES.get)
SCRAPS = st.sampled_from(
    [*" ,.-:\n\0\ud800\u202e", "dog", "anvils", "no", "<img>", "../../", "\x1b[2J", '"}', "{}"]
) | st.text(st.characters(), max_size=5)


def tags_when_it_says(text):
    models = SimpleNamespace(
        settings=Settings(), engine=SimpleNamespace(get=np.asarray), space=SPACE
    )
    with pytest.MonkeyPatch.context() as patch:
        model = SimpleNamespace(answer=lambda *_, **__: text)
        patch.setattr(vlm, "language_model", lambda *_: model)
        return vlm.VlmTagger(models).tag(SimpleNamespace(image=np.zeros((2, 2, 3), np.uint8)))


def test_each_name_comes_once_with_the_finer_one_that_was_said_first():
    tags = tags_when_it_says("a husky, two dogs, an anvil and a puppy")
    assert tags == [Tag("dog", fine_name="husky"), Tag("anvil")]


@given(st.lists(SCRAPS, max_size=40).map("".join))
@example("<script>dog</script> /etc/cat\0 ..\\bird\udc80")
@example("dog, " * 2000)
@example(", ".join(list(ENTRIES)[::10]))
def test_whatever_the_model_says_the_names_are_few_and_plain(text):
    tags = tags_when_it_says(text)
    assert len({tag.name for tag in tags}) == len(tags) <= vlm.MAX_TAGS
    for name in filter(None, (name for tag in tags for name in (tag.name, tag.fine_name))):
        assert clean_name(name) == name
        assert re.fullmatch(r"[a-z][a-z0-9 -]*", name)


def test_the_default_model_names_a_cat(engine):
    models = SimpleNamespace(settings=Settings(vlm_seconds=600), engine=engine, space=SPACE)
    tags = vlm.VlmTagger(models).tag(SimpleNamespace(image=data.chelsea()))
    assert tags[0].name == "cat"
