from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from skimage import data

from vfss_ros.engines.engine import Device
from vfss_ros.engines.plain_torch import TorchEngine
from vfss_ros.errors import VfssError
from vfss_ros.lexicon.wording import Wording
from vfss_ros.models import Models
from vfss_ros.profiles import DIMENSIONS, PROFILES, TABLE_ROWS
from vfss_ros.segmentation import catseg, catseg_files
from vfss_ros.segmentation.catseg import CatSegSegmenter
from vfss_ros.segmentation.segmenter import Request
from vfss_ros.settings import Settings
from vfss_ros.view import View


def request(*names, **more):
    return Request({name: 10 + index for index, name in enumerate(names)}, **more)


@pytest.fixture
def models(pipeline, engine):
    """Its views come with their cells, so it needs no encoder."""

    def make(profile="realtime", **settings):
        made = Models(Settings(**settings), PROFILES[profile], engine, pipeline.space)
        made.__dict__["encoder"] = None
        return made

    return make


def halves(models, left, right):
    """A view whose cells show one name on the left, and another on the right."""
    columns, rows = models.profile.cells
    vectors = 60 * models.space.vectors_of([left, right])
    cells = np.tile(vectors.repeat(columns // 2, 0), (rows, 1))
    return View(np.zeros((4, 4, 3), np.uint8), models.engine, lambda _: cells)


def winners(scores):
    return scores.ids[scores.grid[0].argmax(0)]


@pytest.mark.parametrize("profile", PROFILES)
def test_the_shipped_model_places_names_on_each_profile_s_cells(models, profile):
    models = models(profile)
    scores = CatSegSegmenter(models).prepare(request("sky", "dog", "car"))(
        halves(models, "dog", "car")
    )
    assert scores.grid.shape == (1, models.profile.slots, *models.profile.cells[::-1])
    assert scores.grid.sum(1).max() <= 1 + 1e-6
    assert not scores.grid[0, 0].any()
    assert (winners(scores)[:, :10] == 11).all()
    assert (winners(scores)[:, -10:] == 12).all()


def test_no_names_leave_everything_unnamed(models):
    models = models()
    scores = CatSegSegmenter(models).prepare(request())(halves(models, "dog", "car"))
    assert (scores.unnamed, scores.grid.any(), scores.ids.any()) == (1.0, False, False)


def test_of_a_full_table_the_right_names_get_slots(models, monkeypatch):
    models = models()
    view, known = halves(models, "dog", "car"), models.space.vectors_of(["dog", "car"])
    others = np.random.default_rng(0).normal(0, DIMENSIONS**-0.5, (TABLE_ROWS - 2, DIMENSIONS))
    monkeypatch.setattr(models.space, "vectors_of", lambda _: np.float32([*others, *known]))
    scores = CatSegSegmenter(models).prepare(request(*map(str, range(TABLE_ROWS))))(view)
    assert winners(scores)[12, [2, -2]].tolist() == [TABLE_ROWS + 8, TABLE_ROWS + 9]


def test_a_model_with_no_caption_module_refuses_captions(models):
    with pytest.raises(VfssError, match=r"text: .* cannot read a caption"):
        CatSegSegmenter(models(text="caption"))


def test_captions_and_adjectives_reach_the_model(models, tmp_path):
    design = catseg_files.Design(backbone="default", frozen=True, text="caption")
    model = catseg_files.build(design, models())
    torch.nn.init.normal_(model.caption_reader.out.weight)
    catseg_files.save(model, design, path := tmp_path / "captions.safetensors")
    models = models(text="caption", catseg_model=str(path))
    segmenter, view = CatSegSegmenter(models), halves(models, "dog", "car")
    wordings = Wording(), Wording("cat"), Wording("bus"), Wording(adjectives={"dog": ("hot",)})
    grids = [segmenter.prepare(request("dog", "car", wording=w))(view).grid for w in wordings]
    assert len({grid.tobytes() for grid in grids}) == len(wordings)


def test_the_paper_s_profile_says_where_its_weights_go(models, tmp_path, monkeypatch):
    def absent(*_, **__):
        raise OSError

    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", absent)
    paper = models()
    paper.settings = Settings(profile="paper")
    with pytest.raises(VfssError, match=r"model_base.pth .*spaces/hamacojr/.* save it as"):
        CatSegSegmenter(paper)


@pytest.fixture
def clip_models(small_base):
    settings = Settings(catseg_model=str(small_base))
    return Models(settings, PROFILES["realtime"], TorchEngine(), None)


def test_the_mask_is_cat_seg_s_own(clip_models, blocks):
    """The figures are from CAT-Seg's own sliding window, given the same weights."""
    scores = CatSegSegmenter(clip_models).prepare(request("dog", "potted plant", "sky"))(
        clip_models.view(blocks)
    )
    slots, confidence = scores.decode(0.0)
    areas = np.bincount(scores.ids[slots.numpy()].ravel(), minlength=13)[10:]
    assert areas == pytest.approx([192588, 121787, 197625], abs=200)
    assert confidence[[30, 320, 600], [700, 400, 90]].tolist() == [120, 110, 100]
    assert scores.grid.sum(1).max() <= 1 + 1e-6
    median = float(confidence.float().median()) / 255
    assert (scores.decode(median)[0] == 0).float().mean() == pytest.approx(0.5, abs=0.05)


def test_clip_takes_a_sliver_in_half_precision(clip_models):
    clip_models.engine.device = Device("cpu", "bf16")
    scores = CatSegSegmenter(clip_models).prepare(request("dog"))(
        clip_models.view(data.chelsea()[:1])
    )
    assert scores.decode(0.0)[0].tolist() == [[1] * 451]


def test_phrases_are_embedded_once_and_the_oldest_forgotten(clip_models, monkeypatch):
    monkeypatch.setattr(catseg, "KEPT_PHRASES", 3)
    segmenter, asked = CatSegSegmenter(clip_models), []
    read = segmenter._model.towers.encode_text
    segmenter._model.towers.encode_text = lambda phrases: asked.extend(phrases) or read(phrases)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(segmenter.prepare, [request("a", "b", "c")] * 4))
    for names in ("ad", "ac", "b"):
        segmenter.prepare(request(*names))
    assert asked == list("abcdb")
