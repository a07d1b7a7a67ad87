from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from skimage import data

from vfss_ros.errors import VfssError
from vfss_ros.kit import Kit
from vfss_ros.runtime.profiles import DIMENSIONS, PROFILES, TABLE_ROWS
from vfss_ros.runtime.torch_engines import TorchEngine
from vfss_ros.runtime.view import View
from vfss_ros.segmentation import catseg, catseg_files
from vfss_ros.segmentation.catseg import CatSegSegmenter
from vfss_ros.segmentation.segmenter import Request
from vfss_ros.settings import Settings
from vfss_ros.vocabulary.wording import Wording


def request(*names, **more):
    return Request({name: 10 + index for index, name in enumerate(names)}, **more)


@pytest.fixture
def kit(pipeline, engine):
    """Its views come with their cells, so it needs no encoder."""

    def make(profile="realtime", **settings):
        made = Kit(Settings(**settings), PROFILES[profile], engine, pipeline.space, 1)
        made.__dict__["encoder"] = None
        return made

    return make


def halves(kit, left, right):
    """A view whose cells show one name on the left, and another on the right."""
    columns, rows = kit.profile.cells
    vectors = 60 * kit.space.vectors_of([left, right])
    cells = np.tile(vectors.repeat(columns // 2, 0), (rows, 1))
    return View(np.zeros((4, 4, 3), np.uint8), kit.engine, lambda _: cells)


def winners(scores):
    return scores.ids[scores.grid[0].argmax(0)]


@pytest.mark.parametrize("profile", PROFILES)
def test_the_shipped_model_places_names_on_each_profile_s_cells(kit, profile):
    kit = kit(profile)
    scores = CatSegSegmenter(kit).prepare(request("sky", "dog", "car"))(halves(kit, "dog", "car"))
    assert scores.grid.shape == (1, kit.profile.slots, *kit.profile.cells[::-1])
    assert scores.grid.sum(1).max() <= 1 + 1e-6
    assert not scores.grid[0, 0].any()
    assert (winners(scores)[:, :10] == 11).all()
    assert (winners(scores)[:, -10:] == 12).all()


def test_no_names_leave_everything_unnamed(kit):
    kit = kit()
    scores = CatSegSegmenter(kit).prepare(request())(halves(kit, "dog", "car"))
    assert (scores.unnamed, scores.grid.any(), scores.ids.any()) == (1.0, False, False)


def test_of_a_full_table_the_right_names_get_slots(kit, monkeypatch):
    kit = kit()
    view, known = halves(kit, "dog", "car"), kit.space.vectors_of(["dog", "car"])
    others = np.random.default_rng(0).normal(0, DIMENSIONS**-0.5, (TABLE_ROWS - 2, DIMENSIONS))
    monkeypatch.setattr(kit.space, "vectors_of", lambda _: np.float32([*others, *known]))
    scores = CatSegSegmenter(kit).prepare(request(*map(str, range(TABLE_ROWS))))(view)
    assert winners(scores)[12, [2, -2]].tolist() == [TABLE_ROWS + 8, TABLE_ROWS + 9]


def test_a_model_with_no_caption_module_refuses_captions(kit):
    with pytest.raises(VfssError, match=r"text: .* cannot read a caption"):
        CatSegSegmenter(kit(text="caption"))


def test_captions_and_adjectives_reach_the_model(kit, tmp_path):
    design = catseg_files.Design(backbone="default", frozen=True, text="caption")
    model = catseg_files.build(design, kit())
    torch.nn.init.normal_(model.caption_reader.out.weight)
    catseg_files.save(model, design, path := tmp_path / "captions.safetensors")
    kit = kit(text="caption", catseg_model=str(path))
    segmenter, view = CatSegSegmenter(kit), halves(kit, "dog", "car")
    wordings = Wording(), Wording("cat"), Wording("bus"), Wording(adjectives={"dog": ("hot",)})
    grids = [segmenter.prepare(request("dog", "car", wording=w))(view).grid for w in wordings]
    assert len({grid.tobytes() for grid in grids}) == len(wordings)


def test_the_paper_s_profile_says_where_its_weights_go(kit, tmp_path, monkeypatch):
    def absent(*_, **__):
        raise OSError

    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", absent)
    paper = replace(kit(), settings=Settings(profile="paper"))
    with pytest.raises(VfssError, match=r"model_base.pth .*spaces/hamacojr/.* save it as"):
        CatSegSegmenter(paper)


@pytest.fixture
def clip_kit(small_base):
    settings = Settings(catseg_model=str(small_base))
    return Kit(settings, PROFILES["realtime"], TorchEngine(), None, 1)


def test_the_mask_is_cat_seg_s_own(clip_kit, blocks):
    """The figures are from CAT-Seg's own sliding window, given the same weights."""
    scores = CatSegSegmenter(clip_kit).prepare(request("dog", "potted plant", "sky"))(
        clip_kit.view(blocks)
    )
    slots, confidence = scores.decode(0.0)
    areas = np.bincount(scores.ids[slots.numpy()].ravel(), minlength=13)[10:]
    assert areas == pytest.approx([192588, 121787, 197625], abs=200)
    assert confidence[[30, 320, 600], [700, 400, 90]].tolist() == [120, 110, 100]
    assert scores.grid.sum(1).max() <= 1 + 1e-6
    median = float(confidence.float().median()) / 255
    assert (scores.decode(median)[0] == 0).float().mean() == pytest.approx(0.5, abs=0.05)


def test_clip_takes_a_sliver_in_half_precision(clip_kit):
    clip_kit.engine.device = "cpu (bf16)"
    scores = CatSegSegmenter(clip_kit).prepare(request("dog"))(clip_kit.view(data.chelsea()[:1]))
    assert scores.decode(0.0)[0].tolist() == [[1] * 451]


def test_phrases_are_embedded_once_and_the_oldest_forgotten(clip_kit, monkeypatch):
    monkeypatch.setattr(catseg, "KEPT_PHRASES", 3)
    segmenter, asked = CatSegSegmenter(clip_kit), []
    read = segmenter._model.towers.read
    segmenter._model.towers.read = lambda phrases: asked.extend(phrases) or read(phrases)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(segmenter.prepare, [request("a", "b", "c")] * 4))
    for names in ("ad", "ac", "b"):
        segmenter.prepare(request(*names))
    assert asked == list("abcdb")
