from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from vfss_ros.cli.main import main
from vfss_ros.evaluation.datasets import IGNORE, Dataset, Sample
from vfss_ros.lexicon.wording import Wording
from vfss_ros.training import catseg
from vfss_ros.training.catseg_caches import keep_features
from vfss_ros.training.catseg_examples import Example, Examples, crop, recolour


@pytest.fixture
def dataset(tmp_path):
    """One photo: red on the left, blue on the right, each its own class."""
    labels = np.zeros((60, 80), np.uint8)
    labels[:, 40:] = 2
    cv2.imwrite(str(tmp_path / "image.png"), np.uint8([[0, 0, 200], [0] * 3, [200, 0, 0]])[labels])
    cv2.imwrite(str(tmp_path / "labels.png"), labels)
    sample = Sample(tmp_path / "image.png", tmp_path / "labels.png", {0: 0, 2: 2})
    return Dataset("made", ("wall-other", "dog", "sky-other"), (sample,))


def examples(dataset, features=None, *, true_labels=False):
    names, size = ["wall", "dog", "sky"], (32, 24)
    return Examples(dataset.samples, [Wording()], names, size, size, features, 10, true_labels)


@pytest.mark.parametrize("seed", range(8))
def test_cropped_labels_lie_on_their_cells(dataset, tmp_path, seed):
    keep_features(tmp_path, dataset.samples, lambda s: [torch.tensor(s.labels[::5, ::5, None])])
    (cells,), labels, *_ = examples(dataset, tmp_path).draw(np.random.default_rng(seed))
    assert cells.shape == (10, 10, 1)
    assert np.array_equal(cells[..., 0], labels[::2, ::2])


@pytest.mark.parametrize("seed", range(8))
def test_augmented_labels_lie_on_their_pixels(dataset, seed):
    (image,), labels, *_ = examples(dataset).draw(np.random.default_rng(seed))
    assert ((image[..., 0] > image[..., 2]).numpy() == (labels == 0)).mean() > 0.95


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 99))
def test_any_photo_gives_a_crop_of_the_right_size(height, width, seed):
    rng = np.random.default_rng(seed)
    photo = rng.integers(0, 256, (height, width, 3), np.uint8)
    image, labels = crop(photo, np.full((height, width), IGNORE, np.int32), (16, 12), rng)
    assert recolour(image, rng).shape == (12, 16, 3)
    assert np.array_equal(labels, np.full((12, 16), IGNORE))


def test_a_batch_is_asked_about_its_own_classes_with_each_photo_s_adjectives(dataset):
    batch = [
        Example([], np.int32([[label, IGNORE]]), Wording("", words), np.random.default_rng(0))
        for label, words in (
            (0, {"wall": ("red",)}),
            (2, {"sky": ("grey",)}),
            (2, {"sky": ("blue",)}),
        )
    ]
    loss_inputs = examples(dataset, true_labels=True).collate(batch)
    assert [lesson.phrases for lesson in loss_inputs[1:]] == [
        ["red wall", "grey sky"],
        ["red wall", "blue sky"],
    ]
    assert [lesson.labels.tolist() for lesson in loss_inputs[:2]] == [[[0, IGNORE]], [[1, IGNORE]]]
    assert examples(dataset).collate(batch)[1].phrases == ["red wall", "dog", "grey sky"]


def test_a_second_run_asks_neither_the_backbone_nor_the_describer(dataset, tmp_path, monkeypatch):
    asked = []

    class Describer:
        def __init__(self, *_):
            pass

        def describe(self, _, names):
            asked.append(names)
            return Wording(caption="house")

    def look(*_):
        asked.append("features")
        return [torch.randn(24, 32, 768)]

    monkeypatch.setattr("vfss_ros.tagging.describer.Describer", Describer)
    monkeypatch.setattr(catseg.CatSegLoss, "look", look)
    options = {"backbone": "default", "profile": "realtime", "frozen": True, "text": "caption"}
    recipe, files = replace(catseg.RECIPE, steps=3, batch_size=1, **options), []
    for _ in range(2):
        catseg.train(dataset, recipe, tmp_path / "out", workers=0)
        files.append(load_file(tmp_path / "out" / "catseg.safetensors"))
        (tmp_path / "out" / "catseg.checkpoint").unlink()
    assert asked == ["features", ["wall", "sky"]]
    assert files[0]["aggregator.head.weight"].any()
    assert files[0]["caption_reader.out.weight"].any()
    assert all(torch.equal(files[0][name], files[1][name]) for name in files[0])


def test_cat_seg_s_options_are_refused_for_the_head(tmp_path, capsys):
    assert main(["train", "head", str(tmp_path), "--out", str(tmp_path), "--true-labels"]) == 1
    assert "--true-labels is only for catseg" in capsys.readouterr().err
