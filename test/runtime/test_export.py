import os
import shutil
import subprocess
import sys

import pytest

from vfss_ros.errors import VfssError
from vfss_ros.runtime import export, versions
from vfss_ros.runtime.engine import Graph

SCORER = Graph("scorer.Scorer", "realtime")


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VFSS_CACHE", str(cache := tmp_path_factory.mktemp("cache")))
        export.exported(SCORER)
    return cache


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    return tmp_path


def test_a_failed_conversion_names_its_cause_and_is_not_kept(cache):
    with pytest.raises(
        VfssError, match=r"cannot prepare nothing.Here-1: .*vfss_ros.networks.nothing"
    ):
        export.exported(Graph("nothing.Here"))
    assert not [path for path in cache.glob("networks/*/*") if path.is_dir()]


@pytest.mark.parametrize("file", ["model.xml", "model.bin"])
@pytest.mark.parametrize(
    "harm", [lambda data: data[:100], lambda data: data[:-1] + bytes([data[-1] ^ 1])]
)
def test_a_damaged_conversion_is_named_with_the_cure(engine, converted, cache, file, harm):
    shutil.copytree(converted, cache, dirs_exist_ok=True)
    engine.load(SCORER, threads=1)
    (path,) = cache.rglob(file)
    (fresh := cache / "fresh").write_bytes(harm(path.read_bytes()))
    fresh.replace(path)
    with pytest.raises(VfssError, match=f"{path} is damaged: delete it.*vfss prepare"):
        engine.load(SCORER, threads=1)


def test_a_conversion_that_lacks_a_file_is_made_anew(converted, cache, monkeypatch):
    shutil.copytree(converted, cache, dirs_exist_ok=True)
    (weights,) = cache.rglob("model.bin")
    weights.unlink()
    whole = next(converted.rglob("model.bin")).parent
    monkeypatch.setattr(export, "_export_in_child", lambda to, _: shutil.copytree(whole, to))
    assert export.exported(SCORER).with_suffix(".bin").is_file()


def test_a_cache_that_cannot_be_written_is_named_with_the_cure(cache):
    (cache / "networks").touch()
    with pytest.raises(VfssError, match=r"Scorer-realtime-1 is missing .*vfss prepare --to"):
        export.exported(SCORER)


def test_old_versions_go_unless_they_are_recent_or_a_process_holds_them(cache):
    names = [digit * 12 for digit in "0123"] + ["notes"]
    for age, name in enumerate(names):
        (cache / "networks" / name).mkdir(parents=True)
        os.utime(cache / "networks" / name, (0, 1000 - age))
    (current := versions.version_folder()).mkdir()
    os.utime(current, (0, 0))

    def left_by_pruning():
        versions.prune(spare=1)
        return {path.name for path in current.parent.iterdir()}

    held = current.with_name(names[2])
    code = f"from vfss_ros.runtime.versions import *; hold(Path('{held}')); print(); input()"
    command = [sys.executable, "-uc", code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        node.stdout.readline()
        os.utime(held, (0, 0))
        assert left_by_pruning() == {current.name, names[0], held.name, "notes"}
        node.communicate(b"\n")
    assert left_by_pruning() == {current.name, names[0], "notes"}
