import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from skimage import data

from vfss_ros.engines.plain_torch import TorchEngine
from vfss_ros.evaluation.datasets import Dataset, Sample
from vfss_ros.networks.encoder import Head
from vfss_ros.networks.tracker import Tracker
from vfss_ros.profiles import PROFILES
from vfss_ros.training import clips, coco_names, head, tracker
from vfss_ros.training.loop import Recipe


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """One photo: red on the left, blue on the right, each its own class."""
    folder = tmp_path_factory.mktemp("photos")
    labels = np.zeros((300, 400), np.uint8)
    labels[:, 200:] = 1
    image = (
        np.array([[0, 0, 200], [200, 0, 0]], np.uint8)[labels] + data.brick()[:300, :400, None] // 8
    )
    cv2.imwrite(str(folder / "image.png"), image)
    cv2.imwrite(str(folder / "labels.png"), labels)
    sample = Sample(folder / "image.png", folder / "labels.png", {0: 0, 1: 1})
    return Dataset("made", ("wall-brick", "plastic"), (sample,))


@pytest.mark.parametrize("seed", range(10))
def test_a_clip_s_labels_lie_on_its_pixels(dataset, seed):
    clip = clips.draw_clip(dataset.samples, np.random.default_rng(seed))
    red, _, blue = clip.images[0, :, ::2, ::2].astype(int)
    labels = clip.labels[0]
    own = np.isin(labels, (1, 2))
    assert ((red > blue) == (labels == 1))[own].mean() > 0.95
    assert not clip.coarse_scores[0].any()


def test_the_tracker_learns(dataset):
    torch.manual_seed(0)
    loss = tracker.TrackerLoss(Tracker())
    examples = [clips.draw_clip(dataset.samples, np.random.default_rng(seed)) for seed in (0, 1)]
    batch = torch.utils.data.default_collate(examples)
    optimiser = torch.optim.Adam(loss.parameters(), 1e-3)
    before = loss(*batch).item()
    for _ in range(6):
        optimiser.zero_grad()
        loss(*batch).backward()
        optimiser.step()
    assert loss(*batch).item() < 0.9 * before


def test_training_writes_a_head_that_loads(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(head, "PROFILES", {"realtime": PROFILES["realtime"]})
    monkeypatch.setattr(head, "open_engine", lambda _: TorchEngine())  # It converts nothing.
    head.train(dataset, Recipe(4, 2, 1e-3, 0.0), tmp_path, workers=0)
    trained = Head()
    trained.load_state_dict(load_file(tmp_path / "head-realtime.safetensors"))
    assert trained.from_dino.weight.abs().max() > 0
    assert all(value.isfinite().all() for value in trained.state_dict().values())


def test_coco_s_labels_become_plain_words():
    labels = ("wall-brick", "wall-other", "desk-stuff", "window-blind", "hot dog")
    expected = ["brick wall", "wall", "desk", "window blind", "hot dog"]
    assert list(map(coco_names.phrase, labels)) == expected
