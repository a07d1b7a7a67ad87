import hashlib
import shutil
import socket
import threading
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from vfss_ros.engines.engine import Device
from vfss_ros.errors import VfssError
from vfss_ros.model_store.cache import gathering
from vfss_ros.networks.ram import weights
from vfss_ros.networks.ram.model import Sizes
from vfss_ros.settings import Settings
from vfss_ros.tagging import ram
from vfss_ros.view import View

SMALL = Sizes(swin_width=8, swin_depths=(2, 2, 2, 2), swin_heads=(1, 2, 2, 4), width=16)
NAMES, THRESHOLDS = "ram_tag_list.txt", "ram_tag_list_threshold.txt"
TAGS = ["Apple", "bench", "cat", "dog", "egg", "fence"]

# From the authors' RAM_plus: the digest of its full-size state dict, and at `SMALL` sizes its
# probabilities for `seeded` weights and for `picture` through their own transform.
THEIR_DIGEST = "c470322e66af128f"
THEIR_SCORES = [0.838501, 0.826582, 0.811609, 0.835711, 0.86135, 0.827724]


def their_shapes(sizes, tags):
    """The keys and shapes of a state dict of the authors'."""
    shapes = {"label_embed": (51 * tags, 512), "reweight_scale": ()}

    def layer(name, *shape):
        shapes.update({f"{name}.weight": shape, f"{name}.bias": shape[:1]})

    layer("visual_encoder.patch_embed.proj", sizes.swin_width, 3, 4, 4)
    layer("visual_encoder.patch_embed.norm", sizes.swin_width)
    for stage, (depth, heads) in enumerate(zip(sizes.swin_depths, sizes.swin_heads, strict=True)):
        name, wide = f"visual_encoder.layers.{stage}", sizes.swin_width << stage
        for index in range(depth):
            block = f"{name}.blocks.{index}"
            layer(f"{block}.norm1", wide)
            layer(f"{block}.attn.qkv", 3 * wide, wide)
            layer(f"{block}.attn.proj", wide, wide)
            layer(f"{block}.norm2", wide)
            layer(f"{block}.mlp.fc1", 4 * wide, wide)
            layer(f"{block}.mlp.fc2", wide, 4 * wide)
            shapes[f"{block}.attn.relative_position_bias_table"] = (529, heads)
            shapes[f"{block}.attn.relative_position_index"] = (144, 144)
            if index % 2 and stage < 3:
                shapes[f"{block}.attn_mask"] = (64 >> 2 * stage, 144, 144)
        if stage < 3:
            layer(f"{name}.downsample.norm", 4 * wide)
            shapes[f"{name}.downsample.reduction.weight"] = (2 * wide, 4 * wide)
    layer("visual_encoder.norm", wide)
    layer("image_proj", 512, wide)
    wide = sizes.width
    layer("wordvec_proj", wide, 512)
    for index in range(sizes.layers):
        name = f"tagging_head.encoder.layer.{index}"
        layer(f"{name}.crossattention.self.query", wide, wide)
        layer(f"{name}.crossattention.self.key", wide, 512)
        layer(f"{name}.crossattention.self.value", wide, 512)
        layer(f"{name}.crossattention.output.dense", wide, wide)
        layer(f"{name}.crossattention.output.LayerNorm", wide)
        layer(f"{name}.intermediate.dense", 4 * wide, wide)
        layer(f"{name}.output.dense", wide, 4 * wide)
        layer(f"{name}.output.LayerNorm", wide)
    layer("fc", 1, wide)
    return shapes


def digest(shapes):
    return hashlib.sha256(repr(sorted(shapes.items())).encode()).hexdigest()[:16]


def seeded(key, shape):
    values = np.random.default_rng(zlib.crc32(key.encode())).standard_normal(shape, np.float32)
    if key.endswith("weight"):
        values = values / np.sqrt(values[0].size) if len(shape) > 1 else 1 + values / 4
    return torch.tensor(values / 4 if key.endswith("bias") else values, dtype=torch.float32)


