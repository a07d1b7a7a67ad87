from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from vfss_ros.cli.main import main
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import Tag, Vocabulary


class ChannelPipeline:
    """Gives each pixel the name of its brightest channel, so that results are known exactly."""

    def __init__(self, settings):
        self.settings = settings

    def segment(self, image, classes=None):
        names = classes or self.settings.classes or ("red", "lime", "blue")
        mask = np.minimum(image.argmax(axis=2) + 1, len(names)).astype(np.uint16)
        vocabulary = Vocabulary().observe(map(Tag, names), 0.0, forget_after=1.0)
        return Segmentation(mask, image.max(axis=2), vocabulary)

    def stream(self, classes=None, **_):
        status = SimpleNamespace(checked=lambda: None)
        return nullcontext(
            SimpleNamespace(process=lambda image, _: self.segment(image, classes), status=status)
        )


@pytest.fixture
def vfss(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and returns its exit code and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def channel_pipeline(monkeypatch):
    monkeypatch.setattr("vfss_ros.cli.segment.Pipeline", ChannelPipeline)
    monkeypatch.setattr("vfss_ros.cli.evaluate.Pipeline", ChannelPipeline)
    return ChannelPipeline
