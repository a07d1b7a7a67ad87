import functools
import hashlib
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

# Generated messages accept a field of the wrong type unless this is set when they are imported.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

# The nodes of tests that run side by side must not hear each other.
os.environ["ROS_DOMAIN_ID"] = str(60 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))

os.environ["OMP_NUM_THREADS"] = "1"  # torch's idle threads would spin on the other process's core.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "engine" in item.fixturenames:
            item.add_marker(pytest.mark.models)


@pytest.fixture(scope="session", autouse=True)
def _ros_home(tmp_path_factory):
    """Keep nodes from the user's own ids and pins."""
    os.environ["ROS_HOME"] = str(tmp_path_factory.mktemp("ros"))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party datasets, whose licences keep them out of the repository."""
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("VFSS_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip(f"no datasets in {folder}; set VFSS_DATA")
    return folder


@pytest.fixture(scope="session")
def pipeline(engine):
    """The default models on the CPU."""
    from vfss_ros.pipeline import Pipeline, Settings

    return Pipeline(Settings(device="cpu"), engine=engine)


@pytest.fixture(scope="session")
def engine(tmp_path_factory, worker_id):
    """The CPU's engine. It loads each network once, and `accurate` encodes each image once."""
    from vfss_ros.engines.devices import open_engine
    from vfss_ros.engines.engine import Graph
    from vfss_ros.files import atomic_path

    own_folder = tmp_path_factory.getbasetemp()
    run_folder = own_folder if worker_id == "master" else own_folder.parent

    def encode(network, image):
        kept = run_folder / f"{hashlib.sha256(image.tobytes()).hexdigest()}.npy"
        if not kept.exists():
            with atomic_path(kept) as partial, partial.open("wb") as file:
                np.save(file, network(image)[0])
        return (np.load(kept),)

    @functools.cache
    def load_once(graph):
        network, is_slow = load(graph, threads=2), graph == Graph("encoder.Encoder", "accurate")
        return functools.partial(encode, network) if is_slow else network

    engine = open_engine("cpu")
    load, engine.load = engine.load, lambda graph, **_: load_once(graph)
    return engine


@pytest.fixture
def _shared_engine(engine, monkeypatch):
    """Pipelines that would open an engine of their own take the loaded one."""
    monkeypatch.setattr("vfss_ros.pipeline.open_engine", lambda _: engine)


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """Installs a package whose `code` has a class `Tagger` or `Segmenter`, for children too."""

    def install(kind, name, code):
        (info := tmp_path / f"{name}_plugin-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}_plugin\nVersion: 1.0\n")
        entry = f"[vfss_ros.{kind}s]\n{name} = {name}_plugin:{kind.title()}\n"
        (info / "entry_points.txt").write_text(entry)
        (tmp_path / f"{name}_plugin.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return install
