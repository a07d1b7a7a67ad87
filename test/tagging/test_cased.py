import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from vfss_ros.lexicon.embedding import embed
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, read_lexicon
from vfss_ros.lexicon.space import EmbeddingSpace
from vfss_ros.settings import Settings
from vfss_ros.tagging.cased import CasedTagger, regions
from vfss_ros.tagging.cased_database import Database


@pytest.fixture(scope="module")
def space(engine):
    return EmbeddingSpace(read_lexicon(DEFAULT_LEXICON), engine)


@pytest.fixture
def tag(engine, space, tmp_path):
    """Tags cells that show `shown` exactly. Each text of the database lies on the given name."""

    def run(shown, texts=None):
        path = tmp_path / "own.npz"
        if texts:
            Database(list(texts), embed(list(texts.values()), engine)).save(path)
        settings = Settings(cased_database=str(path) if texts else "")
        models = SimpleNamespace(settings=settings, engine=engine, space=space, encoder=None)
        return CasedTagger(models).tag(SimpleNamespace(cells=100 * embed(shown, engine)))

    return run


def test_without_a_database_regions_get_the_lexicons_names_largest_first(tag):
    tags = tag(["husky"] * 2 + ["grass"] * 40 + ["sky"] * 20)
    assert [(t.name, t.fine_name) for t in tags] == [("grass", ""), ("sky", ""), ("dog", "husky")]


def test_a_noun_that_two_captions_have_goes_before_one_that_fits_better(tag):
    captions = {"a photo of a cat.": "dog", "two cats play.": "dog", "a dog runs.": "dog"}
    assert [t.name for t in tag(["dog"] * 4, captions)] == ["cat"]


def test_kinds_of_one_thing_count_as_a_repeat_beside_a_term(tag):
    texts = {"a husky runs.": "dog", "a puppy sleeps.": "dog", "banana": "banana"}
    assert [t.name for t in tag(["dog"] * 4, texts)] == ["dog"]


def test_among_the_candidates_the_image_outweighs_the_captions(tag):
    captions = {"a cat and a dog.": "cat", "dogs chase the cats.": "cat"}
    assert [t.name for t in tag(["dog"] * 4, captions)] == ["dog"]


def test_a_term_is_a_name_though_no_dictionary_has_it(tag):
    terms = {"cobot arm": "cobot arm", "bananas": "banana"}
    assert [t.name for t in tag(["cobot arm"] * 5 + ["banana"] * 4, terms)] == [
        "cobot arm",
        "banana",
    ]


def test_captions_without_nouns_give_no_names(tag):
    assert tag(["dog"] * 4, {"it is what it is.": "dog"}) == []


def test_one_odd_cell_is_a_region_of_its_own():
    cells = np.array([[1, 0]] * 99 + [[0, 1]], np.float32)
    assert regions(cells, 5).tolist() == [[1, 0], [0, 1]]


def test_it_finds_a_real_cat_without_torch():
    code = """
import sys
from skimage import data
from vfss_ros.pipeline import Pipeline, Settings
settings = Settings(tagger="cased", profile="realtime", device="cpu")
result = Pipeline(settings).segment(data.chelsea())
print(result.classes[0].name, "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "cat False\n"
