import json

import pytest
from PIL import Image
from skimage import data

from vfss_ros.cli.main import main
from vfss_ros.errors import VfssError
from vfss_ros.settings import Settings

TAGGER = """
from vfss_ros.vocabulary.registry import Tag

class Tagger:
    slow = False

    def __init__(self, models):
        pass

    def tag(self, view):
        return [Tag("pet")]
"""
SEGMENTER = """
import numpy as np
from vfss_ros.segmentation.segmenter import Scores

class Segmenter:
    def __init__(self, models):
        self.profile, self.engine = models.profile, models.engine

    def prepare(self, request):
        ids = np.zeros(self.profile.slots, np.uint16)
        ids[1] = next(iter(request.ids.values()))
        grid = np.zeros((1, self.profile.slots, *self.profile.cells[::-1]), np.float32)
        grid[0, 1, :, : self.profile.cells[0] // 2] = 1
        return lambda view, earlier=None: Scores(self.engine.put(grid), ids, unnamed=0.5)
"""


@pytest.mark.usefixtures("_shared_engine")
def test_another_package_supplies_the_tagger_and_the_segmenter(install_plugin, tmp_path):
    install_plugin("tagger", "pets", TAGGER)
    install_plugin("segmenter", "left", SEGMENTER)
    Image.fromarray(data.chelsea()).save(photo := tmp_path / "cat.png")
    options = ["--tagger", "Pets", "--segmenter", "left", "--profile", "realtime"]
    assert main(["segment", str(photo), "--out", str(tmp_path / "out"), *options]) == 0
    (pet,) = json.loads((tmp_path / "out/cat.json").read_text())["classes"]
    mask = Image.open(tmp_path / "out/cat.png")
    assert (pet["name"], mask.getpixel((50, 150)), mask.getpixel((400, 150))) == ("pet", 1, 0)


def test_an_unknown_name_is_refused_with_those_that_are_installed(install_plugin):
    install_plugin("tagger", "pets", TAGGER)
    with pytest.raises(VfssError, match=r"^tagger: .*lexicon, ram, cased, vlm, pets"):
        Settings(tagger="pest")
    with pytest.raises(VfssError, match=r"^segmenter: .*dense, catseg \(got 'pets'"):
        Settings(segmenter="pets")
