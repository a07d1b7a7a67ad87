import pytest

from vfss_ros.errors import VfssError
from vfss_ros.runtime import export
from vfss_ros.runtime.engine import Graph
from vfss_ros.runtime.files import atomic_path
from vfss_ros.runtime.models import Model

SCORER = Graph("scorer.Scorer", "realtime")


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")

    def write_half():
        with atomic_path(path) as partial:
            partial.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failed_conversion_names_its_cause_and_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    with pytest.raises(
        VfssError, match=r"cannot prepare nothing.Here-1: .*vfss_ros.networks.nothing"
    ):
        export.exported(Graph("nothing.Here"))
    assert not [path for path in tmp_path.glob("networks/*/*") if path.is_dir()]


def test_a_damaged_conversion_is_named_with_the_cure(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    path = export.exported(SCORER)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(VfssError, match=f"{path.parent} is damaged: delete it"):
        engine.load(SCORER, threads=1)


def test_a_model_that_cannot_be_had_is_named_with_the_cure(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(VfssError, match=r"nobody/nothing is not on disk.*vfss prepare"):
        Model("nobody/nothing", "0" * 40).folder()
