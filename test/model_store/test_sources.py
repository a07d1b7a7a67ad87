import hashlib
import os
import shutil
import subprocess
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors.numpy import save

from vfss_ros.errors import VfssError
from vfss_ros.model_store import checksums
from vfss_ros.model_store.cache import cache_dir, gathering
from vfss_ros.model_store.sources import ModelSource, find_model

MODEL = ModelSource("owner/model", "1" * 40)
WEIGHTS = save({"weight": np.arange(100, dtype=np.float32)})
FILES = {"config.json": b"{}\n", "model.safetensors": WEIGHTS, "old.pth": b"pickle"}
WAYS = [
    lambda: MODEL.folder() / "model.safetensors",
    lambda: find_model("owner/model") / "model.safetensors",
    lambda: find_model("owner/model/model.safetensors", "setting", "usual.pth"),
]


@pytest.fixture(autouse=True)
def snapshot(tmp_path, monkeypatch):
    """A model as Hugging Face's client stores it, an empty cache, and no way to download."""
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    root = tmp_path / "hub" / "models--owner--model"
    folder = root / "snapshots" / MODEL.commit
    for each in (folder, root / "blobs", root / "refs"):
        each.mkdir(parents=True)
    (root / "refs" / "main").write_text(MODEL.commit)
    for name, data in FILES.items():
        # What `git hash-object` says of the small file, and the SHA-256 of the large ones.
        small = "0967ef424bce6791893e9a57bb952f80fd536e93"
        blob = small if name == "config.json" else hashlib.sha256(data).hexdigest()
        (root / "blobs" / blob).write_bytes(data)
        (folder / name).symlink_to(f"../../blobs/{blob}")
    return folder


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


def test_a_model_that_cannot_be_had_is_named_with_the_fix():
    with pytest.raises(VfssError, match=r"nobody/nothing is not on disk.*vfss prepare"):
        ModelSource("nobody/nothing", "0" * 40).folder()


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(MODEL.files), st.integers(0, 10**6), st.booleans())
def test_any_flipped_bit_or_cut_is_refused_by_name(snapshot, file, place, cut):
    data, path = FILES[file], snapshot / file
    assert MODEL.folder() == snapshot
    path.write_bytes(data[: place % len(data)] if cut else flipped(data, place % (8 * len(data))))
    with pytest.raises(VfssError, match=f"{path.resolve()} is damaged: delete it.*vfss prepare"):
        MODEL.folder()
    path.write_bytes(data)


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    """Makes the weights count as large, and lists each time that they are hashed."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(checksums, "QUICK_BYTES", 100)
    digest = Mock(wraps=checksums._digest)
    monkeypatch.setattr(checksums, "_digest", digest)
    return lambda: sum(call.args[0].suffix == ".safetensors" for call in digest.call_args_list)


def test_a_large_file_is_hashed_at_the_first_start_and_when_gathered(hashed):
    MODEL.folder()
    MODEL.folder()
    assert hashed() == 1
    with gathering():
        MODEL.folder()
    assert hashed() == 2


@pytest.mark.usefixtures("hashed")
def test_a_large_file_that_keeps_its_length_and_date_is_refused_for_one_bit(snapshot):
    MODEL.folder()
    before = (path := snapshot / "model.safetensors").stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # The file system's clock is coarse.
        path.write_bytes(flipped(WEIGHTS, 8 * len(WEIGHTS) - 1))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for _ in range(2):
        with pytest.raises(VfssError, match="is damaged"):
            MODEL.folder()


def test_with_nowhere_to_keep_the_outcome_a_large_file_is_hashed_at_each_start(hashed, tmp_path):
    (tmp_path / "home").touch()
    MODEL.folder()
    MODEL.folder()
    assert hashed() == 2


def test_weights_without_a_checksum_are_refused_when_cut_short(tmp_path):
    (path := tmp_path / "own.safetensors").write_bytes(WEIGHTS[:-1])
    with pytest.raises(VfssError, match="is damaged"):
        checksums.verify(path, thorough=False)


@pytest.mark.parametrize("way", WAYS)
def test_a_gathered_model_is_found_and_checked_wherever_it_is_moved(way, tmp_path, monkeypatch):
    with gathering(tmp_path / "gathered"):
        way()
    assert cache_dir() == tmp_path / "cache"
    shutil.rmtree(tmp_path / "hub")
    monkeypatch.setenv("VFSS_CACHE", str((tmp_path / "gathered").rename(tmp_path / "moved")))
    path = way()
    assert path.read_bytes() == WEIGHTS
    assert not list(cache_dir().rglob("*.pth"))
    subprocess.run(["sha256sum", "--check", f"{path}.sha256"], cwd=path.parent, check=True)
    path.write_bytes(flipped(WEIGHTS, 2000))
    with pytest.raises(VfssError, match=f"{path} is damaged"):
        way()


@pytest.mark.parametrize("way", WAYS)
def test_damage_is_not_gathered(way, snapshot, tmp_path):
    (snapshot / "model.safetensors").write_bytes(flipped(WEIGHTS, 2000))
    with pytest.raises(VfssError, match=r"blobs/\w+ is damaged"), gathering(tmp_path / "gathered"):
        way()
    assert not list(tmp_path.glob("gathered/**/model.safetensors"))


def test_a_checkpoint_that_was_saved_by_hand_is_gathered(tmp_path):
    (kept := tmp_path / "cache/checkpoints/owner/other/a.pth").parent.mkdir(parents=True)
    kept.write_bytes(b"mine")
    with gathering(tmp_path / "gathered"):
        path = find_model("spaces/owner/other/a.pth", "setting", "usual.pth")
    assert path.is_relative_to(tmp_path / "gathered")
    assert path.read_bytes() == b"mine"
