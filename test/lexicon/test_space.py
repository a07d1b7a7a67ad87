import numpy as np
import pytest

from vfss_ros.lexicon.embedding import embed
from vfss_ros.lexicon.entries import DEFAULT_LEXICON, read_lexicon
from vfss_ros.lexicon.space import EmbeddingSpace


@pytest.fixture(scope="module")
def space():
    return EmbeddingSpace(read_lexicon(DEFAULT_LEXICON), engine=None)


def test_a_synonym_means_its_everyday_name_and_a_kind_means_itself(space):
    couch, sofa, dog, husky = space.vectors_of(["couch", "sofa", "dog", "husky"])
    np.testing.assert_array_equal(sofa, couch)
    np.testing.assert_array_equal(husky, embed(["husky"], None)[0])
    np.testing.assert_array_equal(dog, space.vectors[space.names.index("dog")])


def test_common_names_are_likelier(space):
    wall, kettle, walrus = space.priors_of(["wall", "kettle", "giraffe"])
    assert wall > kettle > walrus
    assert space.priors_of(["no such name"]) == [kettle]


@pytest.mark.parametrize(
    ("prompt", "sharpness", "expected"),
    [("husky", 150, "husky"), ("husky", 5, ""), ("dog", 150, ""), ("dog paw", 150, "")],
)
def test_only_a_clear_kind_is_a_finer_name(space, prompt, sharpness, expected):
    assert space.finer_name("dog", sharpness * embed([prompt], None)[0]) == expected
