from types import SimpleNamespace

import numpy as np
import pytest
import torch
from skimage import data

from vfss_ros.lexicon.wording import Wording
from vfss_ros.settings import Settings
from vfss_ros.tagging import describer
from vfss_ros.tagging.describer import Describer

IMAGE = np.zeros((2, 2, 3), np.uint8)


class StubModel:
    """Expects the same next words after any name, and notes which names it was asked about."""

    def __init__(self):
        self.chances = {"made": 0.3, "the": 0.2, "visible": 0.2, "red": 0.1, "wooden": 0.19}
        self.chances["blue"] = 0.01
        self.asked = []

    def tokens_of(self, words):
        return {word: token for token, word in enumerate(self.chances) if word in words}

    def next_tokens(self, _image, _question, _opening, names, **_):
        for name in names:
            self.asked.append(name)
            yield torch.tensor(list(self.chances.values())).log()

    def answer(self, *_, **__):
        return " A <b>red</b>\0\n\ud800door. It is shut."


@pytest.fixture
def stub_model(monkeypatch):
    model = StubModel()
    monkeypatch.setattr(describer, "language_model", lambda *_: model)
    return model


def describing(text):
    return Describer(SimpleNamespace(settings=Settings(text=text), engine=SimpleNamespace()))


@pytest.mark.usefixtures("stub_model")
def test_only_likely_adjectives_that_add_something_come_out_best_first():
    wording = describing("instance_adjectives").describe(IMAGE, ["door", "red wine", "person"])
    assert wording == Wording(adjectives={"door": ("wooden", "red"), "red wine": ("wooden",)})


def test_a_class_is_asked_about_once_until_it_is_crowded_out(stub_model, monkeypatch):
    monkeypatch.setattr(describer, "MAX_REMEMBERED", 2)
    describe = describing("class_adjectives").describe
    for names in (["door", "cup"], ["cup", "door"], ["cup", "box"], ["door"]):
        assert list(describe(IMAGE, names).adjectives) == names
    assert stub_model.asked == ["door", "cup", "box", "door"]


@pytest.mark.usefixtures("stub_model")
def test_a_caption_is_one_plain_sentence():
    assert describing("caption").describe(IMAGE, []) == Wording("A b red b door.")


def test_the_default_model_sees_the_colour_of_a_motorcycle(engine):
    seeing = Describer(
        SimpleNamespace(
            settings=Settings(text="instance_adjectives", vlm_seconds=600), engine=engine
        )
    )
    wording = seeing.describe(data.stereo_motorcycle()[0], ["motorcycle"])
    assert wording.phrase("motorcycle") == "red motorcycle"
