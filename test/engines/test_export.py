import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest

from vfss_ros.engines import export
from vfss_ros.engines.cpu import CpuEngine
from vfss_ros.engines.engine import Graph
from vfss_ros.errors import VfssError
from vfss_ros.model_store import versions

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
def test_a_damaged_conversion_is_named_with_the_fix(converted, cache, file, harm):
    shutil.copytree(converted, cache, dirs_exist_ok=True)
    CpuEngine().load(SCORER, threads=1)
    (path,) = cache.rglob(file)
    (fresh := cache / "fresh").write_bytes(harm(path.read_bytes()))
    fresh.replace(path)
    with pytest.raises(VfssError, match=f"{path} is damaged: delete it.*vfss prepare"):
        CpuEngine().load(SCORER, threads=1)


def test_a_conversion_that_lacks_a_file_is_made_anew(converted, cache, monkeypatch):
    shutil.copytree(converted, cache, dirs_exist_ok=True)
    (weights,) = cache.rglob("model.bin")
    weights.unlink()
    whole = next(converted.rglob("model.bin")).parent
    monkeypatch.setattr(export, "_export_in_child", lambda to, *_: shutil.copytree(whole, to))
    assert export.exported(SCORER).with_suffix(".bin").is_file()


def test_a_cache_that_cannot_be_written_is_named_with_the_fix(cache):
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
    code = f"from vfss_ros.model_store.versions import *; hold(Path('{held}')); print(); input()"
    command = [sys.executable, "-uc", code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        node.stdout.readline()
        os.utime(held, (0, 0))
        assert left_by_pruning() == {current.name, names[0], held.name, "notes"}
        node.communicate(b"\n")
    assert left_by_pruning() == {current.name, names[0], "notes"}


def test_a_change_to_anything_that_a_network_imports_makes_a_new_version():
    graph, hashed = grimp.build_graph("vfss_ros", cache_dir=None), set(versions.source_files())
    networks = [m for m in graph.find_children("vfss_ros.networks") if not graph.find_children(m)]
    used = set(networks).union(*map(graph.find_upstream_modules, networks))
    only_find_files = ("vfss_ros.errors", "vfss_ros.files", "vfss_ros.model_store")
    files = {Path(find_spec(name).origin) for name in used if not name.startswith(only_find_files)}
    assert len(files) > 10
    assert files <= hashed


def test_a_source_that_has_moved_is_an_error_and_not_a_stale_version(monkeypatch):
    monkeypatch.setattr(versions, "SOURCES", ("profiles", "shapes"))
    with pytest.raises(ModuleNotFoundError):
        versions._fingerprint.__wrapped__()


def test_an_edited_source_makes_a_new_version(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "source_files", lambda: [tmp_path / "network.py"])
    fingerprints = set()
    for text in "a = 1", "a = 2":
        (tmp_path / "network.py").write_text(text)
        fingerprints.add(versions._fingerprint.__wrapped__())
    assert len(fingerprints) == 2
