import os
from pathlib import Path

import pytest
from hypothesis import settings

# Generated messages accept a field of the wrong type unless this is set when they are imported.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Nodes would hear each other, so all tests that start one take turns in a single process."""
    for item in items:
        talks = item.path.parent.name in ("ros", "benchmark")
        item.add_marker(pytest.mark.xdist_group("dds" if talks else "library"))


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
def pipeline():
    """The default models on the CPU."""
    from vfss_ros.pipeline import Pipeline, Settings

    return Pipeline(Settings(device="cpu"))


@pytest.fixture(scope="session")
def engine():
    from vfss_ros.runtime.engine import open_engine

    return open_engine("cpu")
