"""scripts/install on made-up machines, with stand-ins for nvidia-smi, pip and uv."""

import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts/install"
JETPACK = "torch==2.5.0a0+872d972e41.nv24.8 torchvision==0.20.0a0+afc54f7"


@pytest.fixture
def install(tmp_path):
    """Returns the exit code, what was said, each install, the build asked of uv and the pins."""
    for tool in (
        "bash",
        "cat",
        "cp",
        "dirname",
        "grep",
        "mktemp",
        "realpath",
        "rm",
        "sort",
        "tail",
    ):
        (tmp_path / tool).symlink_to(shutil.which(tool))

    def run(*, installed="", gpus=None, index_answers=True):
        stubs = {
            "python3": f"""
                [[ $3 == list ]] && printf '%s\\n' {installed} && exit
                echo "${{*:2}}" >>log
                [[ $4 != --constraint ]] || grep -v '^#' "$5" >pins
                [[ $2 != uv ]] || {str(index_answers).lower()}"""
        }
        if gpus is not None:
            stubs["nvidia-smi"] = f"echo '{gpus}'; [[ '{gpus}' == [0-9]* ]]"
        for name, text in stubs.items():
            (tmp_path / name).write_text(f"#!/bin/bash\n{text}")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "pins").touch()
        options = {"cwd": tmp_path, "env": {"PATH": tmp_path}, "capture_output": True, "text": True}
        done = subprocess.run([SCRIPT, "."], check=False, **options)
        log = (tmp_path / "log").read_text()
        return SimpleNamespace(
            code=done.returncode,
            said=done.stderr,
            calls=log.splitlines(),
            build="".join(re.findall(r"--torch-backend (\w+)", log)),
            pins=(tmp_path / "pins").read_text().splitlines(),
        )

    return run


@pytest.mark.parametrize(
    ("gpus", "build", "warning"),
    [
        (None, "cpu", ""),
        ("7.5, 580.65.06", "", ""),
        ("12.0, 590.44.01", "", ""),
        ("8.6, 575.57.08", "cu126", ""),
        ("9.0, 525.60.13", "cu126", ""),
        ("7.0, 580.65.06", "cu126", ""),
        ("5.0, 535.183.01", "cu126", ""),
        ("12.0, 580.65.06\n6.1, 580.65.06", "", ""),
        ("12.0, 570.86.10", "cpu", "(12.0, 570.86.10)"),
        ("8.6, 515.43.04", "cpu", "(8.6, 515.43.04)"),
        ("3.5, 470.256.02", "cpu", "(3.5, 470.256.02)"),
        ("8.7, 540.4.0", "cpu", "NVIDIA's own torch"),
        ("NVIDIA-SMI has failed", "cpu", "NVIDIA-SMI has failed"),
    ],
)
def test_the_build_of_torch_suits_the_gpu_and_its_driver(install, gpus, build, warning):
    done = install(gpus=gpus)
    assert (done.code, done.build, bool(done.said)) == (0, build, bool(warning))
    assert warning in done.said
    assert done.pins == ["torch==2.14.1", "torchvision==0.29.1"]


@pytest.mark.parametrize(("gpus", "code"), [(None, 0), ("6.1, 535.183.01", 1)])
def test_the_usual_build_stands_in_for_a_missing_one_only_without_a_gpu(install, gpus, code):
    done = install(gpus=gpus, index_answers=False)
    assert (done.code, bool(done.pins)) == (code, not code)
    assert "could not be downloaded" in done.said


@pytest.mark.parametrize(
    ("numpy", "pin"),
    [
        ("numpy==1.26.1", "numpy==1.26.1"),
        ("numpy==2.2.6", "numpy==2.2.6"),
        ("numpy==1.21.5", 'numpy<2; python_version<"3.13"'),
        ("", 'numpy<2; python_version<"3.13"'),
    ],
)
def test_a_torch_that_is_there_keeps_its_numpy_and_gets_a_transformers_to_suit(install, numpy, pin):
    done = install(installed=f"{numpy} {JETPACK}", gpus="8.7, 540.4.0")
    assert (done.code, done.said, done.build) == (0, "", "")
    assert done.pins == [*JETPACK.split(), pin]
    assert done.calls[-1].endswith(" . transformers[torch]")


def test_pip_is_brought_up_to_date_first(install):
    assert install().calls[0] == "pip install --quiet pip>=22.3"