def picture():
    coarse = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)
    return coarse.repeat(11, 0).repeat(13, 1)


def save(state):
    torch.save({"model": state, "optimizer": {"state": {}}, "config": {}, "epoch": 0}, "ram.pth")


@pytest.fixture
def state(tmp_path, monkeypatch):
    """A small checkpoint and its lists, in the current folder, and no way to download."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(weights, "SIZES", SMALL)
    monkeypatch.setattr(ram, "LISTS", replace(ram.LISTS, url=(tmp_path / "published").as_uri()))
    Path(NAMES).write_text("\n".join(TAGS))
    Path(THRESHOLDS).write_text("0\n" * len(TAGS))
    state = {key: seeded(key, shape) for key, shape in their_shapes(SMALL, len(TAGS)).items()}
    save(state)
    return state


@pytest.fixture
def published(state, monkeypatch):  # noqa: ARG001
    """Moves the lists to where they are downloaded from."""
    sums = {n: hashlib.sha256(Path(n).read_bytes()).hexdigest() for n in (NAMES, THRESHOLDS)}
    monkeypatch.setattr(ram, "LISTS", replace(ram.LISTS, sha256=tuple(sums.values())))
    (folder := Path("published")).mkdir()
    for name in sums:
        shutil.move(name, folder)
    return folder


def tag(precision="f32"):
    engine = SimpleNamespace(device=Device("cpu", precision), put=np.array, get=np.array)
    tagger = ram.RamTagger(SimpleNamespace(settings=Settings(ram_model="ram.pth"), engine=engine))
    return {found.name: found.score for found in tagger.tag(View(picture(), engine, None))}


def test_the_published_layout_fills_the_full_network_with_nothing_left_over(monkeypatch, caplog):
    shapes = their_shapes(Sizes(), 4585)
    assert digest(shapes) == THEIR_DIGEST
    with torch.device("meta"):
        stored = {key: torch.empty(shape) for key, shape in shapes.items()}
        monkeypatch.setattr(weights, "read_tensors", lambda _: stored)
        model = weights.load_ram(Path("ram.pth"), 4585)
    computed = sum(key.endswith(("_index", "attn_mask")) for key in shapes)
    assert len(model.state_dict()) == len(shapes) - computed
    assert not caplog.records


@pytest.mark.usefixtures("state")
@pytest.mark.parametrize(("precision", "error"), [("f32", 1e-5), ("bf16", 0.02)])
def test_scores_are_those_of_the_authors_code_and_the_likeliest_comes_first(precision, error):
    scores = tag(precision)
    assert [scores[name.lower()] for name in TAGS] == pytest.approx(THEIR_SCORES, abs=error)
    assert list(scores.values()) == sorted(scores.values(), reverse=True)


@pytest.mark.usefixtures("state")
def test_each_tag_has_its_own_threshold():
    margins = np.array([-1, 1, 1, -1, 1, -1]) / 1000
    np.savetxt(THRESHOLDS, THEIR_SCORES + margins)
    assert set(tag()) == {"apple", "dog", "fence"}


@pytest.mark.usefixtures("state")
def test_tags_of_one_spelling_give_one_name_with_the_best_score():
    Path(NAMES).write_text("cat\nCat\n" * 3)
    assert tag() == {"cat": pytest.approx(max(THEIR_SCORES), abs=1e-5)}


@pytest.mark.usefixtures("state")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_as_an_editor_saves_them_give_the_same_tags(encoding):
    clean = tag()
    for path in map(Path, (NAMES, THRESHOLDS)):
        path.write_bytes((path.read_text().replace("\n", " \r\n") + "\r\n\r\n").encode(encoding))
    assert tag() == clean


def test_lists_that_are_not_beside_the_checkpoint_are_downloaded_once(published):
    first = tag()
    shutil.rmtree(published)
    assert len(first) == len(TAGS)
    assert tag() == first


def test_downloaded_lists_are_gathered_for_a_robot(published, monkeypatch):
    first = tag()
    shutil.rmtree(published)
    with gathering(Path("robot")):
        tag()
    monkeypatch.setenv("VFSS_CACHE", "robot")
    assert tag() == first


def test_a_download_with_another_checksum_is_not_kept(published):
    (published / NAMES).write_text("<html>Please log in</html>")
    with pytest.raises(VfssError, match="wrong checksum"):
        tag()
    assert not list(Path("cache").rglob("*.txt"))


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize("trickle", [b"", b"a"], ids=["silent", "slow"])
def test_a_download_that_never_ends_is_given_up(monkeypatch, trickle):
    def serve():
        with suppress(OSError), server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            while not done.wait(0.01):
                connection.sendall(trickle)

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        monkeypatch.setattr(
            ram, "LISTS", replace(ram.LISTS, url=f"http://127.0.0.1:{server.getsockname()[1]}")
        )
        monkeypatch.setattr("vfss_ros.model_store.web_source.DOWNLOAD_SECONDS", 0.2)
        monkeypatch.setenv("no_proxy", "*")
        with pytest.raises(VfssError, match=r"could not be downloaded \(.*timed out"):
            tag()
    done.set()
    assert not list(Path("cache").rglob("*.txt"))


@pytest.mark.usefixtures("state")
def test_a_torch_whose_loader_can_be_made_to_run_code_reads_no_pickle(monkeypatch):
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.5.0a0+nv24.8"))
    with pytest.raises(VfssError, match=r"could run code that is hidden in ram.pth"):
        tag()


def test_lists_that_cannot_be_had_give_one_message_whose_advice_works(published):
    published.rename("elsewhere")
    with pytest.raises(VfssError, match=f"published/{NAMES} and .*published/{THRESHOLDS}") as fault:
        tag()
    folder = str(fault.value).rpartition(" in ")[2].partition(",")[0]
    shutil.copytree("elsewhere", folder, dirs_exist_ok=True)
    assert len(tag()) == len(TAGS)


@pytest.mark.usefixtures("state")
@pytest.mark.parametrize(
    ("names", "thresholds", "message"),
    [
        ("a\nb", "0.5", "has 2 lines, but .* has 1"),
        ("a", "0.5", r"with 1 tags: descriptions is \[306, 512\], not \[51, 512\]"),
        ("a", "high", "threshold.txt: could not convert"),
        ("a", "nan", "from 0 to 1"),
        ("a\n" * 2**20, "0.5", "list.txt is over the limit"),
    ],
    ids=["uneven", "too few", "a word", "nan", "huge"],
)
def test_lists_that_do_not_fit_are_refused(names, thresholds, message):
    Path(NAMES).write_text(names)
    Path(THRESHOLDS).write_text(thresholds)
    with pytest.raises(VfssError, match=message):
        tag()


def test_a_missing_weight_is_never_left_random(state):
    del state["reweight_scale"]
    save(state)
    with pytest.raises(VfssError, match=r"ram.pth is not RAM\+\+.*log_sharpness is missing"):
        tag()


def test_a_deeper_image_encoder_is_refused(state):
    key = "visual_encoder.layers.2.blocks.2.attn.relative_position_bias_table"
    save(state | {key: torch.zeros(529, 2)})
    with pytest.raises(VfssError, match="its image encoder is another"):
        tag()


def test_the_heads_older_name_loads_and_a_spare_weight_is_reported(state, caplog):
    expected = tag()
    older = {key.replace("tagging_head", "vision_multi"): state[key] for key in state}
    save(older | {"text_decoder.bias": torch.zeros(1)})
    assert tag() == expected
    assert "unused weights: text_decoder.bias" in caplog.text
