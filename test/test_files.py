from pathlib import Path

import pytest

from vfss_ros.files import atomic_path
from vfss_ros.model_store.cache import cache_dir


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")

    def write_half():
        with atomic_path(path) as partial:
            partial.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("written", ["~/models", "models"])
def test_the_cache_is_an_absolute_path_however_it_is_written(written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("VFSS_CACHE", written)
    assert cache_dir() == Path(tmp_path, "models")
