import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = [
    path
    for path in (ROOT / "vfss_ros").rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_a_wheel_from_the_source_distribution_holds_every_file(tmp_path):
    shutil.copytree(ROOT / "vfss_ros", tmp_path / "vfss_ros")
    for name in ("MANIFEST.in", "package.xml", "pyproject.toml", "setup.py", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, tmp_path)
    for command in (
        """-c 'from setuptools.build_meta import build_sdist; build_sdist(".")'""",
        "-m pip wheel --no-index --no-deps --no-build-isolation --no-cache-dir *.tar.gz",
    ):
        subprocess.run(f"'{sys.executable}' {command}", shell=True, cwd=tmp_path, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        held = {name for name in wheel.namelist() if name.startswith("vfss_ros/")}
    assert held == {str(path.relative_to(ROOT)) for path in PACKAGE}


def test_the_sources_parse_as_python_3_10():
    sources = [path for path in (*PACKAGE, *ROOT.glob("launch/*")) if path.suffix == ".py"]
    trees = [ast.parse(path.read_bytes(), path, feature_version=(3, 10)) for path in sources]
    assert len(trees) > 100


@pytest.fixture
def install(tmp_path):
    """Runs scripts/install on a made-up machine, and returns each `pip install` with its pins."""

    def run(*, installed="", driver="", index_answers=True):
        stubs = {
            "ldconfig": f"echo {driver}",
            "python3": f"""
                [[ $3 == list ]] && exec echo {installed}
                echo "$*" $(cat $(printf '%s\\n' "$@" | grep ^/)) >>{tmp_path}/log
                [[ $* != *torch-backend* ]] || {str(index_answers).lower()}""",
        }
        for name, text in stubs.items():
            (tmp_path / name).write_text(f"#!/bin/bash\n{text}")
            (tmp_path / name).chmod(0o755)
        variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        subprocess.run([ROOT / "scripts/install", "."], env=variables, check=True)
        return (tmp_path / "log").read_text().splitlines()

    return run


@pytest.mark.parametrize("index_answers", [True, False])
def test_a_machine_without_a_gpu_asks_for_torch_without_cuda_first(install, index_answers):
    _, torch, rest = install(index_answers=index_answers)
    assert re.search(r"--torch-backend cpu .* torch==", torch)
    assert re.search(r"install --constraint \S+ \. .* torch==", rest)


def test_a_machine_with_a_gpu_gets_the_usual_torch(install):
    (only,) = install(driver="libcuda.so.1")
    assert "--torch-backend" not in only


def test_a_torch_that_is_there_is_pinned(install):
    (only,) = install(installed="torch==2.5.0a0+nv24.8")
    assert re.search(r"install --constraint \S+ \. torch==2.5.0a0\+nv24.8$", only)
