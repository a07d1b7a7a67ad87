import os

import numpy as np
import pytest

from vfss_ros.lexicon import vector_cache
from vfss_ros.lexicon.vector_cache import VectorCache
from vfss_ros.profiles import DIMENSIONS

VECTORS = np.eye(DIMENSIONS, dtype=np.float32)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    return tmp_path / "names"


def test_a_vector_outlasts_a_restart_whatever_its_text(folder):
    VectorCache().update({"../门": VECTORS[1]})
    np.testing.assert_array_equal(VectorCache().get("../门"), VECTORS[1])
    assert VectorCache().get("door") is None
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize("content", [b"", b"cut", bytes(3072), b"\xff" * 3072, b"\x7f" * 3072])
def test_a_damaged_file_is_a_miss_and_is_replaced(folder, content):
    VectorCache().update({"door": VECTORS[0]})
    next(folder.iterdir()).write_bytes(content)
    assert VectorCache().get("door") is None
    VectorCache().update({"door": VECTORS[0]})
    np.testing.assert_array_equal(VectorCache().get("door"), VECTORS[0])


def test_with_no_folder_to_write_memory_keeps_the_latest_used(folder, monkeypatch):
    folder.touch()
    monkeypatch.setattr(vector_cache, "IN_MEMORY", 2)
    cache = VectorCache()
    cache.update({"a": VECTORS[0], "b": VECTORS[1]})
    cache.get("a")
    cache.update({"c": VECTORS[2]})
    assert [text for text in "abc" if cache.get(text) is not None] == ["a", "c"]


def test_the_disk_is_bounded_and_keeps_what_was_read(folder, monkeypatch):
    monkeypatch.setattr(vector_cache, "ON_DISK", 10)
    VectorCache().update({f"old {index}": VECTORS[index] for index in range(10)})
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    VectorCache().get("old 0")
    VectorCache().update({f"new {index}": VECTORS[index] for index in range(8)})
    assert len(list(folder.iterdir())) <= 10
    assert [i for i in range(10) if VectorCache().get(f"old {i}") is not None] == [0]
