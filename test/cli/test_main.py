import argparse
import subprocess
import sys

import pytest

from vfss_ros.cli.main import COMMANDS
from vfss_ros.cli.options import add_settings, read_settings
from vfss_ros.settings import Settings


def test_help_lists_every_command_and_imports_no_framework():
    command = [sys.executable, "-X", "importtime", "-m", "vfss_ros.cli.main", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"torch", "openvino", "transformers"}


def test_options_become_settings():
    add_settings(parser := argparse.ArgumentParser())
    assert read_settings(parser.parse_args([])) == Settings()
    args = parser.parse_args(
        ["--classes", "\ufeffRoad, sky\u200b,\u200b", "--min-confidence", "0.5"]
    )
    assert read_settings(args) == Settings(classes=("road", "sky"), min_confidence=0.5)


def test_a_wrong_setting_is_one_line_that_names_it(vfss):
    code, _, error = vfss("segment", "a.jpg", "--out", "out", "--min-confidence", "2")
    assert (code, error.count("\n")) == (1, 1)
    assert error.startswith("vfss: min_confidence")


@pytest.mark.parametrize("option", ["--limit=0", "--fps=nan", "--fps=-1", "--profile=fast"])
def test_a_wrong_option_is_a_usage_error(vfss, option):
    with pytest.raises(SystemExit, match="2"):
        vfss("evaluate", "folder", ".", option)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("evaluate folder .", "evaluate"),
        ("benchmark --out out", "benchmark"),
        ("soak --out out", "benchmark"),
        ("train head . --out out", "train"),
        ("lexicon --out out", "dev"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(vfss, monkeypatch, command, extra):
    monkeypatch.setattr("vfss_ros.cli.options.find_spec", lambda _: None)
    code, _, error = vfss(*command.split())
    assert code == 1
    assert error.endswith(f"vfss_ros[{extra}]'\n")


def test_an_assigned_setting_is_checked_like_any_other():
    settings = Settings()
    settings.pins = ["Red  Cup"]
    assert settings.pins == ("red cup",)
    with pytest.raises(ValueError, match="tag_rate"):
        settings.tag_rate = 0
