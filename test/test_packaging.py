import ast
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = [
    path
    for path in (ROOT / "vfss_ros").rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_a_wheel_from_the_source_distribution_holds_every_file(tmp_path):
    for name in ("vfss_ros", "msg", "scripts"):
        shutil.copytree(ROOT / name, tmp_path / name, symlinks=True)
    for name in ("MANIFEST.in", "package.xml", "pyproject.toml", "setup.py", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, tmp_path)
    for command in (
        """-c 'from setuptools.build_meta import build_sdist; build_sdist(".")'""",
        "-m pip wheel --no-index --no-deps --no-build-isolation --no-cache-dir *.tar.gz",
    ):
        subprocess.run(f"'{sys.executable}' {command}", shell=True, cwd=tmp_path, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        held = {name for name in wheel.namelist() if name.startswith("vfss_ros/")}
        linked = wheel.read("vfss_ros/data/msg/DiscoveredClass.msg")
    assert linked == (ROOT / "msg/DiscoveredClass.msg").read_bytes()
    assert held == {str(path.relative_to(ROOT)) for path in PACKAGE}


def test_the_sources_parse_as_python_3_10():
    sources = [path for path in (*PACKAGE, *ROOT.glob("launch/*")) if path.suffix == ".py"]
    trees = [ast.parse(path.read_bytes(), path, feature_version=(3, 10)) for path in sources]
    assert len(trees) > 100


def test_the_setuptools_that_an_old_pip_lets_in_is_refused_with_the_fix(tmp_path):
    (tmp_path / "setuptools.py").write_text("__version__ = '59.6.0'")
    variables = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, ROOT / "setup.py", "egg_info"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "It needs pip 22.3 or later" in done.stderr
