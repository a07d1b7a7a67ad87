import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import jaccard_score

from vfss_ros.evaluation import metrics
from vfss_ros.evaluation.datasets import IGNORE
from vfss_ros.evaluation.matching import HARD, SOFT, Matcher, find_seen, load_sentence_model
from vfss_ros.result import Segmentation
from vfss_ros.vocabulary.registry import Tag, Vocabulary

CLASSES = ["cat", "dog", "sky"]
VECTORS = {
    "cat": (1, 0, 0),
    "dog": (0, 1, 0),
    "sky": (0, 0, 1),
    "husky": (0.6, 0.8, 0),
    "void": (-0.48, -0.6, -0.64),
}
CAT, DOG, SKY, HUSKY, VOID = range(1, 6)


def embed(names):
    return np.array([VECTORS[name] for name in names])


def tally(mask, labels, confidence=255, names=VECTORS):
    mask = np.array([mask], np.uint16)
    vocabulary = Vocabulary().observe(map(Tag, names), 0.0, forget_after=1.0)
    segmentation = Segmentation(mask, np.full(mask.shape, confidence, np.uint8), vocabulary)
    return metrics.count(segmentation, np.array([labels], np.int32), Matcher(CLASSES, embed))


def test_a_synonym_counts_only_down_to_the_threshold():
    counted = tally([CAT, DOG, HUSKY, HUSKY], [0, 1, 1, 0])
    assert metrics.class_ious(counted, HARD) == metrics.class_ious(counted, 0.9) == {0: 50, 1: 50}
    assert metrics.class_ious(counted, 0.8) == pytest.approx({0: 50, 1: 200 / 3})


def test_unmatched_and_unlabelled_pixels_are_wrong_even_for_class_zero():
    counted = tally([0, HUSKY, CAT, CAT], [0, 0, 0, 0])
    assert metrics.class_ious(counted, HARD) == metrics.class_ious(counted, SOFT) == {0: 50}
    assert (metrics.accuracy(counted), metrics.unlabelled(counted)) == (50, 25)


def test_threshold_zero_assigns_every_name():
    assert metrics.class_ious(tally([VOID], [0]), SOFT) == {0: 100}


def test_ignored_pixels_count_for_nothing():
    assert metrics.class_ious(tally([CAT, CAT], [0, IGNORE]), HARD) == {0: 100}
    empty = tally([CAT], [IGNORE])
    assert (metrics.class_ious(empty, HARD), metrics.accuracy(empty)) == ({}, None)


def test_bands_split_the_named_pixels_by_confidence():
    counted = tally([CAT, DOG, CAT, DOG, 0], [0] * 5, confidence=[255, 205, 204, 0, 0])
    bands = [(band.share, band.accuracy) for band in metrics.confidence_bands(counted)]
    assert bands == [(20, 0), (0, None), (0, None), (20, 100), (40, 50)]


def test_the_tagger_is_scored_on_its_tags_whatever_the_mask():
    tallies = [
        tally([0, 0], [0, 1], names=["cat", "husky", "sky"]),
        tally([0], [1], names=["dog", "husky"]),
    ]
    assert metrics.tagger_scores(tallies, HARD) == metrics.TaggerScores(75, 1.5, 0.5)
    assert metrics.tagger_scores(tallies, SOFT) == metrics.TaggerScores(100, 0.5, 0)


@given(
    arrays(int, 24, elements=st.integers(0, 5)),
    arrays(int, 24, elements=st.integers(0, 2)),
    st.integers(1, 23),
    st.sampled_from(
        [(HARD, [9, 0, 1, 2, 9, 9]), (0.5, [9, 0, 1, 2, 1, 9]), (SOFT, [9, 0, 1, 2, 1, 0])]
    ),
)
def test_ious_equal_scikit_learns_however_pixels_are_split_into_images(mask, labels, cut, case):
    threshold, id_to_class = case
    pooled = metrics.pool([tally(mask[:cut], labels[:cut]), tally(mask[cut:], labels[cut:])])
    present = np.unique(labels)
    ious = jaccard_score(labels, np.take(id_to_class, mask), labels=present, average=None)
    expected = dict(zip(present.tolist(), 100 * ious, strict=True))
    assert metrics.class_ious(pooled, threshold) == pytest.approx(expected)


def test_sentence_bert_relates_names_as_a_person_would():
    model = load_sentence_model()
    matches = Matcher(["sofa", "dog", "road"], model).match(["puppy", "couch", "street"])
    assert [match.index for match in matches] == [1, 0, 2]
    seen = find_seen(["aeroplane", "wall", "radiator"], ["airplane", "wall-brick"], model)
    assert seen == [True, True, False]
