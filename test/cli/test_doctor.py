import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from vfss_ros.installation_checks import check_torch
from vfss_ros.model_store.checksums import write_checksum
from vfss_ros.model_store.receipts import write_receipt
from vfss_ros.model_store.sources import DINO, SIGLIP


@pytest.fixture
def broken(tmp_path, monkeypatch):
    """Puts a module of the given text in front of the real one."""
    monkeypatch.syspath_prepend(tmp_path)
    return lambda name, text: (tmp_path / f"{name}.py").write_text(text)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A prepared folder with tiny stand-ins for the models, and nothing in Hugging Face's."""
    monkeypatch.setenv("VFSS_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    paths = [tmp_path / "checkpoints/a/b/tagger.pth"]
    for model in (SIGLIP, DINO):
        paths += [tmp_path / "models" / model.repository / model.commit / f for f in model.files]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
        write_checksum(path)
    write_receipt("profile paper", "", paths)
    return tmp_path


@pytest.mark.usefixtures("cache")
def test_a_sound_machine_has_no_fault(vfss):
    code, out, _ = vfss("doctor")
    passed = {line.split()[1] for line in out.splitlines() if line.startswith("ok")}
    assert (code, passed) == (0, {"python", "torch", "device", "models", "ros", "dds"})


@pytest.mark.parametrize(
    ("module", "text", "check", "message"),
    [
        (
            "cv2",
            "raise ImportError('no libGL')",
            "python",
            "cv2 does not load: ImportError: no lib",
        ),
        ("jinja2", "__version__ = '3.0.3'", "python", "jinja2 is 3.0.3, but transformers needs"),
        (
            "transformers",
            "__version__, is_torch_available = '5.20.0', lambda: False",
            "torch",
            "transformers 5.20.0 needs a later torch",
        ),
        ("torch", "raise OSError('no libcudnn')", "torch", "no libcudnn"),
        ("torch", "import os; os.kill(os.getpid(), 9)", "torch", "broke off: exit code -9"),
        ("openvino", "raise RuntimeError('no plugin')", "device", "no plugin"),
        ("rclpy", "import rclpy._rclpy_pybind11", "ros", "the Python that it was built for"),
        ("vision_msgs", "", "ros", "rosdep install"),
    ],
)
def test_a_broken_library_is_a_fault_with_a_fix(vfss, broken, module, text, check, message):
    broken(module, text)
    code, out, _ = vfss("doctor", "--only", check)
    assert code == 1
    assert message in out
    assert [line.split()[0] for line in out.splitlines()[-2:]] == ["fault", "->"]


def test_a_middleware_that_is_not_installed_is_a_fault_with_a_fix(vfss, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_absent_cpp")
    code, out, _ = vfss("doctor", "--only", "dds")
    assert code == 1
    assert "unset RMW_IMPLEMENTATION" in out


def test_a_python_with_no_library_at_all_is_told_what_to_install():
    command = [sys.executable, "-ES", "-m", "vfss_ros.cli.doctor"]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "")
    assert "there is no PIL, av, cachetools, cv2" in done.stdout
    assert "scripts/install" in done.stdout
    assert "advice ros    there is no ROS" in done.stdout


def test_each_missing_or_damaged_file_is_named(vfss, cache):
    (damaged := next(cache.glob("models/google/*/*/model.safetensors"))).write_text("other")
    (lost := next(cache.rglob("tagger.pth"))).unlink()
    code, out, _ = vfss("doctor", "--only", "models")
    assert (code, out.count("fault"), out.count("run `vfss prepare`")) == (1, 2, 2)
    assert f"{damaged} is damaged" in out
    assert f"{lost} cannot be read" in out


def test_models_that_were_never_fetched_are_a_fault(vfss, cache, monkeypatch):
    monkeypatch.setenv("VFSS_CACHE", str(cache / "empty"))
    code, out, _ = vfss("doctor", "--only", "models")
    assert (code, out.count("is not on disk\n")) == (1, 2)


def test_a_torch_that_was_built_for_another_numpy_is_a_fault(monkeypatch):
    # What torch raises when NumPy's interface did not load.
    monkeypatch.setattr(
        "torch.Tensor.numpy", Mock(side_effect=RuntimeError("Numpy is not available"))
    )
    *_, finding = check_torch()
    assert finding.level == "fault"
    assert "pip install 'numpy<2'" in finding.fix
